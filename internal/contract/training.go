package contract

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// HasTrainer reports whether a contract states more for its trainer than a few constants.
func HasTrainer(c *pb.Contract) bool {
	t := c.Training
	entries := len(t.Critic) + len(t.Rewards) + len(t.Terminations) + len(t.ResetNoise)
	return entries > 0 || t.Pushes != nil || t.Ppo != nil || slices.ContainsFunc(c.Inputs, IsNoisy)
}

// IsNoisy reports whether the trainer adds noise to some term of an input.
func IsNoisy(input *pb.Input) bool {
	return slices.ContainsFunc(input.Terms, func(term *pb.Term) bool { return term.Noise != nil })
}

// ForTrainer returns a view of a contract that also declares what only the trainer uses, and has the critic's
// inputs after the actor's. Its reference is the caller's to supply.
func ForTrainer(c *pb.Contract) *pb.Contract {
	view := &pb.Contract{}
	c.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		view.ProtoReflect().Set(field, value)
		return true
	})
	t := c.Training
	view.Signals = slices.Concat(c.Signals, t.Signals)
	view.Constants = slices.Concat(c.Constants, t.Constants)
	view.Values = slices.Concat(c.Values, t.Values)
	view.State = slices.Concat(c.State, t.State)
	view.Inputs = slices.Concat(c.Inputs, t.Critic)
	view.Reference = nil
	return view
}

// Setting is one stated field of a message of plain settings.
// Its value is a bool, an int64, a float64 or a slice of int64.
type Setting struct {
	Name  string
	Value any
}

// PPOSettings lists those that a contract states.
func PPOSettings(c *pb.Contract) (settings []Setting) {
	ppo := c.Training.Ppo.ProtoReflect()
	for _, field := range Fields(ppo.Descriptor()) {
		if !ppo.Has(field) {
			continue
		}
		value := ppo.Get(field).Interface()
		if field.IsList() {
			value = lists.Map(Values(ppo, field), protoreflect.Value.Int)
		}
		settings = append(settings, Setting{string(field.Name()), value})
	}
	return settings
}
