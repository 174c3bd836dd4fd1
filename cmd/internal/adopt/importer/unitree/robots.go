package unitree

import (
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// robot is one whose motors Unitree's SDK numbers from 0 without a gap.
type robot struct {
	name   string
	motors []string
	// leg is a humanoid's left leg from the pelvis down. Several humanoids differ in that, and not in their names.
	leg []string
}

// knownRobots follows the low-level examples of unitree_sdk2_python, the actuators of unitree_mujoco's models,
// and unitree_rl_lab's joint_sdk_names. The H1 and the 23-joint G1 skip numbers. The H2 is left out as its
// sources disagree on the order of its ankles, its waist and its head.
func knownRobots() []robot {
	g1Leg := []string{"hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"}
	h12Leg := []string{"hip_yaw", "hip_pitch", "hip_roll", "knee", "ankle_pitch", "ankle_roll"}
	arms := joints(sides,
		"shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")
	g1, h12 := joints(sides, g1Leg...), joints(sides, h12Leg...)
	g1Left, h12Left := g1[:len(g1Leg)], h12[:len(h12Leg)]
	quadruped := joints(corners, "hip", "thigh", "calf")
	return []robot{
		{"G1", slices.Concat(g1, joints([]string{"waist"}, "yaw", "roll", "pitch"), arms), g1Left},
		{"G1 (legs only)", g1, g1Left},
		{"H1-2", slices.Concat(h12, []string{"torso_joint"}, arms), h12Left},
		{"H1-2 (legs only)", h12, h12Left},
		{"Go2", quadruped, nil},
		{"Go2-W", slices.Concat(quadruped, joints(corners, "foot")), nil},
		{"Go2-W", slices.Concat(quadruped, joints(corners, "wheel")), nil},
	}
}

var (
	sides   = []string{"left", "right"}
	corners = []string{"FR", "FL", "RR", "RL"}
)

func joints(limbs []string, parts ...string) (names []string) {
	for _, limb := range limbs {
		for _, part := range parts {
			names = append(names, limb+"_"+part+"_joint")
		}
	}
	return names
}

// identify returns the one known robot that a model can be, whatever the order of its file, or else nil.
func identify(model *draft.Robot) *robot {
	fitting := slices.DeleteFunc(knownRobots(), func(r robot) bool { return !r.fits(model) })
	if len(fitting) != 1 {
		return nil
	}
	return &fitting[0]
}

func (r robot) fits(model *draft.Robot) bool {
	if !model.HasExactly(r.motors) {
		return false
	}
	depths := contract.Positions(r.leg)
	for _, joint := range model.Joints {
		depth, inLeg := depths[joint.Name]
		if !inLeg {
			continue
		}
		for _, above := range model.Chain(joint.Body) {
			if depths[above.Name] > depth {
				return false
			}
		}
	}
	return true
}
