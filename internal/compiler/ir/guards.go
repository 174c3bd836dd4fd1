package ir

import "slices"

// The stages of a guarded controller. A guard is one of their checks.
const (
	// Lapse takes how old the state is and how many deadlines were missed. After a gap, it forgets the pose.
	Lapse StageID = firstGuard + iota
	// Sense remembers the joints' reading, if it is good.
	Sense
	// Pace has the inputs of Lapse, and checks them.
	Pace
	// Watch checks the signals.
	Watch
	// Begin takes the pose as the one to start from, until a tick has ended.
	Begin
	// Screen checks the network's action, joint by joint. A program whose output is not per joint lacks it.
	Screen
	// Count notes that a tick has ended.
	Count
	// Limit takes the outputs of Act or Publish, checks them, blends them in and limits their torque.
	Limit
	// Hold gives the command until the first inference, and Stop that of a stopped robot. They
	// have the outputs of Limit. If one fails, there is nothing to send.
	Hold
	Stop
)

// GuardedSense starts each step that takes the robot's state. Its stages cannot fail, and they
// run even while the robot is stopped, so that the stop knows where the robot is.
var GuardedSense = []StageID{Lapse, Sense}

// Each step then runs those of its stages that the program has. The first that fails latches
// the stop. From then on none is run, and every command is that of Stop.
var (
	GuardedObserve = []StageID{Pace, Watch, Begin, Observe}
	GuardedAct     = []StageID{Screen, Act, Count, Limit}
	// GuardedPublish is followed by GuardedRepeat or, before an episode's first Act, by Hold.
	GuardedPublish = []StageID{Pace, Watch}
	GuardedRepeat  = []StageID{Publish, Limit}
)

// The inputs of Lapse and Pace.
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
	NoCommand  Problem = "has no command to send"
)

// IsGuard reports whether a stage is one of those above.
func (id StageID) IsGuard() bool { return id >= firstGuard }

// Present cuts a list of stages to those that the program has.
func (p *Program) Present(ids []StageID) []StageID {
	return slices.DeleteFunc(slices.Clone(ids), func(id StageID) bool { return p.Stage(id) == nil })
}

// Signals lists all that a caller reports of the robot: the inputs of Observe, and then GuardSignals.
func (p *Program) Signals() []*Port { return slices.Concat(p.Observe.Inputs, p.GuardSignals()) }

// GuardSignals lists the signals that only a guarded controller takes.
func (p *Program) GuardSignals() []*Port {
	sense := p.Stage(Sense)
	if sense == nil {
		return nil
	}
	observed := func(port *Port) bool { return slices.Contains(p.Observe.Inputs, port) }
	return slices.DeleteFunc(slices.Clone(sense.Inputs), observed)
}
