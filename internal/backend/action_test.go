package backend_test

import (
	"math"
	"testing"
)

// acting gives joint a each action in turn, and wants the matching position for it. NaN marks a reset.
func acting(actions, positions []float64) []tick {
	var ticks []tick
	reset := false
	for i, action := range actions {
		if math.IsNaN(action) {
			reset = true
			continue
		}
		ticks = append(ticks, tick{reset: reset, given: values{"joint_pos": {1, 0.2, 0.3}, "act": {action}}, want: values{"position": {positions[i], 0.2, 0.3}}})
		reset = false
	}
	return ticks
}

func TestTargets(t *testing.T) {
	reset := math.NaN()
	runScenarios(t, []scenario{
		{name: "nothing is clipped unless stated", ticks: acting([]float64{1000}, []float64{500.1})},
		{name: "the joint's own limits", overlay: `action: target_clip: "limits"`, ticks: acting([]float64{1000, -1000}, []float64{2, -2})},
		{name: "a derived scale", overlay: `action: scale: "0.25 * effort / kp"`, ticks: acting([]float64{8}, []float64{1.1})},
		{name: "from the measured position", overlay: `action: {offset: "measured", measured_at: "observe"}`, ticks: acting([]float64{2, 2}, []float64{2, 2})},
		{
			name: "from the last target", overlay: `action: {offset: "last_target", initial_target: "measured", target_clip: {a: [0, 2.5]}}`,
			ticks: acting([]float64{2, 2, -2, reset, 1}, []float64{2, 2.5, 1.5, 0, 1.5}),
		},
		{name: "EMA", overlay: `action: ema: 0.25`, ticks: acting([]float64{2, 10, reset, 10}, []float64{1.1, 2.1, 0, 5.1})},
		{name: "an acceleration limit", overlay: `action: accel_limit: 0.1`, ticks: acting([]float64{0, 2, 2, 2, reset, 9}, []float64{0.1, 1.1, 2, 2.8, 0, 4.6})},
		{
			name: "the acceleration limit never carries a target past its clip", overlay: `action: {accel_limit: 0.1, target_clip: 1.5}`,
			ticks: acting([]float64{0, 2, 2}, []float64{0.1, 1.1, 1.5}),
		},
		{
			name:    "a final target is never mapped again",
			overlay: `action: {semantics: "target", offset: null, scale: null, scale_in_network: 9}`,
			ticks:   []tick{{given: values{"act": {1, 2, 3}}, want: values{"position": {1, 2, 3}}}},
		},
	})
}

func TestChannels(t *testing.T) {
	runScenarios(t, []scenario{
		{
			name:    "a position joint, a wheel and a torque joint",
			overlay: `actuators: {mode: {a: "position", b: "velocity", c: "torque"}, kp: {a: 10, otherwise: 0}}`,
			ticks: []tick{{
				given: values{"act": {2, 4, 6}},
				want:  values{"position": {1.1, 0, 0}, "velocity": {0, 2, 0}, "torque": {0, 0, 3}, "kp": {10, 0, 0}, "kd": {1, 1, 1}},
			}},
		},
		{
			name: "a subset in its own order, a joint that follows a signal, predicted gains and a named channel",
			overlay: `signals: grip: {type: "array", shape: [1], source: "given"}
				outputs: {act: shape: [1, 4], stiffness: per_joint: true}
				action: {
					joints: ["b", "a"], first_column: 1, others: "0.04 * grip"
					command: kp: {"a|b": "outputs.stiffness"}
					channels: height: "2 * outputs.act[3]"
				}
				inputs: obs: terms: [{name: "last", formula: "previous_action", stage: "raw"}]`,
			ticks: []tick{
				{given: values{"grip": {0.5}, "act": {9, 2, 4, 7}, "stiffness": {50, 60}}, want: values{"position": {2.1, 1.2, 0.02}, "kp": {60, 50, 30}, "height": {14}}},
				{want: values{"obs": {2, 4}}},
			},
		},
		{
			name:    "no joint is driven",
			overlay: `outputs: act: shape: [1, 2], action: {joints: [], others: "q0", channels: pose: "outputs.act"}`,
			ticks:   []tick{{given: values{"act": {4, 5}}, want: values{"position": {0.1, 0.2, 0.3}, "pose": {4, 5}}}},
		},
		{
			name:    "unknown gains have no channel",
			overlay: `actuators: {kp: "unknown", kd: "unknown", effort: "unknown"}`,
			ticks:   []tick{{given: values{"act": {2}}, want: values{"position": {1.1, 0.2, 0.3}, "kp": nil, "kd": nil}}},
		},
		{
			name:    "a torque computed on the host from fresh state",
			overlay: `action: command: {torque: {b: "kp * (target - fresh.joint_pos) - kd * fresh.joint_vel"}, kp: {b: 0}, kd: {b: 0}}`,
			ticks: []tick{
				{given: values{"joint_pos": {0, 1}, "act": {0, 2}}, want: values{"torque": {0, 4, 0}, "kp": {10, 0, 30}}},
				{given: values{"joint_pos": {0, 1}, "act": {0, 2}}, fresh: values{"joint_pos": {0, 1.1}, "joint_vel": {0, 3}}, want: values{"torque": {0, -1, 0}, "position": {0.1, 1.2, 0.3}}},
			},
		},
		{
			name:    "an offset measured at each publish",
			overlay: `action: {offset: "measured", measured_at: "publish"}`,
			ticks:   []tick{{given: values{"joint_pos": {1, 1, 1}, "act": {2}}, fresh: values{"joint_pos": {3, 4, 5}}, want: values{"position": {4, 4, 5}}}},
		},
	})
}

func TestDeployment(t *testing.T) {
	half := math.Sqrt(0.5)
	motors := `robot: joints: a: sign: -1
		deployment: {zero: {a: 1}, kd: {b: 7}, quaternion: "xyzw"}
		action: command: torque: 2
		` + terms("joint_pos", "joint_vel", "yaw(root_quat)")
	// The IMU is on the waist, upside down. The base is level and turns at 1 rad/s; the waist is a quarter turn on, and turns at 2.
	mounts := `signals: force: {type: "vector", frame: "arm", source: "measured"}
		deployment: mounts: {imu: {body: "waist", quat_wxyz: [0, 1, 0, 0]}, force: {body: "arm", rpy: [0, 0, 1.5707963267948966]}}
		` + terms("rotate_inverse(root_quat, down)", "yaw(root_quat)", "root_ang_vel", "force")
	runScenarios(t, []scenario{
		{
			name: "on the robot, the motors' order, signs, zeros and gains apply", overlay: motors, onRobot: true,
			ticks: []tick{{
				given: values{"joint_pos": {3, 0.75, 2}, "joint_vel": {6, 4, 5}, "root_quat": {0, 0, half, half}, "act": {2}},
				want:  values{"obs": {0.25, 2, 3, -4, 5, 6, math.Pi / 2}, "position": {0.3, -0.1, 0.2}, "torque": {2, -2, 2}, "kp": {30, 10, 20}, "kd": {1, 1, 7}},
			}},
		},
		{
			name: "in a simulator they do not", overlay: motors,
			ticks: []tick{{
				given: values{"joint_pos": {0.75, 2, 3}, "joint_vel": {4, 5, 6}, "root_quat": {1, 0, 0, 0}, "act": {2}},
				want:  values{"obs": {0.75, 2, 3, 4, 5, 6, 0}, "position": {1.1, 0.2, 0.3}, "torque": {2, 2, 2}, "kd": {1, 1, 1}},
			}},
		},
		{
			name: "on the robot, mounts are taken out", overlay: mounts, onRobot: true,
			ticks: []tick{{
				given: values{"joint_pos": {0, math.Pi / 2}, "joint_vel": {0, 2}, "root_quat": {0, half, half, 0}, "root_ang_vel": {0.5, 0, -3}, "force": {1, 0, 0}},
				want:  values{"obs": {0, 0, -1, 0, 0, 0.5, 1, 0, 1, 0}},
			}},
		},
		{
			name: "in a simulator mounts are not", overlay: mounts,
			ticks: []tick{{
				given: values{"joint_pos": {1}, "joint_vel": {2}, "root_quat": {1, 0, 0, 0}, "root_ang_vel": {0.5, 0, -3}, "force": {1, 0, 0}},
				want:  values{"obs": {0, 0, -1, 0, 0.5, 0, -3, 1, 0, 0}},
			}},
		},
	})
}
