package contract

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// AlignedAs says what becomes of a signal when the reference is rotated to the robot's heading and shifted to its
// position. A quaternion is rotated as a direction is. The result is unstated where the contract does not tell.
func AlignedAs(c *pb.Contract, signal *pb.Signal) pb.Signal_AlignedAs {
	switch {
	case c.Robot.FixedBase || !mayBeAligned(signal):
		return pb.Signal_UNCHANGED
	case signal.AlignedAs != pb.Signal_ALIGNED_AS_UNSTATED:
		return signal.AlignedAs
	case signal.Type == pb.Signal_QUATERNION:
		return pb.Signal_DIRECTION
	case signal.Type == pb.Signal_ARRAY && signal.Unit == "" && Size(signal.Shape) < 3:
		return pb.Signal_UNCHANGED // a phase, or contacts
	case signal.Type == pb.Signal_ARRAY:
		return pb.Signal_ALIGNED_AS_UNSTATED
	case signal.Name == RefAnchorPos:
		return pb.Signal_POSITION
	case isAnchorVelocity(signal) || strings.Contains(signal.Unit, "/s") || strings.HasPrefix(signal.Unit, "N"):
		return pb.Signal_DIRECTION
	}
	// A length may be a position, or the difference of two.
	return pb.Signal_ALIGNED_AS_UNSTATED
}

// mayBeAligned is false for a signal that cannot be in the reference's world.
func mayBeAligned(signal *pb.Signal) bool {
	inBody := signal.Type == pb.Signal_VECTOR && signal.Frame != World
	isSpatial := signal.Type != pb.Signal_PER_JOINT && signal.Dtype == pb.DType_FLOAT32 && !inBody
	return strings.HasPrefix(signal.Name, RefPrefix) && isSpatial && !signal.PerBody
}

// IsAligned reports whether an alignment is known to change a signal.
func IsAligned(c *pb.Contract, signal *pb.Signal) bool {
	how := AlignedAs(c, signal)
	return how == pb.Signal_POSITION || how == pb.Signal_DIRECTION
}

// AlignmentQuestion asks how a signal is aligned, or is nil if the contract tells.
func AlignmentQuestion(c *pb.Contract, signal *pb.Signal) *finding.Finding {
	if AlignedAs(c, signal) != pb.Signal_ALIGNED_AS_UNSTATED {
		return nil
	}
	hint := `write "position" to rotate and shift it, "direction" to rotate it only, or "unchanged"`
	if !holdsVectors(signal) {
		hint = `write "unchanged" or, if it depends on the heading, declare it as a vector or a quaternion`
	}
	return finding.New(finding.Anchor, finding.Path("signals", signal.Name)+".aligned_as",
		"not stated: what becomes of %s when the reference is turned to the robot's heading?", signal.Name).
		WithHint(hint)
}

func holdsVectors(signal *pb.Signal) bool {
	return signal.Type == pb.Signal_VECTOR || signal.Type == pb.Signal_ARRAY && Size(signal.Shape)%3 == 0
}

// ModelSource gives the formula of a signal that the model supplies, or nil.
func ModelSource(c *pb.Contract, signal string) *pb.NamedFormula {
	if name, isReference := strings.CutPrefix(signal, RefPrefix); isReference {
		return ByName(c.Reference.GetSignals())[name]
	}
	return nil
}

// followsModel reports whether a signal shares the world of an aligned reference in the model. One that the caller
// supplies does so only if the model has a heading.
func followsModel(c *pb.Contract, signal *pb.Signal) bool {
	sharesWorld := ModelSource(c, signal.Name) != nil || ModelSource(c, RefAnchorQuat) != nil
	return c.Reference.GetAlign() == pb.Reference_HEADING && sharesWorld
}

// lackingInModel names a part of the anchor's pose that aligning a signal needs and the model does not give, or is "".
func lackingInModel(c *pb.Contract, signal *pb.Signal) string {
	needed := []string{RefAnchorQuat}
	if AlignedAs(c, signal) == pb.Signal_POSITION {
		needed = append(needed, RefAnchorPos)
	}
	at := slices.IndexFunc(needed, func(name string) bool { return ModelSource(c, name) == nil })
	if at < 0 {
		return ""
	}
	return strings.TrimPrefix(needed[at], RefPrefix)
}

// IsAlignedWithModel reports whether the alignment of a reference in the model changes a signal.
func IsAlignedWithModel(c *pb.Contract, signal *pb.Signal) bool {
	return followsModel(c, signal) && IsAligned(c, signal) && lackingInModel(c, signal) == ""
}

// ModelAlignmentGaps reports the signals that the alignment of a reference in the model passes over, because the
// contract does not say enough. It takes a contract that holds only the signals which are used.
func ModelAlignmentGaps(c *pb.Contract) (findings finding.List) {
	for _, signal := range c.Signals {
		question := AlignmentQuestion(c, signal)
		switch {
		case !followsModel(c, signal):
		case question != nil:
			findings = append(findings, question)
		case IsAligned(c, signal) && !IsAlignedWithModel(c, signal):
			findings.Add(finding.Anchor, "reference.from_model",
				"the alignment of %s needs %s too", signal.Name, lackingInModel(c, signal)).
				WithHint(`add it or, to leave the signal as it is, give that aligned_as: "unchanged"`)
		}
	}
	return findings
}
