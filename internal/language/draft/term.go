package draft

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Input is one input tensor.
type Input struct {
	Name string
	// Shape is nil where the source does not give it.
	Shape []int
	Terms []Term
	// Layout, Order and Fill are those of every history in the tensor.
	Layout pb.History_Layout
	Order  pb.History_Order
	Fill   pb.History_Fill
	// Clip limits every term, unless it is 0.
	Clip    float64
	Comment string
	// Fields holds further fields as a file has them, such as dtype or random. Each may be a hole.
	Fields cuewrite.Struct
}

// Term is a standard term such as "JointVel", a named formula, or else a hole.
type Term struct {
	Standard, Name, Formula string
	Hole                    Hole
	// ReadsRoot marks a formula that needs a floating base.
	ReadsRoot bool
	// Joints is what a per-joint term covers. Unless stated, the policy's, or the action's for one with Feedback.
	Joints []string
	Scale  []float64
	// Clip has one range for all elements, or one each.
	Clip           [][2]float64
	ScaleFirst     bool
	Frames, Stride int
	// History, unless it is nil, is the term's own, in place of Frames and Stride.
	History *pb.History
	Params  cuewrite.Struct
	// Fields holds further fields as a file has them, such as steps. Each may be a hole.
	Fields cuewrite.Struct
	// Normalize holds statistics under their names in a file. Each may be a hole.
	Normalize cuewrite.Struct
	// Feedback is nil unless the term reads the previous action.
	Feedback    *pb.Feedback
	Delay       int
	Noise       *pb.Noise
	Description string
}

// UnknownTerm is the hole for a term that import has no formula for.
func UnknownTerm(name string) Term {
	return Term{Hole: Holef("import does not know the term %q: write it as {name: ..., formula: "+
		"...}, with the scale, clip and history that the source gives it", name)}
}

// PreviousAction is the action of the tick before, at a stage.
func PreviousAction(stage pb.Feedback_Stage) Term {
	return Term{Standard: "PreviousAction", Feedback: &pb.Feedback{Stage: stage, Age: 1}}
}

// MotionCommand is the reference's joint positions, and then its velocities.
func MotionCommand() Term {
	return Term{Name: "motion_command", Formula: "vec(ref.joint_pos, ref.joint_vel)"}
}

// AnchorRotation is the rotation of the reference's anchor in the robot's, as M00 M01 M10 M11 M20 M21.
func AnchorRotation() Term {
	return Term{Standard: "RefAnchorRot6D", Params: cuewrite.Of("layout", "xy_rows")}
}

// Quaternion is a standard term whose order is given by the names of its elements, such as "qx".
func Quaternion(standard string, elements []string) Term {
	var order any = strings.ReplaceAll(strings.Join(elements, ""), "q", "")
	if order != "wxyz" && order != "xyzw" {
		order = Hole(`write the order of the quaternion in this tensor: "wxyz" or "xyzw"`)
	}
	return Term{Standard: standard, Params: cuewrite.Of("order", order)}
}

// Scaled returns the term with factors: one for all elements, or one each.
func (t Term) Scaled(scale ...float64) Term {
	t.Scale = scale
	return t
}

func (t Term) readsRoot() bool {
	return t.ReadsRoot || strings.HasPrefix(t.Standard, "Base") || strings.HasSuffix(t.Standard, "Gravity")
}

// TermClip is a term's Clip for one range, which may be infinite.
func TermClip(ends [2]float64) [][2]float64 {
	if limits, isLimited := source.Bounded(ends); isLimited {
		return [][2]float64{limits}
	}
	return nil
}

func (c *Contract) input(in Input) *pb.Input {
	input := &pb.Input{Name: in.Name, Shape: Int64s(in.Shape)}
	c.Comment(input, "", in.Comment)
	if in.Clip != 0 {
		input.Clip = between([2]float64{-in.Clip, in.Clip})
	}
	if in.Terms == nil && in.Shape != nil {
		// Nothing else gives the size of such a tensor, so even the usual shape is written.
		c.writer.Put(input, "shape", in.Shape)
		c.writer.Put(input, "terms", nil)
	}
	for _, field := range in.Fields {
		c.writer.Put(input, field.Key, field.Value)
	}
	uses := map[string]int{}
	for _, t := range in.Terms {
		uses[t.Standard]++
		if t.Standard != "" && t.Name == "" && uses[t.Standard] > 1 {
			t.Name = fmt.Sprintf("%s_%d", cuewrite.Identifier(t.Standard), uses[t.Standard])
		}
		term := c.term(t)
		term.History = in.history(t)
		input.Terms = append(input.Terms, term)
	}
	return input
}

func (in Input) history(t Term) *pb.History {
	if t.History != nil || t.Frames <= 1 {
		return t.History
	}
	return &pb.History{
		Frames: int64(t.Frames),
		Stride: int64(max(1, t.Stride)),
		Layout: in.Layout,
		Order:  in.Order,
		Fill:   in.Fill,
	}
}

func (c *Contract) term(t Term) *pb.Term {
	term := &pb.Term{
		Name:        t.Name,
		Description: t.Description,
		Formula:     t.Formula,
		Joints:      t.Joints,
		Clip:        lists.Map(collapsed(t.Clip), between),
		Order:       pb.Term_CLIP_THEN_SCALE,
		Feedback:    t.Feedback,
		Noise:       t.Noise,
		Delay:       int64(t.Delay),
	}
	if !allEqual(t.Scale, 1) {
		term.Scale = collapsed(t.Scale)
	}
	if t.ScaleFirst {
		term.Order = pb.Term_SCALE_THEN_CLIP
	}
	if t.Feedback != nil && t.Joints == nil {
		term.Joints = c.driven()
	}
	c.writer.UseStandard(term, t.Standard)
	c.writer.Put(term, "params", t.Params)
	c.writer.Put(term, "normalize", t.Normalize)
	for _, field := range t.Fields {
		c.writer.Put(term, field.Key, field.Value)
	}
	c.writer.Replace(term, t.Hole)
	return term
}
