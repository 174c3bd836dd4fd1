package contract

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) signals() {
	for _, signal := range v.c.Signals {
		field := finding.Path("signals", signal.Name)
		v.stated(signal.Type, finding.Invalid, field+".type", "what does the signal hold?")
		v.stated(signal.Source, finding.Invalid, field+".source", "how does a robot come by the signal?")
		v.typedSignal(signal, field)
		spatial := signal.Type == pb.Signal_VECTOR || signal.Type == pb.Signal_QUATERNION
		switch {
		case signal.Type == pb.Signal_TYPE_UNSTATED:
		case signal.PerBody && (signal.PerStep || signal.Type == pb.Signal_PER_JOINT):
			v.Add(finding.Invalid, field+".per_body",
				"a signal with a row per body cannot also be per step or per joint")
		case spatial && signal.Frame == "":
			v.Add(finding.Frame, field+".frame", "not stated: which frame is the %s in?", Word(signal.Type)).
				WithHint(`write "world", "root", "anchor" or a body's name`)
		case !spatial && signal.Frame != "":
			v.Add(finding.Frame, field+".frame", "only a vector or a quaternion has a frame")
		case signal.Type == pb.Signal_VECTOR && signal.Frame != World &&
			!v.body(signal.Frame, finding.Frame, field+".frame"):
		case signal.Type != pb.Signal_ARRAY && len(signal.Shape)+len(signal.Names) > 0:
			v.Add(finding.Invalid, field, "only an array has a shape or names")
		case signal.Type == pb.Signal_ARRAY && len(signal.Shape) == 0:
			v.Add(finding.Invalid, field, "an array needs its shape, or the names of its elements")
		case !v.shape(signal.Shape, field+".shape"):
		case len(signal.Names) > 0 && len(Positions(signal.Names)) != Size(signal.Shape):
			v.Add(finding.Invalid, field+".names", "the array needs %d different names", Size(signal.Shape))
		}
	}
}

func (v *validator) declarations() {
	for _, constant := range v.c.Constants {
		if len(constant.Values) == 0 || constant.PerJoint && len(constant.Values) != len(v.c.PolicyJoints) {
			v.Add(finding.Invalid, finding.Path("constants", constant.Name), "a constant needs its values")
		}
	}
	for _, state := range v.c.State {
		field := finding.Path("state", state.Name)
		v.jointList(state.Joints, field+".joints")
		v.stated(state.When, finding.Phase, field+".when", "does the update come before the read or after it?")
	}
}

// typedSignal checks the type of a signal's elements, and its distribution.
func (v *validator) typedSignal(signal *pb.Signal, field string) {
	isPlain := signal.Type == pb.Signal_ARRAY && !signal.PerStep && !signal.PerBody
	isRandom := signal.Random != pb.Signal_RANDOM_UNSTATED
	switch {
	case signal.Dtype != pb.DType_FLOAT32 && !isPlain:
		v.Add(finding.Invalid, field+".dtype", "only an array without steps or bodies has another type than float32")
	case isRandom && (!isPlain || signal.Dtype != pb.DType_FLOAT32):
		v.Add(finding.Invalid, field+".random", "only an array of float32 without steps or bodies can be random")
	case isRandom && signal.Source != pb.Signal_GIVEN:
		v.Add(finding.Invalid, field+".source", "the controller draws a random signal").WithHint("remove the source")
	}
}

// typedInput refuses what would make floats of an input's integers or conditions.
func (v *validator) typedInput(input *pb.Input) {
	if input.Dtype == pb.DType_FLOAT32 {
		return
	}
	for i, term := range input.Terms {
		isPlain := len(term.Scale)+len(term.Clip) == 0 && term.History == nil && term.Delay == 0 && term.Noise == nil
		if !isPlain || input.Clip != nil {
			v.Add(finding.Invalid, TermField(input, i),
				"a term of an input of %s can have no scale, clip, delay, history or noise", DTypeName(input.Dtype))
		}
	}
}
