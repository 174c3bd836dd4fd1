// Package load opens a contract, from a CUE file or a stamped model, and checks it whole.
package load

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	"github.com/lockstep/lockstep/internal/language/retime"
	"github.com/lockstep/lockstep/internal/language/spec"
	"github.com/lockstep/lockstep/internal/model/stamp"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Loaded is a valid contract and its program.
type Loaded struct {
	*lower.Controller
	// Trainer is nil unless the contract has formulas or settings for one.
	Trainer *lower.Trainer
	Sources finding.Sources
	// Files lists the files that were named to get it.
	Files []string
	// WeightsHash is empty unless the contract came from a model.
	WeightsHash string
	// Provenance holds the notes in that model's stamp.
	Provenance map[string]string
	// Baked is nil unless that model was baked.
	Baked *stamp.Baked

	// Tuned is the contract before it was moved to its control rate, and rounds says that its author allows rounding.
	Tuned  *pb.Contract
	rounds bool

	awaitsStatistics bool
	// unsaved stands in for the text of the first file, and robot is that section as written. Both may be nil.
	unsaved []byte
	robot   *cuetree.Node
	// overlayNotes are those of Notes that only the files show.
	overlayNotes []string
}

// Contract opens a contract. deployment names a CUE file whose deployment takes the place of
// the contract's, or is empty. What is wrong with the contract comes back as a finding.List;
// any other error means that it could not be read.
func Contract(path, deployment string) (*Loaded, error) {
	return (&Loaded{Sources: finding.Sources{}}).open(path, deployment)
}

// BeforeStatistics opens a contract whose normalization may lack its statistics.
// They then change nothing, so it is not to be run.
func BeforeStatistics(path string) (*Loaded, error) {
	return (&Loaded{Sources: finding.Sources{}, awaitsStatistics: true}).open(path, "")
}

func (l *Loaded) open(path, deployment string) (*Loaded, error) {
	var err error
	isSource := IsCUE(path) || l.unsaved != nil
	switch {
	case isSource:
		err = l.fromCUE(path)
	case strings.EqualFold(filepath.Ext(path), ".onnx"):
		err = l.fromModel(path)
	case weights.Matches(path):
		err = l.fromWeights(path)
	default:
		err = fmt.Errorf("%s: a contract is a .cue file or a stamped model: .onnx, %s",
			path, strings.Join(weights.Extensions, ", "))
	}
	if err == nil && deployment != "" {
		err = l.redeploy(deployment)
	}
	if err == nil && isSource {
		err = l.Senseless().Err()
	}
	if findings, ok := errors.AsType[finding.List](err); ok {
		return nil, l.Sources.Locate(findings)
	} else if err != nil {
		return nil, err
	}
	return l, nil
}

// Senseless reports what nobody can have meant. A CUE file is refused for it, but a stamped model still opens.
func (l *Loaded) Senseless() finding.List {
	return l.Sources.Locate(slices.Concat(contract.Senseless(l.Contract), l.NegativeGains(), l.unaligned()))
}

// AllFiles lists the files that were named to get the contract, and those that they import.
func (l *Loaded) AllFiles() []string {
	files := slices.Clone(l.Files)
	for _, source := range l.Sources {
		files = append(files, source.File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// IsCUE reports whether a path is that of a contract's source.
func IsCUE(path string) bool { return strings.EqualFold(filepath.Ext(path), ".cue") }

// compile validates a contract and builds its program.
func (l *Loaded) compile(c *pb.Contract) error {
	findings := contract.Validate(c)
	if findings == nil {
		l.Controller, findings = lower.Lower(c, lower.ForLoops)
	}
	l.Trainer = nil
	if findings == nil && contract.HasTrainer(c) {
		l.Trainer, findings = lower.ForTrainer(c, lower.ForLoops)
	}
	return findings.Err()
}

func (l *Loaded) fromCUE(path string) error {
	// These are needed next, and take no time if they are read while another process evaluates the file.
	go spec.Definition("#Contract")
	go resolve.Standard()
	root, err := l.readContract(path)
	if err != nil {
		return err
	}
	c, controlHz, findings := resolve.Contract(root, l.Sources)
	if findings != nil {
		return findings
	}
	if n := c.Normalization; l.awaitsStatistics && n != nil && len(n.State)+len(n.Action) == 0 {
		for _, joint := range c.PolicyJoints {
			n.State = append(n.State, &pb.Statistics{Name: joint, Std: 1})
		}
	}
	// Lowering shows what is really used, and only that has to fit the control rate.
	if err := l.compile(c); err != nil {
		return err
	}
	if err := slices.Concat(l.idleFields(), l.unusedFormulas(root)).Err(); err != nil {
		return err
	}
	l.canonicalize()
	l.robot = root.Get("robot")
	l.overlayNotes = replacedClips(root)
	l.Tuned = proto.CloneOf(c)
	l.rounds = root.Get("time").Get("round").True()
	if f := cmp.Or(retime.To(c, controlHz, l.rounds), contract.CheckCollectionRate(c)); f != nil {
		return finding.List{f}
	}
	return l.compile(c)
}

func (l *Loaded) fromModel(path string) error {
	l.Files = []string{path}
	model, err := onnxfile.Read(path)
	if err != nil {
		return err
	}
	if err := l.fromStamp(stamp.Read(model)); err != nil {
		return err
	}
	l.WeightsHash, _ = model.Lookup(stamp.WeightsKey) // which stamp.Read has checked
	// A baked model has the network's tensors inside.
	l.Baked = stamp.BakedAs(model)
	if l.Baked != nil {
		return nil
	}
	return stamp.Expect(l.Controller).CheckTensors(model).Err()
}

func (l *Loaded) fromWeights(path string) error {
	file, err := weights.Read(path)
	if err != nil {
		return err
	}
	l.Files = []string{path, path + stamp.BesideSuffix}
	l.WeightsHash = file.Hash
	return l.fromStamp(stamp.ReadBeside(file))
}

func (l *Loaded) fromStamp(c *pb.Contract, refusal *finding.Finding) error {
	if refusal != nil {
		return finding.List{refusal}
	}
	l.Tuned = c
	l.Sources[""] = finding.Source{Position: finding.Position{File: l.Files[0]}}
	return l.compile(c)
}

func (l *Loaded) redeploy(path string) error {
	source, err := l.readDeployment(path)
	if err != nil {
		return err
	}
	if findings := resolve.Deployment(l.Contract, l.robot, source, l.Sources); findings != nil {
		return findings
	}
	return l.compile(l.Contract)
}
