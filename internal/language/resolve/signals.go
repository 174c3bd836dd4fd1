package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
	"google.golang.org/protobuf/proto"
)

func (r *resolver) signals(own *node) {
	all := spec.Definition("#Contract")[0].Field("signals").Options.Overlay(Standard().Get("signals"), own)
	for _, source := range sorted(all) {
		stated := own.Get(source.Key)
		if standard := Standard().Get("signals").Get(source.Key); standard != nil && source.Key != "command" {
			r.checkStandardSignal(stated, standard)
			if r.c.Robot.FixedBase && (standard.Get("frame").String() == "root" || source.Key == contract.RootPos) {
				r.idle(stated, finding.Invalid, "the robot's base is fixed")
				continue
			}
		}
		signal := r.signal(source)
		if signal.Type == pb.Signal_PER_JOINT && len(r.c.Robot.Joints) == 0 && stated == nil {
			continue
		}
		if stated.Get("shape") != nil && stated.Get("names") == nil {
			signal.Names = nil
		}
		if signal.Shape == nil && signal.Names != nil {
			signal.Shape = []int64{int64(len(signal.Names))}
		}
		r.c.Signals = append(r.c.Signals, signal)
	}
}

// checkStandardSignal refuses a change to what a standard signal holds.
func (r *resolver) checkStandardSignal(stated, standard *node) {
	for _, key := range []string{"type", "shape", "names", "unit", "frame", "per_step"} {
		own, fixed := stated.Get(key), standard.Get(key)
		if own != nil && fixed != nil && spec.Show(own) != spec.Show(fixed) {
			r.refuse(own, finding.Invalid, "the standard signal %q has the %s %s", standard.Key, key, spec.Show(fixed)).
				WithHint("declare a signal under another name, or give a sensor's mounting in deployment.mounts")
		}
	}
}

func (r *resolver) signal(source *node) *pb.Signal {
	signal := &pb.Signal{
		Name:        source.Key,
		Description: source.Get("description").String(),
		Type:        word[pb.Signal_Type](source.Get("type")),
		Shape:       integers(source.Get("shape")),
		Names:       names(source.Get("names")),
		Unit:        source.Get("unit").String(),
		Frame:       r.frame(source.Get("frame")),
		Source:      word[pb.Signal_Source](source.Get("source")),
		PerStep:     source.Get("per_step").True(),
		PerBody:     source.Get("per_body").True(),
		Dtype:       word[pb.DType](source.Get("dtype")),
		Random:      word[pb.Signal_Random](source.Get("random")),
		AlignedAs:   word[pb.Signal_AlignedAs](source.Get("aligned_as")),
	}
	if signal.Random != pb.Signal_RANDOM_UNSTATED {
		signal.Type = cmp.Or(signal.Type, pb.Signal_ARRAY)
		signal.Source = cmp.Or(signal.Source, pb.Signal_GIVEN)
	}
	return signal
}

func (r *resolver) frame(n *node) string {
	switch n.String() {
	case "root":
		return r.c.Robot.Root
	case "anchor":
		if r.c.Robot.Anchor == "" {
			r.refuse(n, finding.Anchor, "the robot has no anchor").WithHint("name a body in robot.anchor")
		}
		return r.c.Robot.Anchor
	}
	return n.String()
}

// wholeSignal declares the signal of an input that is supplied or random, and returns the input's one term.
func (r *resolver) wholeSignal(source *node, input *pb.Input) *pb.Term {
	_, tensor := contract.SplitTensorName(r.c, input.Name)
	signal := &pb.Signal{
		Name:        words.Snake(tensor),
		Description: input.Description,
		Type:        pb.Signal_ARRAY,
		Shape:       []int64{int64(contract.Size(input.Shape))},
		Source:      pb.Signal_GIVEN,
		Dtype:       input.Dtype,
		Random:      word[pb.Signal_Random](source.Get("random")),
	}
	if source.Get("random") != nil {
		r.idle(source.Get("supplied_by"), finding.Invalid, "the controller draws a random tensor")
	}
	for _, key := range []string{"terms", "history", "steps", "step_layout", "clip"} {
		r.idle(source.Get(key), finding.Invalid, "the tensor is one signal, unchanged")
	}
	byName := func(other *pb.Signal, name string) int { return cmp.Compare(other.Name, name) }
	at, exists := slices.BinarySearchFunc(r.c.Signals, signal.Name, byName)
	switch {
	case input.Shape == nil:
		r.Add(finding.TermSet, source.Path+".shape", "not stated: what is the tensor's shape in the model?")
	case !exists:
		r.c.Signals = slices.Insert(r.c.Signals, at, signal)
		source.RecordAs(finding.Path("signals", signal.Name), r.sources)
	case !proto.Equal(r.c.Signals[at], signal):
		r.refuse(source, finding.Invalid, "there is another signal named %q", signal.Name).
			WithHint("to give the network that signal, write it as a term")
	}
	return &pb.Term{Name: signal.Name, Formula: signal.Name}
}
