package capture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// frameInput is the input with which the exporters of mjlab and BeyondMimic pick a frame of the motion in the model.
const frameInput = "time_step"

func picksFrame(c *pb.Contract, input string) bool {
	return input == frameInput || contract.ByName(c.Reference.GetPriming())[input] != nil
}

// anchorRow is the anchor's part of an output that has a row for each tracked body.
func (r *Recording) anchorRow(output string, width int) string {
	row := slices.Index(r.Motion.Bodies, r.Motion.Anchor)
	return fmt.Sprintf("outputs.%s[%d:%d]", output, width*row, width*(row+1))
}

// hasWXYZ is false for a trainer whose users may have exported their motion in its order or in their clip's.
func (r *Recording) hasWXYZ() bool { return r.Quaternion == "" || r.Quaternion == "wxyz" }

// motionInModel gives a contract that extends the captured one, and takes the reference from the exported model.
// It is nil if there can be none.
func (r *Recording) motionInModel() ([]byte, error) {
	if !r.followsMotion() || !r.hasWXYZ() || !slices.Equal(r.driven(), r.jointNames()) {
		return nil, nil
	}
	firstFrame := &pb.Constant{Name: frameInput, Values: []float64{0}}
	reference := &pb.Reference{Align: pb.Reference_NONE, Priming: []*pb.Constant{firstFrame}}
	nextFrame := &pb.Input{Name: frameInput, Terms: []*pb.Term{{Name: "frame", Formula: "tick + 1"}}}
	part := &pb.Contract{Inputs: []*pb.Input{nextFrame}, Reference: reference}
	take := func(signal, formula string, output *pb.Output) {
		reference.Signals = append(reference.Signals, &pb.NamedFormula{Name: signal, Formula: formula})
		part.Outputs = append(part.Outputs, output)
	}
	perBody := func(name string, width int64) *pb.Output {
		return &pb.Output{Name: name, Shape: []int64{1, int64(len(r.Motion.Bodies)), width}}
	}
	if r.has("motion_command") {
		take("joint_pos", "outputs.joint_pos", &pb.Output{Name: "joint_pos", PerJoint: true})
		take("joint_vel", "outputs.joint_vel", &pb.Output{Name: "joint_vel", PerJoint: true})
	}
	if r.has("anchor_rotation", "anchor_position") {
		reference.Align = pb.Reference_HEADING
		take("anchor_quat", "quat_from("+r.anchorRow("body_quat_w", 4)+", wxyz)", perBody("body_quat_w", 4))
	}
	if r.has("anchor_position") {
		take("anchor_pos", r.anchorRow("body_pos_w", 3), perBody("body_pos_w", 3))
	}
	const comment = "The same policy, which plays the motion inside the exported model from its first frame, " +
		"in place of a clip."
	return new(cuewrite.Writer).Extension(command, contractFile, part, comment)
}

// otherAnchorRows finds a reference that is taken from another body's row.
// No replay can, as the environment gives the reference itself.
func (r *Recording) otherAnchorRows(c *pb.Contract) (findings finding.List) {
	if r.Motion == nil {
		return nil
	}
	for _, signal := range c.Reference.GetSignals() {
		for output, width := range map[string]int{"body_quat_w": 4, "body_pos_w": 3} {
			row := r.anchorRow(output, width)
			if strings.Contains(signal.Formula, "outputs."+output+"[") && !strings.Contains(signal.Formula, row) {
				findings.Add(finding.Anchor, finding.Path("reference.from_model", signal.Name),
					"in the environment's list of bodies, the anchor %s is %s", r.Motion.Anchor, row)
			}
		}
	}
	return findings
}
