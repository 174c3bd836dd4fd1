package fromlog

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/language/load"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// confirm chooses how the histories and the action start by trying each way in a replay. It then replays the log
// against all that was found, and forgets what differs.
func (r *recovery) confirm() error {
	r.forgetTargets()
	standIn, err := r.standIn()
	if err != nil {
		return err
	}
	changed := r.chooseActionStart(standIn.Contract)
	if r.chooseFills(standIn.Contract) || changed {
		standIn, err = r.standIn()
		if err != nil {
			return err
		}
	}
	found, err := r.replay(standIn.Controller, r.ticks)
	if err != nil {
		return err
	}
	for _, t := range r.inputs {
		for _, b := range t.blocks {
			r.forgetDiffering(b, found)
		}
	}
	if a := r.action; a != nil {
		for _, joint := range r.header.Joints {
			if m := found.joints[joint]; m.late || m.early && a.start != nil {
				a.differing = append(a.differing, joint)
			}
		}
	}
	return nil
}

// forgetTargets is for a log that shows no action, so that a term cannot read its targets.
func (r *recovery) forgetTargets() {
	for _, t := range r.inputs {
		for _, c := range t.columns {
			if r.action == nil && c.origin != nil && r.roles[c.origin.Quantity].kind == feedbackKind {
				c.forget(`it follows an earlier target, and the action is not known. Record the network's "outputs"`)
			}
		}
	}
}

func (r *recovery) forgetDiffering(b *block, found *misses) {
	if b.fill != nil && !r.startsRight(b, found) {
		b.fill = nil
	}
	for _, t := range r.termsIn(b) {
		hasStart := (!b.hasHistory() || b.fill != nil) && !r.startsUnknown(t)
		for _, c := range t.columns {
			if m := found.columns[c]; c.isKnown() && (m.late || m.early && hasStart) {
				what := "a constant"
				if c.origin != nil && c.origin.Element >= 0 {
					what = nameOf(c.origin.Source)
				}
				c.forget("it seems to be " + what + ", but a replay of that differs on some ticks")
			}
		}
	}
}

// startsUnknown reports whether a term's first values after a reset depend on a hole of its own, or of the action.
func (r *recovery) startsUnknown(t *term) bool {
	if !t.looksBack() {
		return false
	}
	return r.startOf(t) == nil || r.roles[t.origin().Quantity].stage == pb.Feedback_FILTERED && r.action.start == nil
}

func (r *recovery) standIn() (*load.Loaded, error) {
	file, err := r.write(true).File("recovered", "import", "")
	if err != nil {
		return nil, err
	}
	loaded, err := load.As("recovered.cue", file.Text)
	if err != nil {
		return nil, fmt.Errorf("%s: what the log shows does not make a valid contract: %w", r.header.Position.File, err)
	}
	return loaded, nil
}

// try replays the start of the log against an edited contract. It gives nil if the edit does not suit the contract.
func (r *recovery) try(c *pb.Contract, edit func(*pb.Contract)) *misses {
	c = proto.CloneOf(c)
	edit(c)
	controller, findings := lower.Lower(c, lower.ForLoops)
	if findings != nil {
		return nil
	}
	found, _ := r.replay(controller, r.starts()) // the last replay reports a log that cannot be replayed at all
	return found
}

// chooseActionStart also gives the contract that start, as the fed-back target depends on it.
func (r *recovery) chooseActionStart(c *pb.Contract) (changed bool) {
	if r.action == nil {
		return false
	}
	starts := r.action.starts()
	if len(starts) == 1 {
		r.action.start = &starts[0]
		return false
	}
	if len(unlessZeros(r.q0)) == 0 {
		usesPose := func(s actionStart) bool { return s.delay == "q0" || s.ema == "q0" || s.target == "q0" }
		starts = slices.DeleteFunc(starts, usesPose)
	}
	var fitting []actionStart
	for _, s := range starts {
		found := r.try(c, s.applyTo)
		differs := func(d *drive) bool { return found.joints[d.joint].early }
		if r.resets() != nil && found != nil && !slices.ContainsFunc(r.action.driven(), differs) {
			fitting = append(fitting, s)
		}
	}
	if len(fitting) != 1 {
		return false
	}
	r.action.start = &fitting[0]
	r.action.start.applyTo(c)
	return true
}

func (s actionStart) applyTo(c *pb.Contract) {
	for _, joint := range c.Action.Joints {
		joint.DelayInitial, joint.EmaInitial = s.delay, s.ema
		if s.target != "" {
			c.Action.InitialTarget, joint.InitialTarget = 0, s.target
		}
	}
}
