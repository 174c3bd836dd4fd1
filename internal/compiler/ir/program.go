package ir

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
)

// StageID says when a value becomes known.
type StageID int

// MaxFeeds is the most stages that a tick may have between Observe and Act.
const MaxFeeds = 15

// The stages, in the order that they run. A reset is no computation: it gives every slot
// that has an Initial that value.
const (
	// Bind runs once, when a controller is built.
	Bind StageID = iota + 1
	// Observe turns signals into the inputs of the first networks. It writes no state, so it may be repeated.
	// The stages from Observe + 1 on are feeds: each takes the outputs of the networks before it, and gives the
	// inputs of the next. They write no state either.
	Observe
	// Act turns the networks' outputs into a command, and commits the tick.
	Act StageID = iota + 1 + MaxFeeds
	// Publish recomputes the last command from fresh signals, at its own rate.
	Publish
	// WarmUp takes the signals of one tick before an episode, for a history that starts there. It runs after the
	// reset, once for each such tick, the oldest first.
	WarmUp
	// Score judges the last tick, from the signals after it. Only a trainer's program has it.
	Score
	// Priming gives the inputs for one run of a network that holds its own reference, and Prime takes that
	// run's outputs. What Prime stores outlives a reset.
	Priming
	Prime
	// Follow takes the rows of a clip, which the caller puts in a slot, and gives the reference's signals.
	Follow
	// Look turns the cameras' pictures into the networks' other inputs. It keeps the frames of earlier ticks itself,
	// and may be repeated within a tick. Without such frames or several networks, it has no state.
	Look
	firstGuard
)

// IsFeed reports whether a stage runs between two networks.
func (id StageID) IsFeed() bool { return Observe < id && id < Act }

var stageNames = map[StageID]string{
	Bind:         "bind",
	Observe:      "observe",
	Act:          "act",
	Publish:      "publish",
	WarmUp:       "warm_up",
	Score:        "score",
	Priming:      "priming_inputs",
	Prime:        "prime",
	Follow:       "align",
	Look:         "look",
	NoteTiming:   "note_timing",
	NoteReading:  "note_reading",
	CheckTiming:  "check_timing",
	CheckState:   "check_state",
	StandTick:    "stand_tick",
	CheckStood:   "check_stood",
	CheckStart:   "check_start",
	SetStartPose: "set_start_pose",
	CheckAction:  "check_action",
	EndTick:      "end_tick",
	LimitCommand: "limit_command",
	Hold:         "hold",
	Stop:         "halt",
}

// Program is a whole controller.
type Program struct {
	Slots []*Slot
	Funcs []*Func
	Bind  *Stage
	// Schedule is a tick: Observe, any feeds, and Act. After each stage, those of its Networks run that are due.
	Schedule []*Stage
	// Publish is nil if the command needs no fresh signals.
	Publish *Stage
	// Optional has those of the stages from WarmUp to Look that the program needs.
	Optional []*Stage
	// Guards has each of the stages in guards.go, or none.
	Guards []*Stage
}

// Stages lists the program's stages in order.
func (p *Program) Stages() []*Stage {
	stages := slices.Concat([]*Stage{p.Bind}, p.Schedule, []*Stage{p.Publish}, p.Optional, p.Guards)
	return slices.DeleteFunc(stages, func(s *Stage) bool { return s == nil })
}

// Stage returns one of the program's stages, or nil if it lacks that one.
func (p *Program) Stage(id StageID) *Stage {
	for _, stage := range p.Stages() {
		if stage.ID == id {
			return stage
		}
	}
	return nil
}

// Stage is one function of a controller. If a check fails, it has no effect at all.
// Otherwise it sets its outputs, and then all of its writes take effect at once.
type Stage struct {
	ID      StageID
	Inputs  []*Port
	Checks  []Check
	Outputs []Output
	Writes  []Write
	// Networks are those that a stage of the schedule gives its outputs to. None reads another's outputs.
	Networks []*Network
}

// Name is what a controller calls the stage, in snake case. A feed is named for its networks.
func (s *Stage) Name() string {
	if !s.ID.IsFeed() {
		return stageNames[s.ID]
	}
	return "feed_" + strings.Join(lists.Map(s.Networks, (*Network).GetName), "_and_")
}

// Write has the stage end by giving a slot a value.
func (s *Stage) Write(slot *Slot, value *Node) {
	s.Writes = append(s.Writes, Write{Slot: slot, Value: value})
}

// Roots lists the nodes that the stage must compute.
func (s *Stage) Roots() []*Node {
	var roots []*Node
	for _, check := range s.Checks {
		roots = append(roots, check.Nodes()...)
	}
	for _, output := range s.Outputs {
		roots = append(roots, output.Value)
	}
	for _, write := range s.Writes {
		roots = append(roots, write.Value)
	}
	return roots
}

// Port is a tensor that crosses between the caller and a stage.
type Port struct {
	Name  string
	Doc   string
	DType DType
	Shape Shape
	// Random is empty, unless the controller is to draw the port's values before each tick.
	Random Distribution
}

// Distribution is that of a random port.
type Distribution string

// The distributions: the standard normal one, and the uniform one from 0 up to 1.
const (
	Normal  Distribution = "normal"
	Uniform Distribution = "uniform"
)

// GetName returns the port's name.
func (p *Port) GetName() string { return p.Name }

// Output gives a port its value.
type Output struct {
	Port  *Port
	Value *Node
}

// Slot is memory that outlives a stage.
type Slot struct {
	Name  string
	DType DType
	Shape Shape
	// Lasts is true for state, and false for a slot that only carries a value to a later stage.
	Lasts bool
	// Initial is the value after a reset. It is nil if nothing depends on the slot until it is next written.
	Initial []float64
	// IsStale has a reset leave the slot as it is, so that only the first episode starts from Initial. That is a
	// mistake, which only the interpreter knows how to make.
	IsStale bool
	// Hint is what generated code calls the slot if another has its Name. A baked graph goes by the Name alone.
	Hint string

	// isCarrier marks a slot that Partition made.
	isCarrier bool
}

// Write gives a slot its next value.
type Write struct {
	Slot  *Slot
	Value *Node
}

// Func is arithmetic on a few short vectors, such as a quaternion product. It is defined
// once, in element-wise primitives on single elements, and each back end emits it as a helper.
type Func struct {
	Name, Doc string
	Params    []Param
	// Results holds one node of size 1 per element of the result.
	Results []*Node
}

// Param is a short vector that a Func takes. Its body reads each component as a port of size 1.
type Param struct {
	Name       string
	Components []*Port
}
