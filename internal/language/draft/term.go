package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/source"
)

// Input is one input tensor.
type Input struct {
	Name string
	// Shape is nil where the source does not give it.
	Shape []int
	Terms []Term
	// Layout, Order and Fill are those of every history in the tensor.
	Layout, Order, Fill string
	Clip                any
	Comment             string
}

// Term is a standard term such as "JointVel", a named formula, or else a hole.
type Term struct {
	Standard, Name, Formula string
	Hole                    Hole
	// ReadsRoot marks a formula that needs a floating base.
	ReadsRoot bool
	// Joints is what a per-joint term covers.
	Joints []string
	Scale  []float64
	// Clip has one range for all elements, or one each.
	Clip           [][2]float64
	ScaleFirst     bool
	Frames, Stride int
	More           Struct
}

// UnknownTerm is the hole for a term that import has no formula for.
func UnknownTerm(name string) Term {
	return Term{Hole: Holef("import does not know the term %q: write it as {name: ..., formula: ...}, with the scale, clip and history that the source gives it", name)}
}

// PreviousAction is the action of the tick before, at a stage.
func PreviousAction(stage string) Term {
	return Term{Standard: "PreviousAction", More: Of("stage", stage).With("age", 1)}
}

// WithParams is a standard term that needs parameters.
func WithParams(standard string, params Struct) Term {
	return Term{Standard: standard, More: Of("params", params)}
}

// MotionCommand is the reference's joint positions, and then its velocities.
func MotionCommand() Term {
	return Term{Name: "motion_command", Formula: "vec(ref.joint_pos, ref.joint_vel)"}
}

// AnchorRotation is the rotation of the reference's anchor in the robot's, as M00 M01 M10 M11 M20 M21.
func AnchorRotation() Term { return WithParams("RefAnchorRot6D", Of("layout", "xy_rows")) }

// Quaternion is a standard term whose order is given by the names of its elements, such as "qx".
func Quaternion(standard string, elements []string) Term {
	var order any = strings.ReplaceAll(strings.Join(elements, ""), "q", "")
	if order != "wxyz" && order != "xyzw" {
		order = Hole(`write the order of the quaternion in this tensor: "wxyz" or "xyzw"`)
	}
	return WithParams(standard, Of("order", order))
}

// Scaled returns the term with factors: one for all elements, or one each.
func (t Term) Scaled(scale ...float64) Term {
	t.Scale = scale
	return t
}

func (t Term) readsRoot() bool {
	return t.ReadsRoot || strings.HasPrefix(t.Standard, "Base") || strings.HasSuffix(t.Standard, "Gravity")
}

// Clip is the short form of a range.
func Clip(limits [2]float64) any {
	if limits[0] == -limits[1] && limits[1] > 0 {
		return limits[1]
	}
	return limits
}

// Clips pairs joints with the short forms of their ranges. It leaves out those whose range is infinite.
func Clips(joints []string, ranges [][2]float64) PerJoint {
	clips := PerJoint{}
	for i := range min(len(joints), len(ranges)) {
		if limits, isLimited := source.Bounded(ranges[i]); isLimited {
			clips[joints[i]] = Clip(limits)
		}
	}
	return clips
}

// TermClip is a term's Clip for one range, which may be infinite.
func TermClip(ends [2]float64) [][2]float64 {
	if limits, isLimited := source.Bounded(ends); isLimited {
		return [][2]float64{limits}
	}
	return nil
}

func (in Input) history(t Term) Struct {
	if t.Frames <= 1 {
		return nil
	}
	history := Of("frames", t.Frames)
	if t.Stride > 1 {
		history = history.With("stride", t.Stride)
	}
	return history.With("layout", in.Layout).With("order", in.Order).With("fill", in.Fill)
}

func (in Input) value(policyJoints []string) (input Struct) {
	// A batch of one row is the default.
	if in.Shape != nil && (len(in.Shape) != 2 || in.Shape[0] != 1) {
		input = input.With("shape", in.Shape)
	}
	shared := len(in.Terms) > 0 && !slices.ContainsFunc(in.Terms, func(t Term) bool {
		return t.Frames != in.Terms[0].Frames || t.Stride != in.Terms[0].Stride
	})
	if shared {
		input = input.With("history", in.history(in.Terms[0]))
	}
	terms, uses := []any{}, map[string]int{}
	for _, t := range in.Terms {
		if uses[t.Standard]++; t.Standard != "" && t.Name == "" && uses[t.Standard] > 1 {
			t.Name = fmt.Sprintf("%s_%d", Identifier(t.Standard), uses[t.Standard])
		}
		if !shared {
			t.More = t.More.With("history", in.history(t))
		}
		terms = append(terms, t.value(policyJoints))
	}
	return input.With("clip", in.Clip).With("terms", terms)
}

func (t Term) value(policyJoints []string) any {
	if t.Hole != "" {
		return t.Hole
	}
	var fields Struct
	if t.Name != "" {
		fields = fields.With("name", t.Name)
	}
	if t.Formula != "" {
		fields = fields.With("formula", t.Formula)
	}
	if t.Joints != nil && !slices.Equal(t.Joints, policyJoints) {
		fields = fields.With("joints", t.Joints)
	}
	fields = slices.Concat(fields, t.More, t.scaleAndClip())
	if t.Standard == "" {
		return fields
	}
	return refined{code("term.#" + t.Standard), fields}
}

func (t Term) scaleAndClip() (fields Struct) {
	switch {
	case allEqual(t.Scale, 1):
	case allEqual(t.Scale, t.Scale[0]):
		fields = fields.With("scale", t.Scale[0])
	case len(t.Joints) == len(t.Scale):
		fields = fields.With("scale", ByJoint(t.Joints, t.Scale).Over(t.Joints, nil))
	default:
		fields = fields.With("scale", t.Scale)
	}
	switch {
	case len(t.Clip) == 0:
		return fields
	case allEqual(t.Clip, t.Clip[0]):
		fields = fields.With("clip", Clip(t.Clip[0]))
	default:
		fields = fields.With("clip", t.Clip)
	}
	if len(fields) == 1 {
		return fields
	} else if t.ScaleFirst {
		return fields.With("order", "scale_then_clip")
	}
	return fields.With("order", "clip_then_scale")
}
