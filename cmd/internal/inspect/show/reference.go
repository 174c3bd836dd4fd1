package show

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (s *sheet) reference() {
	s.playback()
	reference := s.c.Reference
	if reference == nil {
		return
	}
	s.heading("Reference, from the model's outputs of the tick before")
	for _, signal := range reference.Signals {
		s.row(contract.RefPrefix+signal.Name, signal.Formula)
	}
	primed := func(input *pb.Constant) string { return input.Name + " = " + list(input.Values, number) }
	s.row("priming run", list(reference.Priming, primed))
	s.row("aligned", contract.Word(reference.Align))
	s.alignedSignals()
}

func (s *sheet) playback() {
	playback := s.c.Playback
	statesAlignment := func(signal *pb.Signal) bool { return signal.AlignedAs != pb.Signal_ALIGNED_AS_UNSTATED }
	if s.c.Reference != nil || playback == nil && !slices.ContainsFunc(s.c.Signals, statesAlignment) {
		return
	}
	s.heading("Reference, from a clip")
	if !s.c.Robot.FixedBase {
		s.row("aligned", contract.Word(cmp.Or(playback.GetAlign(), pb.Reference_HEADING)))
	}
	s.alignedSignals()
	if loop := playback.GetLoop(); loop == nil {
		s.row("at the end", "the last pose holds")
	} else {
		s.row("at the end", "it loops")
		s.row("last frame", contract.Word(loop.LastFrame))
		if !s.c.Robot.FixedBase {
			s.row("travel", contract.Word(loop.Travel))
		}
	}
	if velocities := playback.GetVelocities(); velocities != nil {
		s.row("velocities", velocitiesText(velocities))
	}
}

func (s *sheet) alignedSignals() {
	for _, signal := range s.c.Signals {
		if signal.AlignedAs != pb.Signal_ALIGNED_AS_UNSTATED {
			s.row(signal.Name+" aligned as", contract.Word(signal.AlignedAs))
		}
	}
}

func velocitiesText(velocities *pb.Velocities) string {
	text := contract.Word(velocities.Difference) + " differences of the clip's own frames, "
	if velocities.AverageFrames > 0 {
		text += fmt.Sprintf("averaged over %d with %s beyond the ends, ",
			velocities.AverageFrames, contract.Word(velocities.BeyondEnds))
	}
	return text + contract.Word(velocities.BetweenFrames) + " between frames"
}
