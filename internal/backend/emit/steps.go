package emit

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// Structure is a group of ports that a step takes or gives together.
type Structure string

// The structures.
const (
	State    Structure = "State"
	Timing   Structure = "Timing"
	Inputs   Structure = "Inputs"
	Outputs  Structure = "Outputs"
	Pictures Structure = "Pictures"
	Images   Structure = "Images"
	Command  Structure = "Command"
	// Scores holds a trainer's rewards and terminations.
	Scores Structure = "Scores"
	// Wanted is the command before the guards limit it. A guarded controller keeps it, and its caller never sees it.
	Wanted Structure = "Wanted"
)

// Type names the structure's type in generated code.
func (s Structure) Type() string {
	if s == Wanted {
		return string(Command)
	}
	return string(s)
}

// Step says how a controller offers a stage.
type Step struct {
	ID ir.StageID
	// Name is in snake case.
	Name string
	// From and To are empty where the step takes or gives nothing.
	From, To Structure
	// Needs is the flag that must be set before the step, if any, and Sets is what the step does to the flags.
	Needs string
	Sets  []Flag
	// doc completes a sentence that starts with the name. It has the names of other steps in brackets.
	doc string
}

// steps describes each stage but Bind and the feeds, as a program without feeds and random signals has it.
var steps = map[ir.StageID]Step{
	ir.Observe: {
		From: State, To: Inputs,
		doc: "fills the network's inputs for this tick. " +
			"Only [act] ends a tick, so it may be called again with newer state.",
	},
	ir.Act: {
		From: Outputs, To: Command,
		doc: "turns the network's outputs into the command, and ends the tick that [observe] began.",
	},
	ir.Publish: {
		From: State, To: Command,
		Needs: acted,
		doc:   "recomputes the last command from fresh state. Call it each time that you send to the motors.",
	},
	ir.WarmUp: {
		From: State,
		doc: "takes the signals of one tick before an episode. After a reset and before the first [observe], " +
			"call it once for each such tick, the oldest first.",
	},
	ir.Score: {
		From: State, To: Scores,
		Needs: acted,
		doc:   "gives the last tick's rewards and terminations, from the signals after the simulator's step.",
	},

	ir.Priming: {
		To:  Inputs,
		doc: "gives the inputs for the run of the network that yields its reference's first frame.",
	},
	ir.Prime: {
		From: Outputs,
		doc:  "takes the outputs of that run. Call it once, before the first tick: it outlives a reset.",
	},
	ir.Follow: {
		From: State, To: State,
		doc: "turns the clip's rows into the reference's signals.",
	},
	ir.Look: {
		From: Pictures, To: Images,
		doc: "turns the cameras' pictures into the network's other inputs. Call it on each tick that runs the network.",
	},

	ir.NoteTiming: {
		From: Timing,
		doc:  "notes whether the state is fresh, and forgets the pose after a gap.",
	},
	ir.NoteReading: {
		From: State,
		doc:  "remembers the joints' reading, if it is good.",
	},
	ir.CheckTiming: {
		From: Timing,
		doc:  "fails if the state is stale or the loop is late.",
	},
	ir.CheckState: {
		From: State,
		doc:  "fails if the robot is in no state to be driven.",
	},
	ir.StandTick: {
		From: State,
		doc:  "moves the pose that is held one tick nearer to the start pose.",
	},
	ir.CheckStood: {
		doc: "fails until that move has ended.",
	},
	ir.CheckStart: {
		From: State,
		doc:  "fails if the robot is outside the start envelope, and has not been inside since the last stop.",
	},
	ir.SetStartPose: {
		doc: "takes the last pose as the one to start from, until a tick has ended.",
	},
	ir.CheckAction: {
		From: Outputs,
		doc:  "fails if the action of a joint is not finite.",
	},
	ir.EndTick: {
		doc: "notes that a tick has ended.",
	},
	ir.LimitCommand: {
		From: Wanted, To: Command,
		doc: "fails if the command is out of range, and otherwise blends it in and limits its torque.",
	},
	ir.Hold: {
		To:  Command,
		doc: "gives the command that keeps the pose to start from.",
	},
	ir.Stop: {
		To:  Command,
		doc: "gives the command of a stopped robot.",
	},
}

// StepOf describes one of a program's stages.
func StepOf(program *ir.Program, id ir.StageID) Step {
	stage := program.Stage(id)
	step := steps[id]
	if id.IsFeed() {
		step = Step{From: Outputs, To: Inputs}
		step.doc = "takes the outputs of the networks so far, and fills the inputs of " + networkNames(stage) + "."
	}
	if id == ir.Look && len(stage.Writes) > 0 {
		step.doc = "turns the cameras' pictures into the networks' other inputs, and keeps the frames that later " +
			"runs will see. Call it before [act] on each tick that needs pictures, and give a network the tensors " +
			"of the last call. A second call on one tick replaces the first."
	}
	step.ID = id
	step.Name = stage.Name()
	if at := slices.Index(program.Schedule, stage); at >= 0 {
		step.Needs, step.Sets = turn(program, at)
	}
	if id == ir.Observe && len(program.Feeds()) > 0 {
		step.doc = strings.Replace(step.doc, "the network's inputs", "the inputs of "+networkNames(stage), 1)
	}
	return step
}

func networkNames(stage *ir.Stage) string {
	return strings.Join(lists.Map(stage.Networks, (*ir.Network).GetName), " and ")
}

// Doc completes a sentence that starts with the step's name. method spells the name of another step.
func (s Step) Doc(method func(name string) string) string {
	return strings.NewReplacer("[observe]", method("observe"), "[act]", method("act")).Replace(s.doc)
}

// Summary is Doc without the step's name, for a language whose methods are in snake case.
func (s Step) Summary() string { return Capitalised(s.Doc(words.Snake)) }

// Structures lists what the step takes and gives, each once.
func (s Step) Structures() []Structure {
	both := slices.Compact([]Structure{s.From, s.To})
	return slices.DeleteFunc(both, func(structure Structure) bool { return structure == "" })
}

// Attempt spells a guarded controller's call of one stage.
type Attempt func(Step) string

// GuardedSteps spells the bodies from which a template makes a guarded controller's steps.
func GuardedSteps(program *ir.Program, indent string, attempt Attempt) map[string]string {
	return map[string]string{
		"GuardedSense":   GuardedBody(program, ir.GuardedSense, indent, attempt),
		"GuardedObserve": GuardedBody(program, ir.GuardedObserve, indent, attempt),
		"GuardedStand":   GuardedBody(program, ir.GuardedStand, indent, attempt),
		"GuardedStart":   GuardedBody(program, ir.GuardedStart, indent, attempt),
		"GuardedAct":     GuardedBody(program, ir.GuardedAct, indent, attempt),
		"GuardedPublish": GuardedBody(program, ir.GuardedPublish, indent, attempt),
		"GuardedRepeat":  GuardedBody(program, ir.GuardedRepeat, indent, attempt),
	}
}

// GuardedBody spells an attempt at each of some stages that the program has.
// Act and Publish leave their command in Wanted, for LimitCommand.
func GuardedBody(program *ir.Program, stages []ir.StageID, indent string, attempt Attempt) string {
	text := &Text{Step: indent}
	return text.Section(1, func() {
		for _, id := range program.Present(stages) {
			step := StepOf(program, id)
			if !id.IsGuard() && step.To == Command {
				step.To = Wanted
			}
			text.Line("%s", attempt(step))
		}
	})
}

// IsPrivate reports whether only a controller's own code runs a stage.
func IsPrivate(id ir.StageID) bool { return id.IsGuard() || id == ir.Follow }

// AlwaysRuns reports whether a guarded controller runs a stage even while it is stopped.
func AlwaysRuns(id ir.StageID) bool { return slices.Contains(ir.GuardedSense, id) }

// Fields lists the ports that a structure has, in order.
func Fields(program *ir.Program, structure Structure) []*ir.Port {
	ports := func(outputs []ir.Output) []*ir.Port {
		return lists.Map(outputs, func(output ir.Output) *ir.Port { return output.Port })
	}
	switch structure {
	case State:
		return program.Signals()
	case Timing:
		return program.Stage(ir.CheckTiming).Inputs
	case Inputs:
		return ports(program.ToNetworks())
	case Outputs:
		return program.FromNetworks()
	case Pictures:
		return program.Stage(ir.Look).Inputs
	case Images:
		return ports(program.Stage(ir.Look).Outputs)
	}
	return ports(program.Act().Outputs)
}
