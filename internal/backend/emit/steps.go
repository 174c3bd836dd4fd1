package emit

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// Step says how a controller offers a stage. From and To name its structures, and are empty where it has none.
type Step struct{ Name, From, To, Doc string }

// Steps describes each stage but Bind.
var Steps = map[ir.StageID]Step{
	ir.Observe: {"observe", "State", "Inputs", "fills the network's inputs for this tick. Only act ends a tick, so it may be called again with newer state."},
	ir.Act:     {"act", "Outputs", "Command", "turns the network's outputs into the command, and ends the tick that observe began."},
	ir.Publish: {"publish", "State", "Command", "recomputes the last command from fresh state. Call it each time that you send to the motors."},

	ir.Priming: {"priming_inputs", "", "Inputs", "gives the inputs for the run of the network that yields its reference's first frame."},
	ir.Prime:   {"prime", "Outputs", "", "takes the outputs of that run. Call it once, before the first tick: it outlives a reset."},
	ir.Follow:  {"align", "State", "State", "turns the clip's rows into the reference's signals."},
	ir.Look:    {"look", "Pictures", "Images", "turns the cameras' pictures into the network's other inputs. Call it on each tick that runs the network."},

	ir.NoteTiming:   {"note_timing", "Timing", "", "notes whether the state is fresh, and forgets the pose after a gap."},
	ir.NoteReading:  {"note_reading", "State", "", "remembers the joints' reading, if it is good."},
	ir.CheckTiming:  {"check_timing", "Timing", "", "fails if the state is stale or the loop is late."},
	ir.CheckState:   {"check_state", "State", "", "fails if the robot is in no state to be driven."},
	ir.SetStartPose: {"set_start_pose", "", "", "takes the last pose as the one to start from, until a tick has ended."},
	ir.CheckAction:  {"check_action", "Outputs", "", "fails if the action of a joint is not finite."},
	ir.EndTick:      {"end_tick", "", "", "notes that a tick has ended."},
	ir.LimitCommand: {"limit_command", "Wanted", "Command", "fails if the command is out of range, and otherwise blends it in and limits its torque."},
	ir.Hold:         {"hold", "", "Command", "gives the command that keeps the pose to start from."},
	ir.Stop:         {"halt", "", "Command", "gives the command of a stopped robot."},
}

// GuardedSteps spells the body of each step of a guarded controller, from the spelling of an attempt at one
// stage. Act and Publish leave their command in "Wanted", for LimitCommand.
func GuardedSteps(program *ir.Program, indent string, attempt func(ir.StageID, Step) string) map[string]string {
	steps := map[string][]ir.StageID{
		"Sense": ir.GuardedSense, "Observe": ir.GuardedObserve, "Act": ir.GuardedAct, "Publish": ir.GuardedPublish, "Repeat": ir.GuardedRepeat,
	}
	bodies := map[string]string{}
	for name, stages := range steps {
		bodies["Guarded"+name] = indent + strings.Join(lists.Map(program.Present(stages), func(id ir.StageID) string {
			step := Steps[id]
			if !id.IsGuard() && step.To == "Command" {
				step.To = "Wanted"
			}
			return strings.ReplaceAll(attempt(id, step), "\n", "\n"+indent)
		}), "\n"+indent)
	}
	return bodies
}

// IsPrivate reports whether only a controller's own code runs a stage.
func IsPrivate(id ir.StageID) bool { return id.IsGuard() || id == ir.Follow }

// Arguments lists the step's structures, each once, as a language spells it.
func (s Step) Arguments(spell func(structure string) string) (arguments []string) {
	for _, structure := range slices.Compact([]string{s.From, s.To}) {
		if structure != "" {
			arguments = append(arguments, spell(structure))
		}
	}
	return arguments
}

// AlwaysRuns reports whether a guarded controller runs a stage even while it is stopped.
func AlwaysRuns(id ir.StageID) bool { return slices.Contains(ir.GuardedSense, id) }
