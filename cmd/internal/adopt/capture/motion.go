package capture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/draft"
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

// motionInModel gives a contract that extends the captured one, and takes the reference from the exported model. It is nil if there can be none.
func (r *Recording) motionInModel() ([]byte, error) {
	if !r.followsMotion() || !slices.Equal(r.driven(), r.jointNames()) {
		return nil, nil
	}
	var outputs, signals draft.Struct
	bodies, align := len(r.Motion.Bodies), "none"
	if r.has("motion_command") {
		outputs = draft.Of("joint_pos", draft.Of("per_joint", true)).With("joint_vel", draft.Of("per_joint", true))
		signals = draft.Of("joint_pos", "outputs.joint_pos").With("joint_vel", "outputs.joint_vel")
	}
	if r.has("anchor_rotation", "anchor_position") {
		outputs, align = outputs.With("body_quat_w", draft.Of("shape", []int{1, bodies, 4})), "heading"
		signals = signals.With("anchor_quat", "quat_from("+r.anchorRow("body_quat_w", 4)+", wxyz)")
	}
	if r.has("anchor_position") {
		outputs = outputs.With("body_pos_w", draft.Of("shape", []int{1, bodies, 3}))
		signals = signals.With("anchor_pos", r.anchorRow("body_pos_w", 3))
	}
	nextFrame := draft.Of("terms", []any{draft.Of("name", "frame").With("formula", "tick + 1")})
	return draft.Of("extends", contractFile).Explained("contract", draft.Of("inputs", draft.Of(frameInput, nextFrame)).With("outputs", outputs).
		With("reference", draft.Of("from_model", signals).With("priming", draft.Of(frameInput, 0)).With("align", align)),
		"The same policy, which plays the motion inside the exported model from its first frame, in place of a clip.").Sealed(command)
}

// otherAnchorRows finds a reference that is taken from another body's row. No replay can, as the environment gives the reference itself.
func (r *Recording) otherAnchorRows(c *pb.Contract) (findings finding.List) {
	for _, signal := range c.Reference.GetSignals() {
		for output, width := range map[string]int{"body_quat_w": 4, "body_pos_w": 3} {
			if r.Motion != nil && strings.Contains(signal.Formula, "outputs."+output+"[") && !strings.Contains(signal.Formula, r.anchorRow(output, width)) {
				findings.Add(finding.Anchor, finding.Path("reference.from_model", signal.Name), "in the environment's list of bodies, the anchor %s is %s", r.Motion.Anchor, r.anchorRow(output, width))
			}
		}
	}
	return findings
}
