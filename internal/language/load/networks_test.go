package load_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestMistakesInSeveralNetworks(t *testing.T) {
	const (
		scan   = `formula: "scan"`
		noise  = `{random: "normal", shape: [1, 2]}`
		cases  = `switches: gait: [{network: "stand", when: "norm(command) < 0.1"}, {network: "walk"}]`
		latent = `formula: "outputs.latent"`
	)
	for _, c := range []struct {
		want  string
		edits []string
	}{
		{"networks.encoder.inputs.heights.terms[0].formula: outputs.latent is not known until encoder has run", []string{scan, latent}},
		{"no network can run first: encoder reads walk, which reads outputs.latent", []string{scan, `formula: "outputs.walk.actions"`}},
		{`nothing is named "outputs.latnet"`, []string{latent, `formula: "outputs.latnet"`}},
		{`nothing is named "outputs.encoder`, []string{latent, `formula: "outputs.encoder.latnet"`}},
		{"networks.encoder: has no effect: nothing reads its outputs", []string{latent, `formula: "1"`}},
		{"name the network too, as in outputs.encoder.latent", []string{"per_joint: true\n\t\t}\n\t}", "per_joint: true, outputs: latent: shape: [1]}}"}},
		{`action.output: several networks have the output "actions"`, []string{cases, ""}},
		{`action.output: no network states the output "action"`, []string{`output: "actions"`, `output: "action"`}},
		{`switches.gait[0].network: there is no network "stnad"`, []string{`network: "stand"`, `network: "stnad"`, `output: "actions"`, `output: "walk/actions"`}},
		{"switches.gait[1].when: no network would run", []string{`{network: "walk"}`, `{network: "walk", when: "true"}`}},
		{"switches.gait[0].when: not stated: when does stand run?", []string{`, when: "norm(command) < 0.1"`, ""}},
		{"switches.gait[0].when: the formula gives 3 conditions", []string{"norm(command) <", "command <"}},
		{"networks.walk.every_ticks: walk takes turns with stand", []string{"walk: {", "walk: {every_ticks: 2"}},
		{"networks.walk.when: the network's switch says when it runs", []string{"walk: {", `walk: {when: "true"`}},
		{"inputs: there are several networks, so whose are these?", []string{cases, cases + `, inputs: x: terms: [{name: "x", formula: "1"}]`}},
		{`networks.Slow: "Slow" cannot name a method`, []string{"encoder: {", "Slow: {"}},
		{"networks.encoder.outputs: not stated: what does the network give?", []string{"outputs: latent: shape: [1, 4]", ""}},
		{"networks.encoder.inputs.noise.shape: not stated", []string{noise, `{random: "normal"}`}},
		{"only an array of float32", []string{noise, `{random: "normal", dtype: "int64", shape: [2]}`}},
		{`there is another signal named "scan"`, []string{"inputs: noise:", "inputs: scan:"}},
		{"noise.dtype: the terms are not sure to give values of int64", []string{noise, `{dtype: "int64", terms: [{name: "x", formula: "command"}]}`}},
		{"noise.dtype: the terms are not sure to give values of int64", []string{noise, `{dtype: "int64", terms: [{name: "x", formula: "16777217"}]}`}},
		{"an input of bool can have no scale", []string{noise, `{dtype: "bool", terms: [{name: "x", formula: "true", scale: 2}]}`}},
	} {
		_, err := load.Contract(testkit.WriteFile(t, "contract.cue", testkit.SeveralNetworks(t, c.edits...)), "")
		testkit.WantError(t, err, c.want)
	}
}

func TestOneNetworkCannotReadItsOwnOutput(t *testing.T) {
	text := testkit.Starter(t, "term.#Command", `{name: "z", formula: "outputs.latent"}`, "inputs: obs:", "outputs: latent: shape: [3], inputs: obs:")
	_, err := load.Contract(testkit.WriteFile(t, "contract.cue", text), "")
	testkit.WantError(t, err, "if another network gives it, state both under networks")
}
