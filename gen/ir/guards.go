package ir

import "slices"

// The stages of a guarded controller. A guard is one of their checks.
const (
	// Pace takes how old the state is, and how many deadlines were missed.
	Pace StageID = firstGuard + iota
	// Watch checks the signals of Observe, and remembers the pose.
	Watch
	// Begin takes that pose as the one to start from, until a tick has ended.
	Begin
	// Count notes that a tick has ended.
	Count
	// Limit takes the outputs of Act or Publish, checks them, and gives them blended in.
	Limit
	// Hold gives the command until the first inference, and Stop that of a stopped robot. They
	// have the outputs of Limit. If one fails, there is nothing to send.
	Hold
	Stop
)

// Each step of a guarded controller runs stages in turn, less a Publish that the program lacks.
// The first that fails latches the stop. From then on none is run, and every command is that of Stop.
var (
	GuardedObserve = []StageID{Pace, Watch, Begin, Observe}
	GuardedAct     = []StageID{Act, Count, Limit}
	// GuardedPublish is followed by GuardedRepeat or, before an episode's first Act, by Hold.
	GuardedPublish = []StageID{Pace, Watch}
	GuardedRepeat  = []StageID{Publish, Limit}
)

// The inputs of Pace.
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
