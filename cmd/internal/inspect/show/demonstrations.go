package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (s *sheet) normalization() {
	n := s.c.Normalization
	if n == nil {
		return
	}
	ofState, ofAction := &pb.Statistics{}, &pb.Statistics{}
	if len(n.State) > 0 {
		ofState = n.State[0]
	}
	if len(n.Action) > 0 {
		ofAction = n.Action[0]
	}
	s.heading("Statistics, applied by the %s: %s, and %s",
		contract.Word(n.AppliedBy), normalizing(n, ofState), restoring(n, ofAction))
	stateFirst, stateSecond := contract.StatisticsKeys(ofState)
	actionFirst, actionSecond := contract.StatisticsKeys(ofAction)
	s.row("joint", "state "+stateFirst, stateSecond, "action "+actionFirst, actionSecond)
	state, action := contract.ByName(n.State), contract.ByName(n.Action)
	cells := func(of *pb.Statistics) []string {
		if of == nil {
			return []string{"", ""}
		}
		first, second := contract.StatisticsValues(of)
		return []string{number(first), number(second)}
	}
	for _, joint := range s.c.Robot.Joints {
		if state[joint.Name] != nil || action[joint.Name] != nil {
			s.row(slices.Concat([]string{joint.Name}, cells(state[joint.Name]), cells(action[joint.Name]))...)
		}
	}
	s.heading("Where the statistics come from")
	s.row("method", cmp.Or(n.Method, "not stated"))
	s.row("episodes", cmp.Or(strings.Join(n.Episodes, ", "), "not stated"))
	s.row("kept out", cmp.Or(strings.Join(n.ValidationEpisodes, ", "), "none"))
}

func normalizing(n *pb.Normalization, like *pb.Statistics) string {
	if like.Range == nil {
		return "(state - mean) / (std + " + number(n.Epsilon) + ")"
	}
	low, _ := contract.StatisticsKeys(like)
	return "2 * (state - " + low + ") / " + spread(n, like) + " - 1"
}

func restoring(n *pb.Normalization, like *pb.Statistics) string {
	if like.Range == nil {
		return "output * " + spread(n, like) + " + mean"
	}
	low, _ := contract.StatisticsKeys(like)
	return "(output + 1) / 2 * " + spread(n, like) + " + " + low
}

func spread(n *pb.Normalization, like *pb.Statistics) string {
	low, text := contract.StatisticsKeys(like)
	if like.Range == nil && !n.AlwaysAddEpsilon {
		return text
	}
	if like.Range != nil {
		text += " - " + low
	}
	if n.AlwaysAddEpsilon {
		text += " + " + number(n.Epsilon)
	}
	return "(" + text + ")"
}

func (s *sheet) data() {
	if data := s.c.Training.Data; data != nil {
		s.heading("Demonstrations")
		s.row("collected at", hz(data.Hz))
		s.row("columns", data.StateColumn+" and "+data.ActionColumn)
		s.row("label offset", fmt.Sprint(data.GetLabelOffset()))
		s.row("grippers", cmp.Or(strings.Join(data.Grippers, ", "), "none"))
	}
}
