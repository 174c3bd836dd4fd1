package resolve

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// training resolves all of the section that is not a matter of time.
func (r *resolver) training(source, actionJoints *node) {
	t := r.c.Training
	if t == nil {
		return // the rates were refused
	}
	t.Critic = r.inputs(source.Get("critic"), actionJoints)
	// The trainer's program takes these as further inputs, and finds their faults under that path.
	for _, input := range source.Get("critic").Items() {
		input.RecordAs(finding.Path("inputs", input.Key), r.sources)
	}
	t.Rewards = r.scores(source.Get("rewards"), actionJoints)
	t.Terminations = r.scores(source.Get("terminations"), actionJoints)
	if len(t.Critic)+len(t.Rewards)+len(t.Terminations) > 0 {
		r.perBodySignals(source.Get("bodies"))
	} else {
		r.idle(source.Get("bodies"), finding.Invalid, "there is no critic, reward or termination")
	}
	for _, size := range sorted(source.Get("reset_noise")) {
		noise := &pb.Constant{Name: size.Key, PerJoint: size.Key == contract.JointPos || size.Key == contract.JointVel}
		if noise.PerJoint {
			noise.Values = r.perPolicyJoint(size)
		} else {
			noise.Values = r.perRootAxis(size)
		}
		t.ResetNoise = append(t.ResetNoise, noise)
	}
	if pushes := source.Get("pushes"); pushes != nil {
		t.Pushes = &pb.Pushes{
			EverySeconds: numbers(pushes.Get("every_seconds")),
			LinVel:       r.perRootAxis(pushes.Get("lin_vel")),
			AngVel:       r.perRootAxis(pushes.Get("ang_vel")),
		}
	}
	t.Data = r.data(source.Get("data"))
	if ppo := source.Get("ppo"); len(ppo.Items()) > 0 {
		t.Ppo = &pb.PPO{}
		copyFields(t.Ppo.ProtoReflect(), ppo)
	}
}

func (r *resolver) scores(sources, actionJoints *node) (all []*pb.Score) {
	for _, source := range sorted(sources) {
		all = append(all, &pb.Score{
			Name:   source.Key,
			Term:   r.term(source, nil, actionJoints),
			Weight: source.Get("weight").Float(),
		})
	}
	return all
}

func (r *resolver) perBodySignals(bodies *node) {
	c := r.c
	c.Training.Bodies = names(bodies)
	if bodies == nil {
		c.Training.Bodies = contract.AllBodies(c.Robot)
	} else if len(bodies.Children) == 0 {
		r.refuse(bodies, finding.Invalid, "the list is empty")
	}
	taken := slices.Concat(
		contract.Names(c.Signals), contract.Names(c.Constants), contract.Names(c.Values), contract.Names(c.State),
	)
	for _, source := range Standard().Get("per_body").Items() {
		if !slices.Contains(taken, source.Key) {
			c.Signals = append(c.Signals, r.signal(source))
		}
	}
	slices.SortFunc(c.Signals, func(a, b *pb.Signal) int { return cmp.Compare(a.Name, b.Name) })
}

func (r *resolver) perRootAxis(size *node) []float64 {
	if r.c.Robot.FixedBase {
		r.idle(size, finding.Invalid, "the robot's base is fixed")
	}
	if size.Is(cuetree.Number) {
		return slices.Repeat([]float64{size.Float()}, 3)
	}
	return numbers(size)
}

// copyFields fills a message of plain settings, whose fields have the schema's names.
func copyFields(message protoreflect.Message, source *node) {
	for _, setting := range source.Children {
		switch field := message.Descriptor().Fields().ByName(protoreflect.Name(setting.Key)); {
		case field.IsList():
			for _, item := range integers(setting) {
				message.Mutable(field).List().Append(protoreflect.ValueOfInt64(item))
			}
		case field.Kind() == protoreflect.BoolKind:
			message.Set(field, protoreflect.ValueOfBool(setting.True()))
		case field.Kind() == protoreflect.Int64Kind:
			message.Set(field, protoreflect.ValueOfInt64(setting.Int()))
		default:
			message.Set(field, protoreflect.ValueOfFloat64(setting.Float()))
		}
	}
}
