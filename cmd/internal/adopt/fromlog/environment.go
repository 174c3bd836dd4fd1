package fromlog

import (
	"slices"

	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Environment is what a trainer states beside the log of one of its robots. The zero value states nothing.
type Environment struct {
	// Pose is the model's default pose. It stands wherever the log shows no other.
	Pose map[string]float64
	// Unpositioned lists joints that take a torque or a velocity, so that a still target of theirs is no position.
	Unpositioned []string
	// ActionClip is the config's, or 0.
	ActionClip float64
	// HoldsTargets tells that a target which follows the measured position is computed once a tick.
	HoldsTargets bool
	// Signal declares the signal that stands for some columns of an input, which no formula gives.
	Signal func(input string, start, end int) *pb.Signal
}

// Captured is all that the log of an environment showed.
type Captured struct{ found *recovery }

// Capture is Recover for a log that was made to be searched, so that recording another would show no more.
func Capture(ticks *trace.Reader, robot draft.Robot, env Environment) (*Captured, error) {
	r, err := search(ticks, robot, env)
	if err != nil {
		return nil, err
	}
	for _, t := range r.inputs {
		for _, c := range t.columns {
			if c.constant != nil {
				c.forget("it never changes, but a contact or a setting may change it")
			}
		}
		t.flattenUnknownHistories()
	}
	return &Captured{r}, nil
}

// flattenUnknownHistories has one signal give all the frames of a history whose terms and fill are unknown.
func (t *tensor) flattenUnknownHistories() {
	for i, b := range t.blocks {
		if b.hasHistory() && b.fill == nil && !slices.ContainsFunc(b.frame, (*column).isKnown) {
			columns := t.columns[b.start:][:len(b.frame)*len(b.ages)]
			t.blocks[i] = &block{start: b.start, frame: columns, ages: []int{0}}
		}
	}
}

// Draft gives the contract, with a signal for each unknown term. standsIn writes a value in place of each hole.
func (c *Captured) Draft(standsIn bool) *draft.Contract {
	w := c.found.newWriter(standsIn)
	w.capturing = true
	w.writeAll()
	w.noteDoubts()
	return w.c
}

// signalTerm reads the columns of a term's newest frame from a signal.
func (w *writer) signalTerm(in *tensor, t *term) draft.Term {
	start := t.columns[0].index
	signal := w.env.Signal(in.name, start, start+len(t.columns))
	w.c.Sections.Signals = append(w.c.Sections.Signals, signal)
	w.c.Note("No formula was found for %s, so the robot must supply the signal %s.",
		span(in.name, start, len(t.columns)), signal.Name)
	return draft.Term{Name: signal.Name, Formula: signal.Name}
}

// whenRead gives how often the controller computes what follows the measured position.
func (w *writer) whenRead(what string) any {
	if w.env.HoldsTargets {
		return "observe"
	}
	return w.hole("observe", `the controller %s, and a log of ticks does not show how often: `+
		`write "observe" if once a tick, or "publish" if anew for each command`, what)
}

// takeStatedPose also puts a stated number in place of the same one as the log's rounding gave it.
func (r *recovery) takeStatedPose() {
	for joint, stated := range r.env.Pose {
		found, isFound := r.q0[joint]
		if !isFound || r.same(found, stated) {
			r.q0[joint] = stated
		}
	}
}

func (e Environment) takesPosition(joint string) bool { return !slices.Contains(e.Unpositioned, joint) }
