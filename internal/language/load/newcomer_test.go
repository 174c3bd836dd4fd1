package load_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

// newcomer gives a contract with helpers on line 6, and its own fields from line 11 on.
func newcomer(helpers, fields string) string {
	return `import (
	"lockstep.cue/robot/go1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)
` + helpers + `
contract: schema.#Contract & {
	name: "t", robot: go1.#Robot, joints: go1.#MotorOrder, time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: {".*calf.*": -1.5, otherwise: 0}, kp: 20, kd: 1}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}
	` + fields + "\n}\n"
}

func TestLetsAndImportsDoNotGetInTheWay(t *testing.T) {
	const plain = `inputs: obs: terms: [{name: "q", formula: "joint_pos", scale: 2, clip: 1, order: "scale_then_clip"}]`
	want := contract.Fingerprint(testkit.LoadText(t, newcomer("", plain)).Contract)
	for _, text := range []string{
		newcomer("import \"list\"\nlet spare = list.Repeat([1], 2)", plain),
		newcomer("let order = go1.#MotorOrder", strings.Replace(plain, "scale: 2", "scale: 2, joints: order", 1)),
		newcomer("let scale = 1", "let scale = 2\n"+strings.Replace(plain, "scale: 2", "scale: scale", 1)),
		newcomer("groups: legs: 2, normalize: {on: true}", strings.Replace(plain, "scale: 2", "scale: groups.legs", 1)),
	} {
		if got := contract.Fingerprint(testkit.LoadText(t, text).Contract); got != want {
			t.Errorf("this means something else:\n%s", text)
		}
	}
}

func TestANewcomersMistakesGetAdvice(t *testing.T) {
	const one, obs = "_a: [term.#JointPos]", "inputs: obs: terms: "
	for _, c := range []struct{ helpers, fields, want string }{
		{"scale: 2", obs + "[term.#JointVel & {scale: scale}]", ":11:48: inputs.obs.terms[0].scale: here scale means"},
		{"let a: 2", obs + "[]", "a let is written with ="},
		{one, obs + "_a + _a", "lists cannot be added"},
		{one, obs + "[_a, term.#JointVel]", "list.Concat([first"},
		{one, obs + "[..._a, term.#JointVel]", "list.Concat([first"},
		{one, obs + "list.Concat([_a])", `add import "list"`},
		{"_frame: []", obs + "_fram", `did you mean "_frame"?`},
		{"", obs + "[term.#JointPos, {scale: 1 / pi}]", `inputs.obs.terms[1].scale: "pi" is not defined`},
		{one, obs + "[t for t in _a]", "[for x in items {x}]"},
		{"", obs + "[term.#JointVel {scale: 2}]", "write & before the braces"},
		{"", "inputs: obs.1: terms: []", "needs double quotes"},
		{`#Q: {name: "q", formula: "joint_pos"}`, obs + "[#Q & {scale: 2}]", "Start its name with _"},
		{"", `networks: [{name: "walk"}]`, "each goes under its name"},
		{"", "", ":7:1: inputs: not stated: what does the network take?"},
		{`playback: align: "none"`, obs + "[term.#JointPos]", "is outside the contract"},
	} {
		_, err := load.Contract(testkit.WriteFile(t, "new.cue", newcomer(c.helpers, c.fields)), "")
		testkit.WantError(t, err, c.want)
	}
}

func TestOverlaysAndDeploymentsReachSeveralNetworks(t *testing.T) {
	base := testkit.WriteFile(t, "base.cue", newcomer(`_net: {inputs: obs: terms: [term.#JointPos], outputs: actions: per_joint: true}`,
		`networks: {walk: _net, stand: _net}
		switches: gait: [{network: "walk", when: "norm(command) > 0.1"}, {network: "stand"}]`))
	overlay := func(fields string) string {
		return testkit.WriteFile(t, "over.cue", "extends: \""+base+"\"\ncontract: "+fields)
	}
	robot := testkit.WriteFile(t, "robot.cue", `import "lockstep.cue/robot/go1"
		deployment: {motors: go1.#MotorOrder, quaternion: "wxyz", stop: {mode: "damp", kd: 3}}`)
	loaded, err := load.Contract(overlay("networks: stand: inputs: obs: clip: 5"), robot)
	testkit.Must(t, err)
	inputs := contract.ByName(loaded.Contract.Inputs)
	if inputs["stand/obs"].Clip == nil || inputs["walk/obs"].Clip != nil || loaded.Guarded == nil {
		t.Errorf("the overlay or the deployment was lost: %v", loaded.Contract.Inputs)
	}
	_, err = load.Contract(overlay(`networks: stand: inputs: obs: terms: [
		{name: "x", formula: "jointvel"}]`), robot)
	testkit.WantError(t, err, "over.cue:3:15: networks.stand.inputs.obs.terms[0].formula: nothing is named")
}
