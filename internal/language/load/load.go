// Package load opens a contract, from a CUE file or a stamped model, and checks it whole.
package load

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	"github.com/lockstep/lockstep/internal/language/retime"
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

	// Fragment is nil unless the file holds less than a whole contract. There is then no program.
	Fragment *Fragment

	awaitsStatistics bool
	// robot is that section as written, or nil for a model.
	robot *cuetree.Node
	// overlayNotes are those of Notes that only the files show.
	overlayNotes []string
}

// Contract opens a contract. deployment names a CUE file whose deployment takes the place of
// the contract's, or is empty. What is wrong with the contract comes back as a finding.List;
// any other error means that it could not be read.
func Contract(path, deployment string) (*Loaded, error) {
	file, err := Read(path)
	if err != nil {
		return nil, err
	}
	loaded, err := file.Contract()
	if err != nil {
		return nil, err
	}
	var robot *File
	if deployment != "" {
		if robot, err = ReadCUE(deployment); err != nil {
			return nil, err
		}
	}
	return loaded.On(robot)
}

// BeforeStatistics opens a contract whose normalization may lack its statistics.
// They then change nothing, so it is not to be run.
func BeforeStatistics(path string) (*Loaded, error) {
	file, err := Read(path)
	if err != nil {
		return nil, err
	}
	loaded, err := (&Loaded{Sources: finding.Sources{}, awaitsStatistics: true}).open(file)
	if err != nil {
		return nil, err
	}
	return loaded.On(nil)
}

// Contract gives the file's contract. On finishes its check.
func (f *File) Contract() (*Loaded, error) { return (&Loaded{Sources: finding.Sources{}}).open(f) }

func (l *Loaded) open(file *File) (*Loaded, error) {
	switch {
	case file.Model != nil:
		return l.unless(l.fromModel(file.Model))
	case file.Weights != nil:
		return l.unless(l.fromWeights(file.Weights))
	}
	root, err := l.layers(file.source)
	if err == nil {
		err = l.fromCUE(root)
	}
	return l.unless(err)
}

// unless gives the contract, or else an error whose findings have their positions.
func (l *Loaded) unless(err error) (*Loaded, error) {
	if findings, ok := errors.AsType[finding.List](err); ok {
		return nil, l.Sources.Locate(findings)
	} else if err != nil {
		return nil, err
	}
	return l, nil
}

// On gives the contract with the deployment of a file, or with its own if that is nil.
// The contract itself stays as it is, and can be put on other robots.
func (l *Loaded) On(deployment *File) (*Loaded, error) {
	deployed := *l
	var err error
	if deployment != nil {
		err = deployed.redeploy(deployment)
	}
	if err == nil && l.WeightsHash == "" && l.Fragment == nil {
		err = deployed.Senseless().Err()
	}
	return deployed.unless(err)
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

// compile validates a contract and builds its program.
func (l *Loaded) compile(c *pb.Contract) error {
	findings := contract.Validate(c)
	// The policy may read nothing that only the deployment has.
	if own := contract.WithoutAdditions(c); findings == nil && own != c {
		_, findings = lower.Lower(own, lower.ForLoops)
	}
	if findings == nil {
		l.Controller, findings = lower.Lower(c, lower.ForLoops)
	}
	l.Trainer = nil
	if findings == nil && contract.HasTrainer(c) {
		l.Trainer, findings = lower.ForTrainer(c, lower.ForLoops)
	}
	return findings.Err()
}

func (l *Loaded) fromCUE(root *cuetree.Node) error {
	if err := checkContract(root); err != nil {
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

func (l *Loaded) fromModel(model *onnxfile.Model) error {
	l.Files = []string{model.Path}
	l.Provenance = stamp.Notes(stamp.Entries(model))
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

func (l *Loaded) fromWeights(file *weights.File) error {
	l.Files = []string{file.Path, file.Path + stamp.BesideSuffix}
	l.Provenance = stamp.Notes(stamp.EntriesBeside(file))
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

func (l *Loaded) redeploy(file *File) error {
	source, err := deploymentOf(file.source)
	if err != nil {
		return err
	}
	c := proto.CloneOf(l.Contract)
	l.Files = append(slices.Clone(l.Files), file.Path)
	l.Sources = maps.Clone(l.Sources)
	if findings := resolve.Deployment(c, l.robot, source, l.Sources); findings != nil {
		return findings
	}
	if l.Fragment != nil {
		l.Controller = uncompiled(c)
		return nil
	}
	return l.compile(c)
}
