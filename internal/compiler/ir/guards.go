package ir

import "slices"

// The stages of a guarded controller. A guard is one of their checks.
const (
	// NoteTiming takes how old the state is and how many deadlines were missed. After a gap, it forgets the pose.
	NoteTiming StageID = firstGuard + iota
	// NoteReading remembers the joints' reading, if it is good.
	NoteReading
	// CheckTiming has the inputs of NoteTiming, and checks them.
	CheckTiming
	// CheckState checks the signals.
	CheckState
	// StandTick moves the pose that Hold keeps one tick nearer to the start pose. CheckStood fails until it is there.
	StandTick
	CheckStood
	// CheckStart checks the start envelope, once after each stop.
	CheckStart
	// SetStartPose takes the pose as the one to start from, until a tick has ended.
	SetStartPose
	// CheckAction checks the network's action, joint by joint. A program whose output is not per joint lacks it.
	CheckAction
	// EndTick notes that a tick has ended.
	EndTick
	// LimitCommand takes the outputs of Act or Publish, checks them, blends them in and limits their torque.
	LimitCommand
	// Hold gives the command until the first inference, and Stop that of a stopped robot. They
	// have the outputs of LimitCommand. If one fails, there is nothing to send.
	Hold
	Stop
)

// GuardedSense starts each step that takes the robot's state. Its stages cannot fail, and they
// run even while the robot is stopped, so that the stop knows where the robot is.
var GuardedSense = []StageID{NoteTiming, NoteReading}

// Each step then runs those of its stages that the program has. The first that fails latches
// the stop. From then on none is run, and every command is that of Stop.
var (
	GuardedObserve = []StageID{CheckTiming, CheckState, CheckStart, SetStartPose, Observe}
	GuardedAct     = []StageID{CheckAction, Act, EndTick, LimitCommand}
	// GuardedPublish is followed by GuardedRepeat or, before an episode's first Act, by Hold.
	GuardedPublish = []StageID{CheckTiming, CheckState}
	GuardedRepeat  = []StageID{Publish, LimitCommand}
)

// A robot that stands runs GuardedStand in place of GuardedObserve, and Hold in place of GuardedAct.
// It goes on to the policy once GuardedStart has passed. A failure there latches nothing.
var (
	GuardedStand = []StageID{CheckTiming, CheckState, StandTick}
	GuardedStart = []StageID{CheckStood, CheckStart}
)

// The inputs of NoteTiming and CheckTiming.
const (
	StateAge        = "state_age"
	MissedDeadlines = "missed_deadlines"
)

// The problems of guards.
const (
	Stale      Problem = "is stale"
	Late       Problem = "is late"
	Tilted     Problem = "is tilted"
	OutOfRange Problem = "is out of range"
	NotReady   Problem = "is not ready to start"
	NoCommand  Problem = "has no command to send"
)

// IsGuard reports whether a stage is one of those above.
func (id StageID) IsGuard() bool { return id >= firstGuard }

// Present cuts a list of stages to those that the program has.
func (p *Program) Present(ids []StageID) []StageID {
	return slices.DeleteFunc(slices.Clone(ids), func(id StageID) bool { return p.Stage(id) == nil })
}

// Signals lists all that a caller reports of the robot: the inputs of Observe, and then GuardSignals.
func (p *Program) Signals() []*Port { return slices.Concat(p.Observe().Inputs, p.GuardSignals()) }

// GuardSignals lists the signals that only a guarded controller takes.
func (p *Program) GuardSignals() []*Port {
	reading := p.Stage(NoteReading)
	if reading == nil {
		return nil
	}
	observed := func(port *Port) bool { return slices.Contains(p.Observe().Inputs, port) }
	return slices.DeleteFunc(slices.Clone(reading.Inputs), observed)
}
