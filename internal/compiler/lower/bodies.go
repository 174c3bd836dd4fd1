package lower

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// bodyNamed gives the body that a word stands for, or "".
func (s *scope) bodyNamed(word string) string {
	robot := s.Contract.Robot
	isNamed := func(body *pb.Body) bool { return body.Name == word }
	switch {
	case word == robot.Root || slices.ContainsFunc(robot.Bodies, isNamed):
		return word
	case word == "root":
		return robot.Root
	case word == "anchor":
		return robot.Anchor
	}
	return ""
}

// perBodySignal reads a signal that has a row for each of the training section's bodies, and cuts it to some.
func (s *scope) perBodySignal(from *sensors, signal *pb.Signal, bodies []string) value {
	if len(bodies) == 0 {
		fail(finding.Invalid, "training.bodies", "not stated: which bodies does %s cover?", signal.Name)
	}
	s.checkSize(s.SignalPort(signal).Shape.Size())
	for _, body := range bodies {
		if !slices.Contains(s.Contract.Training.Bodies, body) {
			s.fail(finding.UnknownName, "the formula needs the body %q, which training.bodies leaves out", body)
		}
	}
	return from.read(signal, nil, rows{bodies: bodies})
}

func (s *scope) ofOneBody(name, body string) value {
	s.refusePrivileged(s.signals[name], s.field)
	v := s.withoutRows(s.perBodySignal(s.sensors(), s.signals[name], []string{body}))
	ir.Hinted(v.node, body+"_"+strings.Replace(name, "body_", "", 1))
	return v.inFrameOf(body)
}

func (s *scope) pickBody(v value, body string) value {
	at := slices.Index(v.rows.bodies, body)
	if at < 0 {
		s.fail(finding.UnknownName, "the value does not cover the body %q", body)
	}
	v.node = s.b.Pick(v.node, 0, at)
	return s.withoutRows(v).inFrameOf(body)
}

// inFrameOf lets the orientation of one of the robot's own bodies rotate that body's vectors.
func (v value) inFrameOf(body string) value {
	if v.kind == quaternion && v.frame == "body" {
		v.frame = body
	}
	return v
}

// withoutRows makes a plain row of a value that has only one.
func (l *lowering) withoutRows(v value) value {
	v.node = l.b.Flatten(v.node)
	v.rows = rows{}
	return v
}

// acrossBodies makes one row of a number for each body, and leaves any other value as it is.
func (s *scope) acrossBodies(v value) value {
	if v.perBody() && v.width() == 1 {
		return s.bodyAfterBody(v)
	}
	return v
}

// bodyAfterBody joins the rows of all bodies into one.
func (s *scope) bodyAfterBody(v value) value {
	var labels []string
	for _, body := range v.rows.bodies {
		for element := range v.width() {
			labels = append(labels, body+" "+label(v.labels, element))
		}
	}
	all := s.b.Broadcast(v.node, ir.Shape{v.rows.count(), v.width()})
	return value{node: s.b.Flatten(all), labels: labels, unit: v.unit, frame: v.frame}
}
