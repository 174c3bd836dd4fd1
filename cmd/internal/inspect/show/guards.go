package show

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (s *sheet) guards() {
	guards := s.c.Deployment.Guards
	if s.baked != nil {
		s.row("baked for", s.baked.String())
	}
	if s.baked != nil && !s.baked.Guards {
		s.row("stop", "not in this graph, which has no guards, no blend and no torque limit")
		return
	}
	if guards == nil {
		s.row("stop", "not stated, so there are no guards, and the loop refuses the contract")
		return
	}
	s.byJoint("stop", guards.Joints, contract.StopText)
	for _, channel := range guards.Channels {
		s.row("stop", channel.Name+": "+contract.Word(channel.Stop))
	}
	s.byJoint("margin", guards.Joints, contract.MarginText)
	joints := contract.ByName(s.c.Robot.Joints)
	s.byJoint("torque limit", guards.Joints, func(guarded *pb.GuardedJoint) string {
		return torqueLimitText(guards, joints[guarded.Name])
	})
	tilt := "none"
	if guards.TiltDegrees > 0 {
		tilt = number(guards.TiltDegrees) + " degrees"
	}
	s.row("tilt limit", tilt)
	timing := fmt.Sprintf("state %s s old, %d missed deadlines", number(guards.StateAgeSeconds), guards.MissedDeadlines)
	if s.baked != nil {
		timing = "left to your loop, as a graph has no clock"
	}
	s.row("timing limits", timing)
	s.row("start envelope", contract.EnvelopeText(contract.StartEnvelope(s.c.Robot, guards)))
	if s.baked == nil {
		s.row("move to the start", number(contract.StartSeconds(s.c))+" s")
		s.startGains()
	}
	s.row("blend", number(guards.BlendSeconds)+" s")
}

func (s *sheet) startGains() {
	motors := contract.Motors(s.c)
	for _, g := range groups(s.c.Robot.Joints, func(joint *pb.Joint) (gains []string) {
		if motor := motors[joint.Name]; motor != nil && motor.StartKp != nil {
			gains = append(gains, "Kp "+number(*motor.StartKp))
		}
		if motor := motors[joint.Name]; motor != nil && motor.StartKd != nil {
			gains = append(gains, "Kd "+number(*motor.StartKd))
		}
		return gains
	}) {
		s.row("gains of that move", strings.Join(g.cells, ", ")+": "+s.label(g))
	}
}

func torqueLimitText(guards *pb.Guards, joint *pb.Joint) string {
	switch {
	case guards.DriversLimitTorque:
		return "left to the drivers"
	case joint.Effort == nil:
		return "none, as the effort is unknown"
	case joint.Kp == nil || joint.Kd == nil:
		return "on feed-forward torque alone, as a gain is unknown"
	}
	return "each joint's effort, kept by the guards"
}

// byJoint gives a row for each way in which joints are worded.
func (s *sheet) byJoint(title string, joints []*pb.GuardedJoint, word func(*pb.GuardedJoint) string) {
	groups := map[string][]string{}
	for _, joint := range joints {
		groups[word(joint)] = append(groups[word(joint)], joint.Name)
	}
	for _, text := range slices.Sorted(maps.Keys(groups)) {
		if len(groups) > 1 {
			text += ": " + finding.Some(groups[text], len(joints))
		}
		s.row(title, text)
	}
}
