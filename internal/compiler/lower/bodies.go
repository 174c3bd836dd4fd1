package lower

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// bodyRows marks rows as those of bodies: -1 is the first of the training section's. All that works on future steps then works on bodies too.
func (s *scope) bodyRows(bodies []string) []int64 {
	rows, all := make([]int64, len(bodies)), s.Contract.Training.Bodies
	for i, body := range bodies {
		at := slices.Index(all, body)
		if at < 0 {
			s.fail(finding.UnknownName, "the formula needs the body %q, which training.bodies leaves out", body)
		}
		rows[i] = int64(-1 - at)
	}
	return rows
}

func bodyIndex(row int64) int { return int(-1 - row) }

func (v value) perBody() bool { return len(v.steps) > 0 && v.steps[0] < 0 }

func (s *scope) bodiesOf(v value) (bodies []string) {
	for i := 0; v.perBody() && i < len(v.steps); i++ {
		bodies = append(bodies, s.Contract.Training.Bodies[bodyIndex(v.steps[i])])
	}
	return bodies
}

// bodyNamed gives the body that a word stands for, or "".
func (s *scope) bodyNamed(word string) string {
	robot := s.Contract.Robot
	if word == robot.Root || slices.ContainsFunc(robot.Bodies, func(body *pb.Body) bool { return body.Name == word }) {
		return word
	}
	return map[string]string{"root": robot.Root, "anchor": robot.Anchor}[word]
}

func (s *scope) perBodySignal(from *sensors, signal *pb.Signal, bodies []string) value {
	if len(bodies) == 0 {
		fail(finding.Invalid, "training.bodies", "not stated: which bodies does %s cover?", signal.Name)
	}
	s.checkSize(s.SignalPort(signal).Shape.Size())
	return from.read(signal, nil, s.bodyRows(bodies))
}

func (s *scope) ofOneBody(name, body string) value {
	s.refusePrivileged(s.signals[name], s.field)
	v := s.withoutRows(s.perBodySignal(s.sensors(), s.signals[name], []string{body}))
	return s.turningFrom(v, body)
}

func (s *scope) pickBody(v value, body string) value {
	at := slices.Index(s.bodiesOf(v), body)
	if at < 0 {
		s.fail(finding.UnknownName, "the value does not cover the body %q", body)
	}
	v.node = s.b.Pick(v.node, 0, at)
	return s.turningFrom(s.withoutRows(v), body)
}

// turningFrom lets the orientation of one of the robot's own bodies turn that body's vectors.
func (s *scope) turningFrom(v value, body string) value {
	if v.kind == quaternion && v.frame == "body" {
		v.frame = body
	}
	return v
}

// withoutRows makes a plain row of a value that has only one.
func (l *lowering) withoutRows(v value) value {
	v.node, v.steps = l.b.Flatten(v.node), nil
	return v
}

// acrossBodies makes one row of a number for each body, and leaves any other value as it is.
func (s *scope) acrossBodies(v value) value {
	if v.perBody() && v.width() == 1 {
		return s.bodyAfterBody(v)
	}
	return v
}

func (s *scope) bodyAfterBody(v value) value {
	var labels []string
	for _, body := range s.bodiesOf(v) {
		for element := range v.width() {
			labels = append(labels, body+" "+(&Term{Labels: v.labels}).Label(element))
		}
	}
	return value{node: s.b.Flatten(s.b.Broadcast(v.node, ir.Shape{len(v.steps), v.width()})), labels: labels, unit: v.unit, frame: v.frame}
}
