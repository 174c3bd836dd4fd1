package show

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
)

func (s *sheet) training(trainer *lower.Trainer) {
	t := s.c.Training
	s.heading("For the trainer alone")
	for _, input := range s.c.Inputs {
		for _, term := range input.Terms {
			if term.Noise != nil {
				s.row("noise on "+term.Name, contract.Word(term.Noise.Distribution)+" "+list(term.Noise.Size, number))
			}
		}
	}
	for i, score := range trainer.Scores {
		if i < len(t.Rewards) {
			s.row("reward "+t.Rewards[i].Name, number(t.Rewards[i].Weight)+" * "+score.Meaning())
			if joints := t.Rewards[i].Term.Joints; len(joints) > 0 {
				s.row("", "covers "+strings.Join(joints, ", "))
			}
		} else {
			s.row("termination "+t.Terminations[i-len(t.Rewards)].Name, score.Meaning())
		}
	}
	for _, value := range t.Values {
		s.row(value.Name, value.Formula)
	}
	if len(t.Bodies) > 0 {
		s.row("bodies", strings.Join(t.Bodies, ", "))
	}
	for _, noise := range t.ResetNoise {
		s.row("reset noise on "+noise.Name, "uniform "+list(noise.Values, number))
	}
	if p := t.Pushes; p != nil {
		s.rowf("pushes", "every %s to %s s, uniform (%s) m/s and (%s) rad/s",
			number(p.EverySeconds[0]), number(p.EverySeconds[1]), list(p.LinVel, number), list(p.AngVel, number))
	}
	for _, setting := range contract.PPOSettings(s.c) {
		s.row("ppo."+setting.Name, fmt.Sprint(setting.Value))
	}
	for _, layout := range trainer.Critic {
		s.layout("Critic's input", layout)
	}
}
