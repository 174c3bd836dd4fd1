package unitree

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/language/draft"
)

// robot is one whose motors' numbers in Unitree's SDK are known.
type robot struct {
	// The ready robot has the tree, the bus and the IMU.
	*draft.Robot
	title string
	// slots is that robot's Motors, or some of them, or some more.
	slots []string
	// isModelInOrder tells that Unitree's MJCF lists the joints as the SDK numbers them.
	isModelInOrder bool
}

// knownRobots follows the low-level examples of unitree_sdk2_python, the actuators of unitree_mujoco's models,
// and unitree_rl_lab's joint_sdk_names. The H2 is left out as its sources disagree on the order of its ankles, its
// waist and its head.
func knownRobots() []robot {
	ready := map[string]*draft.Robot{}
	for _, r := range draft.ReadyRobots() {
		ready[r.Name] = r
	}
	const legJoints = 12
	g1, h12, go2 := ready["g1"], ready["h1_2"], ready["go2"]
	withWheels := func(wheel string) []string {
		return append(slices.Clone(go2.Motors), strings.Fields(strings.ReplaceAll("FR_* FL_* RR_* RL_*", "*", wheel))...)
	}
	return []robot{
		{g1, "G1", g1.Motors, true},
		{g1, "G1 (legs only)", g1.Motors[:legJoints], true},
		{ready["g1_23dof"], "G1 (23 joints)", ready["g1_23dof"].Motors, true},
		{ready["h1"], "H1", ready["h1"].Motors, false},
		{h12, "H1-2", h12.Motors, true},
		{h12, "H1-2 (legs only)", h12.Motors[:legJoints], true},
		{go2, "Go2", go2.Motors, false},
		{go2, "Go2-W", withWheels("foot_joint"), false},
		{go2, "Go2-W", withWheels("wheel_joint"), false},
	}
}

// identify returns the one known robot that a model can be, whatever the order of its file, or else nil.
func identify(model *draft.Robot) *robot {
	if len(model.Joints) == 0 {
		return nil
	}
	fitting := slices.DeleteFunc(knownRobots(), func(r robot) bool { return !r.fits(model) })
	if len(fitting) != 1 {
		return nil
	}
	return &fitting[0]
}

// fits also compares the trees, as several humanoids differ in the order of their hips' joints, and not in their names.
func (r robot) fits(model *draft.Robot) bool {
	if !model.HasExactly(draft.WithoutGaps(r.slots)) {
		return false
	}
	own := r.JointsByName()
	for _, joint := range model.Joints {
		for _, above := range model.Chain(joint.Body) {
			isJoint := func(other draft.Joint) bool { return other.Name == joint.Name }
			if above.Name != joint.Name && slices.ContainsFunc(r.Chain(own[above.Name].Body), isJoint) {
				return false
			}
		}
	}
	return true
}
