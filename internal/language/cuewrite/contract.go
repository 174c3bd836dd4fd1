package cuewrite

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// whole spells a contract that stands alone.
func (w *Writer) whole(c *pb.Contract) Struct {
	fields := w.sections(c).
		With("joints", w.jointList(c.PolicyJoints)).
		With("time", w.time(c)).
		With("actuators", w.Actuators(c.Robot.Joints))
	if len(c.Inputs)+len(c.Networks) == 0 {
		fields = append(fields, Field{Key: "inputs", Value: Struct{}})
	}
	fields = w.finish(c, fields)
	if w.asAuthor {
		fields = fields.moved("action", "training", "deployment")
	}
	// A robot comes last because it is long, which a ready one is not.
	if _, isReady := fields.get("robot").(refined); isReady {
		fields = fields.moved("robot", "joints")
	}
	return fields
}

// sections spells the parts that a contract has, but for those that whole gathers from several messages.
func (w *Writer) sections(c *pb.Contract) Struct {
	w.contract = c
	// The resolved contract keeps apart what only the trainer uses, and a file does not.
	trainers := cmp.Or(c.Training, &pb.Training{})
	declared := &pb.Contract{
		Signals:   slices.Concat(c.Signals, trainers.Signals),
		Constants: slices.Concat(c.Constants, trainers.Constants),
		Values:    slices.Concat(c.Values, trainers.Values),
		State:     slices.Concat(c.State, trainers.State),
	}
	rest := w.plain(c, "policy_joints", "control_hz", "future_steps", "signals", "constants", "values", "state",
		"inputs", "images", "outputs", "recurrent", "networks", "switches")
	return w.plain(declared).Join(w.networks(c)).Join(rest)
}

// time gives the control rate as the tuned rate too, because the resolved contract counts its ticks at that rate.
func (w *Writer) time(c *pb.Contract) Struct {
	hz := w.message(c.ControlHz)
	// Both keep their places for a hole.
	time := Struct{{Key: "control_hz", Value: hz}, {Key: "tuned_hz", Value: hz}}
	if c.FutureSteps != nil {
		time = time.With("future_steps", c.FutureSteps)
	}
	return time.With("simulators", byName(w, c.Training.GetSimulators()))
}

func (w *Writer) constant(constant *pb.Constant) any {
	if constant.PerJoint {
		joints := w.contract.PolicyJoints
		return asMap(w.over(ByJoint(joints, constant.Values), joints))
	}
	return oneOrEach(constant.Values)
}

func (w *Writer) training(training *pb.Training) Struct {
	fields := w.plain(training, "tuned_hz", "simulators", "signals", "constants", "values", "state", "episode_ticks",
		"rewards", "terminations")
	if w.asAuthor && slices.Equal(training.Bodies, contract.AllBodies(w.contract.Robot)) {
		fields = fields.Without("bodies")
	}
	if training.EpisodeTicks > 0 {
		seconds := new(big.Rat).Mul(big.NewRat(training.EpisodeTicks, 1), contract.Dt(w.contract))
		fields = fields.With("episode_seconds", code(seconds.RatString()))
	}
	var rewards, terminations Struct
	for _, reward := range training.Rewards {
		rewards = rewards.With(reward.Name, w.score(reward, Of("weight", reward.Weight)))
	}
	for _, termination := range training.Terminations {
		terminations = terminations.With(termination.Name, w.score(termination, nil))
	}
	return fields.With("rewards", rewards).With("terminations", terminations)
}

func (w *Writer) score(score *pb.Score, more Struct) any {
	fields := w.finish(score.Term, w.term(score.Term)).Join(w.plain(score, "name", "term", "weight"))
	return w.onStandard(score.Term, fields.Join(more))
}
