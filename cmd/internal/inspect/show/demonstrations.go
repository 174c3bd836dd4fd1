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
	s.heading("Statistics, applied by the %s: (state - mean) / (std + %s), and output * std + mean",
		contract.Word(n.AppliedBy), number(n.Epsilon))
	s.row("joint", "state mean", "std", "action mean", "std")
	state, action := contract.ByName(n.State), contract.ByName(n.Action)
	cells := func(of *pb.Statistics) []string {
		if of == nil {
			return []string{"", ""}
		}
		return []string{number(of.Mean), number(of.Std)}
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

func (s *sheet) data() {
	if data := s.c.Training.Data; data != nil {
		s.heading("Demonstrations")
		s.row("collected at", hz(data.Hz))
		s.row("columns", data.StateColumn+" and "+data.ActionColumn)
		s.row("label offset", fmt.Sprint(data.GetLabelOffset()))
		s.row("grippers", cmp.Or(strings.Join(data.Grippers, ", "), "none"))
	}
}
