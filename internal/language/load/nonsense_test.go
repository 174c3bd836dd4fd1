package load_test

import (
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

// appendTo adds top-level text to a file beside another.
func appendTo(t *testing.T, beside, name, text string) {
	t.Helper()
	path := filepath.Join(filepath.Dir(beside), name)
	testkit.Must(t, os.WriteFile(path, []byte(testkit.ReadFile(t, path)+"\n"+text), 0o600))
}

func TestFieldsThatWouldBeIgnored(t *testing.T) {
	for text, want := range map[string]string{
		"guards: tilt_degrees: 20":                `"contract.deployment.guards"`,
		"guards: {tilt: 20, margin: guards.tilt}": `"contract.deployment.guards"`,
		"gaurds: tilt_degrees: 20":                `"contract.deployment.guards"`,
		`stop: mode: "hold"`:                      `"contract.deployment.stop"`,
		"signs: knee: -1":                         `"contract.deployment.sign"`,
		"deploy: sign: knee: -1":                  `"contract.deployment"`,
		"publish_hz: 500":                         `"contract.time.publish_hz"`,
		"rewards: alive: weight: 1":               `"contract.training.rewards"`,
		"history: frames: 3":                      `"contract.inputs.NAME.history"`,
		"actions: clip: 1":                        `"contract.action"`,
		"action: clip: 1":                         "move it inside",
		"contrat: action: clip: 1":                `did you mean "contract"?`,
		"Contract: time: control_hz: 100":         `did you mean "contract"?`,
		"contracts: {}":                           `did you mean "contract"?`,
		`extend: "other.cue"`:                     `did you mean "extends"?`,
	} {
		for _, file := range []string{"0.cue", "1.cue"} {
			path := chain(t, "")
			appendTo(t, path, file, text)
			_, err := load.Contract(path, "")
			oneFinding(t, err, file, want)
		}
	}
	for text, want := range map[string]string{
		"sign: knee: -1":                  "move it inside",
		"tilt_degrees: 20":                `"deployment.guards.tilt_degrees"`,
		"deploymnet: sign: knee: -1":      `did you mean "deployment"?`,
		"time: publish_hz: 500":           "nothing but the deployment",
		"contract: time: publish_hz: 500": "nothing but the deployment",
	} {
		file := deploymentFile(t, "")
		appendTo(t, file, "robot.cue", text)
		_, err := load.Contract(chain(t), file)
		oneFinding(t, err, "robot.cue", want)
	}
	_, err := load.Contract(testkit.WriteFile(t, "slip.cue", "contrat: {"+leg+"\n}"), "")
	oneFinding(t, err, "slip.cue", `is "contrat" misspelt?`)
}

func TestHelpersAreAllowed(t *testing.T) {
	path := chain(t, "actuators: {kp: stiff, kd: D.kd}, action: clip: limit, deployment: zero: zeros")
	appendTo(t, path, "1.cue", `
		kp: 70, stiff: kp, clip: 5, limit: clip, D=guards: kd: 3, zeros: knee: 0.1, _stop: mode: "hold"
		notes: "from run 42", base: "run 41", mode: "fast", contact: {name: "Kim", email: "kim@example.org"}
		gains: {hip: 1}, extent: 3, meta: {name: "x", description: "y"}`)
	file := deploymentFile(t, "zero: zeros")
	appendTo(t, file, "robot.cue", `zeros: knee: 0.2, name: "robot 7", robot: "serial 1234", method: "jig"`)
	_, err := load.Contract(path, file)
	testkit.Must(t, err)
}

func TestWhatNobodyCanHaveMeant(t *testing.T) {
	for overlay, want := range map[string]string{
		"action: target_clip: [5, 6]":               `5..6 is wholly outside the limits of "hip"`,
		"action: target_clip: knee: [-2, -0.1]":     `action.target_clip.knee: -2..-0.1 is wholly outside the limits of "knee"`,
		"action: scale: 0":                          "0 on every joint",
		"action: scale: {hip: 0, otherwise: 0.0}":   "0 on every joint",
		`action: scale: "0 * effort"`:               "0 on every joint",
		`action: scale: "1e-30 * 1e-30"`:            "0 on every joint",
		isTarget + "action: scale_in_network: 0":    "action.scale_in_network: the scale is 0",
		`values: x: "nonsense + 1"`:                 `values.x: nothing is named "nonsense"`,
		`values: x: "previous_action + sine(time)"`: `there is no function "sine"`,
		`values: {x: "y", y: "joint_poss"}`:         `values.y: nothing is named "joint_poss"`,
		`values: x: "joint_pos.elbow"`:              `joint_pos has no element "elbow"`,
		`values: x: "(joint_pos - q0).elbow"`:       `has no element "elbow"`,
		`values: x: "command.hip"`:                  `command has no element "hip"`,
		`values: x: "ref.nothing"`:                  `nothing is named "ref.nothing"`,
		`values: x: "outputs.gains"`:                `nothing is named "outputs.gains"`,
		`values: x: "body_pos(head)"`:               `no body "head"`,
		`values: x: "command[far:]"`:                `nothing is named "far"`,

		`state: s: {initial: 0, update: "s + dtt", when: "after_read"}`: `state.s.update: nothing is named "dtt"`,
		`state: s: {initial: "zero", update: "s", when: "after_read"}`:  `state.s.initial: nothing is named "zero"`,
		`action: command: torque: {".*": 0, otherwise: "nonsense"}`:     `nothing is named "nonsense"`,
		`action: scale: {".*": 1, otherwise: "1 +"}`:                    "is not a formula",
	} {
		_, err := load.Contract(chain(t, overlay), "")
		oneFinding(t, err, "1.cue", want)
	}
}

func TestWhatOnlyLooksLikeNonsense(t *testing.T) {
	for _, overlay := range []string{
		"action: target_clip: [0.9, 6]",
		"action: scale: {hip: 0, knee: 0}",
		`action: {scale: 0, command: torque: "v"}, values: v: "10 * action.raw"`,
		wheel + `actuators: mode: toe: "velocity", action: target_clip: toe: [5, 6]`,
		`robot: joints: hip: limits: "unknown", action: target_clip: hip: [5, 6]`,
		`values: {a: "b.knee + previous_action + ref.joint_pos.hip + action.raw + outputs.actions", b: "fresh.joint_vel"}`,
		`values: a: "vec(rot6d(root_quat, xy_rows), quat_as(body_quat(root), wxyz), rpy(root_quat).yaw, command.vx)"`,
		`values: a: "matrix(root_quat).M22 + root_pos.z + body_pos_w.pelvis.z + joint_pos[\"hip\"]"`,
	} {
		if _, err := load.Contract(chain(t, overlay), ""); err != nil {
			t.Errorf("%s: %v", overlay, err)
		}
	}
}

func TestADeploymentFileMayNotMakeAGainNegative(t *testing.T) {
	_, err := load.Contract(chain(t, `action: command: kp: "kp - 50"`), deploymentFile(t, "kp: knee: 40"))
	oneFinding(t, err, "1.cue", `the kp of "knee" is -10`)
}

func TestAModelThatWasStampedWithNonsenseStillOpens(t *testing.T) {
	loaded := testkit.Load(t, chain(t, "action: target_clip: 1"))
	for _, joint := range loaded.Contract.Action.Joints {
		joint.Scale, joint.TargetClip.Min, joint.TargetClip.Max = new(0.0), new(5.0), new(6.0)
	}
	model := testkit.Load(t, testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Elu", 2), nil)))
	if !proto.Equal(model.Contract, loaded.Contract) {
		t.Error("the model does not open whole")
	}
	if findings := model.Senseless(); len(findings) != 4 {
		t.Errorf("want three clips and the scale, got: %v", findings)
	}
}
