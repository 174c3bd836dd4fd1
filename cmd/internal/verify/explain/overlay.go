package explain

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/draft"
	"github.com/lockstep/lockstep/internal/language/load"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Overlay gives a CUE file that extends a contract, at the path base, into the one that a log follows.
func Overlay(base string, stated *load.Loaded, followed *pb.Contract) ([]byte, error) {
	was := proto.CloneOf(stated.Contract)
	// A scale that follows a rule would move with the gains, so it is then written out.
	sameGains := slices.EqualFunc(was.Robot.Joints, followed.Robot.Joints, func(a, b *pb.Joint) bool { return a.GetKp() == b.GetKp() && a.GetKd() == b.GetKd() })
	for _, joint := range was.Action.Joints {
		if joint.ScaleRule != "" && !sameGains {
			joint.Scale = nil
		}
	}
	fields, _ := changes(section(describe(was)), section(describe(followed))).(draft.Struct)
	return append(draft.Of("extends", base), draft.Field{Key: "contract", Value: removingOnlyWhatIsThere(fields, "", stated.Sources)}).Sealed("explain")
}

func removingOnlyWhatIsThere(fields draft.Struct, parent string, sources finding.Sources) (kept draft.Struct) {
	for _, field := range fields {
		path := finding.Path(parent, field.Key)
		if inner, isStruct := field.Value.(draft.Struct); isStruct {
			kept = kept.With(field.Key, removingOnlyWhatIsThere(inner, path, sources))
		} else if field.Value != draft.Null || sources[path].File != "" {
			kept = append(kept, field)
		}
	}
	return kept
}

func lookup(fields draft.Struct, key string) any {
	if at := slices.IndexFunc(fields, func(f draft.Field) bool { return f.Key == key }); at >= 0 {
		return fields[at].Value
	}
	return nil
}

// section merges field by field in an overlay. Any other value is replaced whole.
type section draft.Struct

// changes gives what turns one value into another, or nil.
func changes(was, is any) any {
	older, wasSection := was.(section)
	newer, isSection := is.(section)
	if !isSection || !wasSection && was != nil {
		return map[bool]any{false: is}[reflect.DeepEqual(was, is)]
	}
	var fields draft.Struct
	for _, field := range newer {
		fields = fields.With(field.Key, changes(lookup(draft.Struct(older), field.Key), field.Value))
	}
	for _, field := range older {
		if lookup(draft.Struct(newer), field.Key) == nil {
			fields = fields.With(field.Key, draft.Null)
		}
	}
	if fields == nil {
		return nil
	}
	return fields
}

func unlessZero[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

func word(choice protoreflect.Enum) any { return unlessZero(contract.Word(choice)) }

func list[T any](items []T) any {
	if len(items) == 0 {
		return nil
	}
	return items
}

func counts(items []int64) any { return list(lists.Map(items, func(v int64) int { return int(v) })) }

func interval(r *pb.Range) any {
	if r.GetMin() == 0 && r.GetMax() == 0 {
		return nil
	}
	return limits(r)
}

func limits(r *pb.Range) []float64 {
	const far = 1e6
	low, high := contract.Bounds(r)
	return []float64{max(low, -far), min(high, far)}
}

func byName[T contract.Named](items []T, value func(T) any) (fields draft.Struct) {
	for _, item := range slices.SortedFunc(slices.Values(items), func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) }) {
		fields = fields.With(item.GetName(), value(item))
	}
	return fields
}

func gain(value *float64) any {
	if value == nil {
		return "unknown"
	}
	return *value
}

// describe spells each part of a contract that a fault may change.
func describe(c *pb.Contract) draft.Struct {
	joints, hz := c.Robot.Joints, contract.Float(contract.Rat(c.ControlHz))
	moments := func(all []*pb.Statistics) any {
		return map[bool]any{true: section(draft.Of("mean", byName(all, func(s *pb.Statistics) any { return s.Mean })).With("std", byName(all, func(s *pb.Statistics) any { return s.Std })))}[len(all) > 0]
	}
	recurrent := draft.Struct{}
	for _, link := range c.Recurrent {
		recurrent = recurrent.With(link.Input, section(draft.Of("from", link.Output)))
	}
	return draft.Of("joints", c.PolicyJoints).With("robot", section(draft.Of("anchor", unlessZero(c.Robot.Anchor)))).
		With("time", section(draft.Of("control_hz", hz).With("tuned_hz", hz).With("future_steps", counts(c.FutureSteps)))).
		With("actuators", section(draft.Of("q0", byName(joints, func(j *pb.Joint) any { return j.Q0 })).
			With("kp", byName(joints, func(j *pb.Joint) any { return gain(j.Kp) })).With("kd", byName(joints, func(j *pb.Joint) any { return gain(j.Kd) })))).
		With("values", section(byName(c.Values, func(v *pb.NamedFormula) any { return v.Formula }))).
		With("state", section(byName(c.State, func(s *pb.State) any { return section(draft.Of("update", s.Update)) }))).
		With("inputs", section(byName(c.Inputs, func(input *pb.Input) any { return describeInput(c, input) }))).With("recurrent", section(recurrent)).
		With("images", section(byName(c.Images, describeImage))).With("reference", section(draft.Of("align", word(c.Reference.GetAlign())))).
		With("normalization", section(draft.Of("state", moments(c.Normalization.GetState())).With("action", moments(c.Normalization.GetAction())))).
		With("action", describeAction(c))
}

func describeInput(c *pb.Contract, input *pb.Input) any {
	terms := lists.Map(input.Terms, func(t *pb.Term) any {
		joints := t.Joints
		// Unless told, a fed-back action would follow the action's order.
		if t.Feedback != nil && joints == nil && !slices.Equal(c.PolicyJoints, contract.Names(c.Action.Joints)) {
			joints = c.PolicyJoints
		}
		fields := draft.Of("name", t.Name).With("formula", t.Formula).With("joints", list(joints)).With("steps", counts(t.Steps)).With("delay", unlessZero(int(t.Delay)))
		if len(t.Scale) == 1 {
			fields = fields.With("scale", t.Scale[0])
		} else {
			fields = fields.With("scale", list(t.Scale))
		}
		if len(t.Clip) == 1 {
			fields = fields.With("clip", limits(t.Clip[0]))
		} else {
			fields = fields.With("clip", list(lists.Map(t.Clip, limits)))
		}
		if len(t.Scale) > 0 && len(t.Clip) > 0 {
			fields = fields.With("order", word(t.Order))
		}
		if h := t.History; h != nil {
			fields = fields.With("history", draft.Of("frames", int(h.Frames)).With("stride", int(h.Stride)).With("layout", word(h.Layout)).With("order", word(h.Order)).With("fill", word(h.Fill)))
		}
		if f := t.Feedback; f != nil {
			fields = fields.With("stage", word(f.Stage)).With("age", int(f.Age)).With("initial", word(f.Initial))
		}
		return fields
	})
	// The terms say all that the input said for them.
	return draft.Of("terms", terms).With("history", draft.Null).With("steps", draft.Null).With("shape", cmp.Or[any](counts(input.Shape), draft.Null)).With("clip", cmp.Or[any](interval(input.Clip), draft.Null))
}

func describeImage(image *pb.Image) any {
	fields := draft.Of("camera", image.Cameras[0])
	if image.Stacked {
		fields = draft.Of("stack", image.Cameras)
	}
	return section(fields.With("layout", word(image.Layout)).With("colors", word(image.Colors)).With("range", limits(image.Range)).With("resize", word(image.Resize)).With("normalized_by", word(image.NormalizedBy)))
}

func describeAction(c *pb.Contract) any {
	a := c.Action
	fields := draft.Of("semantics", word(a.Semantics)).With("joints", list(contract.Names(a.Joints))).With("offset", word(a.Offset)).With("measured_at", word(a.MeasuredAt)).
		With("initial_target", word(a.InitialTarget)).With("ema", unlessZero(a.Ema)).With("accel_limit", unlessZero(a.AccelLimit)).
		With("clip", byName(a.Joints, func(j *pb.DrivenJoint) any { return interval(j.Clip) })).With("target_clip", byName(a.Joints, func(j *pb.DrivenJoint) any { return interval(j.TargetClip) })).
		With("command", section(draft.Of("position", byName(c.Robot.Joints, func(j *pb.Joint) any { return j.Command.Position }))))
	if scales := byName(a.Joints, func(j *pb.DrivenJoint) any { return gain(j.Scale) }); a.Semantics == pb.Action_RAW {
		fields = fields.With("scale", scales)
	} else {
		fields = fields.With("scale_in_network", "as stated")
	}
	if k := a.Chunk; k != nil {
		fields = fields.With("chunk", section(draft.Of("horizon", int(k.Horizon)).With("mode", word(k.Mode)).With("replan_ticks", unlessZero(int(k.ReplanTicks))).
			With("k", map[bool]any{true: k.K}[k.Mode == pb.Chunk_ENSEMBLE]).With("heaviest", word(k.Heaviest))))
	}
	return section(fields)
}
