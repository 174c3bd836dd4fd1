package contract

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) training() {
	t := v.c.Training
	v.bodyList(t.Bodies, append(Names(v.c.Robot.Bodies), v.c.Robot.Root), "training.bodies", "the robot")
	if len(t.Rewards) > 0 && t.RewardsTimesDt == nil {
		v.Add(finding.Invalid, "training.rewards_times_dt",
			"not stated: is each tick's reward multiplied by control_dt?").
			WithHint("write true, as in Isaac Lab, or false, as in ProtoMotions")
	}
	v.scores("training.rewards", t.Rewards)
	v.scores("training.terminations", t.Terminations)
	for _, input := range t.Critic {
		if IsNoisy(input) {
			v.Add(finding.Invalid, finding.Path("training.critic", input.Name), "only the actor's terms have noise")
		}
	}
	for _, noise := range t.ResetNoise {
		want := 3
		if noise.PerJoint {
			want = len(v.c.PolicyJoints)
		}
		if len(noise.Values) != want {
			v.Add(finding.Invalid, finding.Path("training.reset_noise", noise.Name), "it needs %d values", want)
		}
	}
	if p := t.Pushes; p != nil && (len(p.EverySeconds) != 2 || len(p.LinVel) != 3 || len(p.AngVel) != 3) {
		v.Add(finding.Invalid, "training.pushes", "it needs two times, and three values for each velocity")
	} else if p != nil {
		every := &pb.Range{Min: &p.EverySeconds[0], Max: &p.EverySeconds[1]}
		v.interval(every, finding.Invalid, "training.pushes.every_seconds")
	}
}

func (v *validator) scores(section string, scores []*pb.Score) {
	v.distinct(entries(section, Names(scores)))
	for _, score := range scores {
		field := finding.Path(section, score.Name)
		if score.Term == nil {
			v.Add(finding.Invalid, field, "it has no formula")
		} else {
			v.term(score.Term, field)
		}
	}
}

// bodyList checks that each name is one of those that owner has, and is listed once.
func (v *validator) bodyList(names, known []string, field, owner string) {
	valid := Positions(known)
	seen := map[string]bool{}
	for i, name := range names {
		if _, ok := valid[name]; !ok {
			v.Add(finding.UnknownName, finding.Item(field, i), "%s has no body %q", owner, name).
				WithHint(finding.Suggest(name, known))
			return
		} else if seen[name] {
			v.Add(finding.Invalid, finding.Item(field, i), "%q is listed twice", name)
		}
		seen[name] = true
	}
}
