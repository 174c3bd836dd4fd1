package backend_test

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/internal/compiler/lower"
)

// withHead has a neck that the policy does not know, with the IMU on the head, and an empty slot.
const withHead = `deployment: {
	robot: {
		name: "whole", base: "floating", root: "base", quaternion: "wxyz", imu: body: "head"
		joints: neck: {body: "head", axis: [0, 1, 0], limits: [-1, 1], sign: -1}
		bodies: head: {parent: "base", pos: [0, 0, 1]}
		motors: ["c", "-", "neck", "a", "b"]
	}
	held: {position: 0.25, kp: 7, kd: 0.5}
}
`

func TestHardware(t *testing.T) {
	degrees := 180 / math.Pi
	runWithStrongMotors(t, []scenario{
		{name: "a held joint carries the IMU", overlay: withHead + damp + atOnce + terms("joint_pos", "rotate_inverse(root_quat, vec(0, 0, -1))"), onRobot: true, guarded: true, ticks: []tick{
			// The head is pitched by the neck alone, so the base is upright.
			{given: values{"joint_pos": {3, -0.9, 1, 2}, "root_quat": pitched(0.9 * degrees)}, want: values{
				"obs": {1, 2, 3, 0, 0, -1}, "position": {0.3, -0.25, 0.1, 0.2}, "kp": {30, 7, 10, 20}, "kd": {1, 0.5, 1, 1},
			}},
			{given: values{"joint_pos": {0, 3.5, 0, 0}, "root_quat": pitched(0)}, stopped: `at "neck"`, want: values{"kd": {4, 4, 4, 4}}},
		}},
		{name: "a simulator needs none of that", overlay: withHead + terms("rotate_inverse(root_quat, vec(0, 0, -1))"), binding: &lower.Caller{Joints: []string{"a", "b", "c"}}, ticks: []tick{
			{given: values{"root_quat": pitched(90)}, want: values{"obs": {1, 0, 0}}},
		}},
		{name: "degrees and percent", onRobot: true, guarded: true,
			overlay: damp + atOnce + terms("joint_pos", "joint_vel") + `deployment: {scale: {a: "degrees", b: "percent", c: 1000}, sign: b: -1}`, ticks: []tick{
				// b goes from 3 at 0% to -1 at 100%.
				{given: level(values{"joint_pos": {20, 90, 25}, "joint_vel": {500, -180, 50}}), want: values{
					"obs":      {math.Pi / 2, 2, 0.02, -math.Pi, -2, 0.5},
					"position": {300, 0.1 * degrees, 70}, "kp": {0.03, 10 / degrees, 0.8}, "kd": {0.001, 1 / degrees, 0.04},
				}},
				{given: level(values{"joint_pos": {0, 228, 149}})},
				{given: level(values{"joint_pos": {0, 230, 0}}), stopped: `at "a" (value 230)`, want: values{"kd": {0.004, 4 / degrees, 0.16}}},
			}},
	})
	t.Run("the torque limit", func(t *testing.T) {
		runScenarios(t, []scenario{{name: "in degrees", onRobot: true, guarded: true, overlay: damp + atOnce + `deployment: scale: a: "degrees"`, ticks: []tick{
			// 5 N·m at 10 N·m/rad is half a radian.
			{given: level(values{"joint_pos": {0.3, 90, 0.2}}), want: values{"position": {0.3, 90 - 0.5*degrees, 0.2}}},
		}}})
	})
}
