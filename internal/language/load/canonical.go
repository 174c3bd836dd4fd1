package load

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// idleFields reports a term's own joints, steps or bodies where its formula has none.
func (l *Loaded) idleFields() (findings finding.List) {
	terms := l.trainersTerms()
	for _, layout := range l.Inputs {
		terms = append(terms, layout.Terms...)
	}
	for _, term := range terms {
		uses := map[string]bool{
			"joints": term.UsesJoints, "empty_slots": term.UsesJoints,
			"steps": term.UsesSteps, "bodies": term.UsesBodies,
		}
		for key, used := range uses {
			field := term.Field + "." + key
			// A term may also inherit its steps from its input.
			isOwn := l.Sources[field].Field == l.Sources[term.Field].Field+"."+key
			if isOwn && !used {
				findings.Add(finding.Invalid, field,
					"has no effect: nothing in %s depends on the term's %s", term.Formula, key)
			}
		}
	}
	return findings
}

func (l *Loaded) trainersTerms() (terms []*lower.Term) {
	if l.Trainer == nil {
		return nil
	}
	for _, layout := range l.Trainer.Critic {
		terms = append(terms, layout.Terms...)
	}
	return append(terms, l.Trainer.Scores...)
}

// canonicalize fills in what lowering derived, and drops what it did not use, so that two ways of writing one
// contract resolve to the same message. What only the trainer uses moves out of the fingerprint.
func (l *Loaded) canonicalize() {
	c, t := l.Contract, l.Contract.Training
	// A later deployment may need these three, whatever the policy reads.
	for _, name := range []string{contract.JointPos, contract.JointVel, contract.RootQuat} {
		l.Used[name] = true
	}
	for _, state := range c.State {
		if slices.Equal(state.Joints, c.PolicyJoints) {
			state.Joints = nil
		}
	}
	c.Signals, t.Signals = splitByUser(l, c.Signals)
	c.Constants, t.Constants = splitByUser(l, c.Constants)
	c.Values, t.Values = splitByUser(l, c.Values)
	c.State, t.State = splitByUser(l, c.State)
	if !slices.ContainsFunc(t.Signals, (*pb.Signal).GetPerBody) {
		t.Bodies = nil
	}
	for _, term := range l.trainersTerms() {
		canonicalizeTerm(c, term)
	}
	c.Deployment.Mounts = slices.DeleteFunc(c.Deployment.Mounts, func(mount *pb.Mount) bool {
		return mount.Sensor != contract.IMU && !l.Used[mount.Sensor]
	})
	for i, input := range c.Inputs {
		layout := l.Inputs[i]
		input.Shape = layout.Shape
		canonicalizeNormalizer(input.Normalize)
		withSteps := 0
		for _, term := range layout.Terms {
			canonicalizeTerm(c, term)
			if len(term.Rows) > 1 {
				withSteps++
			}
		}
		if withSteps < 2 && l.Fragment == nil {
			input.StepLayout = pb.Input_STEP_LAYOUT_UNSTATED
		}
	}
}

// splitByUser parts items into those that the controller uses and those that only the trainer does.
func splitByUser[T contract.Named](l *Loaded, items []T) (controllers, trainers []T) {
	for _, item := range items {
		if l.Used[item.GetName()] {
			controllers = append(controllers, item)
		} else if l.Trainer != nil && l.Trainer.Used[item.GetName()] {
			trainers = append(trainers, item)
		}
	}
	return controllers, trainers
}

func canonicalizeTerm(c *pb.Contract, term *lower.Term) {
	if !term.UsesJoints || slices.Equal(term.Joints, c.PolicyJoints) {
		term.Joints = nil
	}
	if !term.UsesJoints {
		term.EmptySlots = nil
	}
	if !term.UsesSteps || slices.Equal(term.Steps, c.FutureSteps) {
		term.Steps = nil
	}
	if slices.Equal(term.Bodies, c.Training.Bodies) {
		term.Bodies = nil
	}
	term.Scale = collapse(term.Scale, 1, func(a, b float64) bool { return a == b })
	term.Clip = collapse(term.Clip, &pb.Range{}, func(a, b *pb.Range) bool { return proto.Equal(a, b) })
	if term.Scale == nil || term.Clip == nil {
		term.Order = pb.Term_ORDER_UNSTATED
	}
	canonicalizeNormalizer(term.Normalize)
	canonicalizeNormalizer(term.Denormalize)
}

// canonicalizeNormalizer shortens each list of equal numbers to one.
func canonicalizeNormalizer(n *pb.Normalizer) {
	if n == nil {
		return
	}
	for _, list := range []*[]float64{&n.Mean, &n.Std, &n.Variance, &n.Min, &n.Max, &n.Q01, &n.Q99} {
		if len(*list) > 1 && slices.Min(*list) == slices.Max(*list) {
			*list = (*list)[:1]
		}
	}
}

// collapse shortens a list of equal items to one, or to none if they do nothing.
func collapse[T any](items []T, neutral T, equal func(a, b T) bool) []T {
	if len(items) == 0 || slices.ContainsFunc(items, func(item T) bool { return !equal(item, items[0]) }) {
		return items
	}
	if equal(items[0], neutral) {
		return nil
	}
	return items[:1]
}
