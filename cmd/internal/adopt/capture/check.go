package capture

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// recorded stands for a file's name in findings about a trace that is not kept.
const recorded = "the recording"

// Check proves that the environment follows a contract, which need not be worded as a capture would word it.
// model is empty, or an ONNX file that must give the actions of the policy that was recorded.
func (r *Recording) Check(stated *load.Loaded, model string) (*Proof, error) {
	r.expect(stated.Contract)
	// A contract without images takes the pictures as signals.
	if len(stated.Contract.Images) > 0 {
		r.takeImages()
	}
	file, notes, err := r.draft()
	if err != nil {
		return nil, err
	}
	names := r.namesIn(stated.Contract)
	simulated, uncompared := r.withSimulatedCameras(stated.Contract, names)
	proof := &Proof{Notes: slices.Concat(notes, uncompared)}
	proof.describe(stated)
	ticks, err := r.trace(r.seeded, names)
	if err != nil {
		return nil, err
	}
	seen, err := asTrained(simulated, stated, nil)
	if err != nil {
		return nil, err
	}
	err = proof.replay(seen, ticks, recorded)
	findings, differs := errors.AsType[finding.List](err)
	if err != nil && !differs {
		return nil, err
	}
	for _, f := range findings {
		f.Position = finding.Position{File: recorded}
	}
	changes, err := r.changes(stated, file.Text, differs)
	untraceable := slices.Concat(
		r.otherFunctions(stated.Contract),
		r.otherSignals(stated.Contract),
		r.otherAssumptions(stated.Contract),
		r.otherAnchorRows(stated.Contract),
		r.otherImages(stated.Contract, names),
		r.Recurrence.otherMemory(stated.Contract),
	)
	findings = slices.Concat(changes, stated.Sources.Locate(untraceable), findings, lackingInputs(proof, stated))
	if err != nil || findings != nil {
		return nil, errors.Join(err, r.withCaveat(findings.Err()))
	}
	proof.Gaps = nil
	if model == "" {
		return proof, nil
	}
	return proof, r.checkModel(proof, stated, model, names)
}

// lackingInputs reports the contract's inputs that the recording does not have.
func lackingInputs(proof *Proof, stated *load.Loaded) (findings finding.List) {
	for _, gap := range proof.Gaps {
		if name, isInput := strings.CutPrefix(gap.Key, "inputs."); isInput && !picksFrame(stated.Contract, name) {
			findings.Add(finding.TermSet, finding.Path("inputs", name), "the environment gives the actor no such input")
		}
	}
	return stated.Sources.Locate(findings)
}

// namesIn matches by name, or else the one input that is left on each side.
func (r *Recording) namesIn(c *pb.Contract) tensorNames {
	own := lists.Map(r.Inputs, func(in input) string { return in.Name })
	own = append(own, contract.Names(r.images)...)
	stated := slices.Concat(contract.Names(c.Inputs), contract.Names(c.Images))
	lacking := slices.DeleteFunc(slices.Clone(own), func(name string) bool { return slices.Contains(stated, name) })
	isMatched := func(name string) bool { return slices.Contains(own, name) || picksFrame(c, name) }
	spare := slices.DeleteFunc(stated, isMatched)
	names := tensorNames{outputs: map[string]string{cmp.Or(r.Output, actionOutput): c.Action.Output}}
	if len(lacking) == 1 && len(spare) == 1 {
		names.inputs = map[string]string{lacking[0]: spare[0]}
	}
	names.cameras = r.camerasIn(c, names.inputs)
	return names
}

// asTrained gives the controller that takes its reference from the caller, as the environment does, whatever the
// exported model holds.
// Only a run of the model has recurrent state.
func asTrained(simulated *pb.Contract, stated *load.Loaded, recurrent []*pb.Recurrent) (*lower.Controller, error) {
	c := proto.CloneOf(simulated)
	c.Reference, c.Recurrent = nil, recurrent
	controller, findings := lower.Lower(c, lower.ForLoops)
	return controller, stated.Sources.Locate(findings).Err()
}

// changes compares the contract with a new capture. If the trace agrees, only what a trace may fail to show counts:
// the rest is another way to say the same.
func (r *Recording) changes(stated *load.Loaded, captured []byte, traceDiffers bool) (finding.List, error) {
	live, err := load.As(filepath.Join(r.dir, contractFile), captured)
	if err != nil {
		return nil, fmt.Errorf("no contract can be made of the environment, "+
			"so its gains and clips cannot be compared: %w", err)
	}
	statedJoints := contract.ByName(stated.Contract.Robot.Joints)
	for _, j := range live.Contract.Robot.Joints {
		// What the environment does not know is the user's to state.
		if own := statedJoints[j.Name]; own != nil {
			j.Kp, j.Kd = cmp.Or(j.Kp, own.Kp), cmp.Or(j.Kd, own.Kd)
			j.Effort = cmp.Or(j.Effort, own.Effort)
			j.Command.Kp, j.Command.Kd = cmp.Or(j.Command.Kp, own.Command.Kp), cmp.Or(j.Command.Kd, own.Command.Kd)
		}
	}
	isMild := func(f *finding.Finding) bool {
		// The network does feel the limits and the bodies that it is trained with.
		isOtherRobot := f.Class == diff.Restamp && (f.Kind == finding.Clip || f.Kind == finding.Frame)
		// The network's memory is no part of the environment.
		return !diff.AtLeast(f.Class, diff.Behavior) && !isOtherRobot || f.Kind == finding.RecurrentState
	}
	differences := slices.DeleteFunc(diff.Compare(stated, live), isMild)
	if len(differences) == 0 {
		return nil, nil
	}
	ticks, err := r.trace(r.seeded, tensorNames{withMemory: true})
	if err != nil {
		return nil, err
	}
	// An environment that a capture does not describe whole may clip or filter in code of its own.
	report, err := replayText(live.Controller, ticks, recorded, replay.Defaults())
	isWhole := err == nil && report.Findings == nil
	var changes finding.List
	for _, f := range differences {
		unseen := f.Kind == finding.Gains || f.Kind == finding.DefaultPose || strings.HasSuffix(f.Field, ".axis")
		if unseen || isWhole && (traceDiffers && !r.hasStandIns || f.Kind == finding.Clip) {
			f.Position, f.Old = *f.Old, nil
			f.Field = ""
			f.Message = "from the contract to the environment, " + f.Message
			changes = append(changes, f)
		}
	}
	return changes, nil
}

func (r *Recording) checkModel(proof *Proof, stated *load.Loaded, path string, names tensorNames) error {
	model, err := onnxfile.Read(path)
	if err != nil {
		return err
	}
	simulated, _ := r.withSimulatedCameras(stated.Contract, names)
	controller, err := asTrained(simulated, stated, stated.Contract.Recurrent)
	if err != nil {
		return err
	}
	options := replay.Defaults()
	if options.Network, err = stamp.Network(controller, model, network.Options{}); err != nil {
		return err
	}
	defer options.Network.Close()
	ticks, err := r.readTicks("policy.jsonl")
	if err != nil {
		return err
	}
	text, err := r.trace(ticks, names)
	if err != nil {
		return err
	}
	report, err := replayText(controller, text, recorded, options)
	if err != nil {
		return err
	}
	for _, f := range report.Findings {
		f.Position = finding.Position{File: path}
		f.Message = "with the trainer's policy acting, " + f.Message
	}
	proof.OutputError, proof.Executor = report.OutputError, options.Network.Executor
	return report.Findings.Err()
}
