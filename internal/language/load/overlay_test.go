package load_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/language/spec"
	"github.com/lockstep/lockstep/internal/testkit"
)

// leg is a whole contract with the joints hip, knee and toe.
const leg = `
	name: "leg"
	robot: {
		name: "leg", base: "floating", root: "pelvis", quaternion: "wxyz", motors: ["hip", "knee", "toe"]
		joints: {hip: {limits: [-1, 1], effort: 50}, knee: {limits: [0, 2], effort: 60}, toe: {limits: [-1, 1], effort: 9}}
	}
	joints: ["hip", "knee", "toe"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: 0, kp: 100, kd: 2}
	inputs: obs: terms: [{name: "q", formula: "joint_pos"}]
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}`

// withoutToe is an overlay that takes a joint from the robot.
const withoutToe = `robot: {joints: toe: null, motors: ["hip", "knee"]}, joints: ["hip", "knee"], `

// chain writes 0.cue, which is leg, and a file for each overlay that extends the one before. It returns the last.
func chain(t *testing.T, overlays ...string) string {
	t.Helper()
	path := testkit.WriteFile(t, "0.cue", "contract: {"+leg+"\n}")
	for i, overlay := range overlays {
		path = filepath.Join(filepath.Dir(path), fmt.Sprintf("%d.cue", i+1))
		text := fmt.Sprintf("extends: \"%d.cue\"\ncontract: {%s}", i, overlay)
		testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return path
}

// oneFinding checks that an error is one finding with some text, in the file of some name.
func oneFinding(t *testing.T, err error, file, want string) {
	t.Helper()
	findings, _ := errors.AsType[finding.List](err)
	if len(findings) != 1 || filepath.Base(findings[0].File) != file || !strings.Contains(findings[0].String(), want) {
		t.Errorf("want one finding in %s with %q, got: %v", file, want, err)
	}
}

const (
	damped     = `deployment: stop: {mode: "damp", kd: 3}, `
	usesC      = `inputs: obs: terms: [{name: "q", formula: "joint_pos * c"}], `
	drivesHip  = `action: joints: ["hip"], `
	isTarget   = `action: {semantics: "target", offset: null, scale: null}, `
	normalized = `normalization: applied_by: "model", `
	wheel      = `actuators: kp: {toe: 0, otherwise: 100}, `
)

// In each case of merges, whole says of every joint by itself what the chain of overlays says.
var merges = map[string]struct {
	common   string
	overlays []string
	whole    string
}{
	"signs and zeros": {"",
		[]string{"deployment: {sign: knee: -1, zero: knee: 0.4}", "deployment: {sign: hip: -1, zero: hip: 0.02}"},
		"deployment: {sign: {hip: -1, knee: -1, toe: 1}, zero: {hip: 0.02, knee: 0.4, toe: 0}}"},
	"a chain over one number": {"",
		[]string{"actuators: kp: hip: 1", `actuators: kp: "k.*": 2`, "actuators: kp: hip: 3"},
		"actuators: kp: {hip: 3, knee: 2, toe: 100}"},
	"a pattern before the base's name": {"",
		[]string{"actuators: kd: {hip: 1, knee: 3}", `actuators: kd: "hip|toe": 4`},
		"actuators: kd: {hip: 4, knee: 3, toe: 4}"},
	"otherwise before the base's name": {"",
		[]string{"actuators: q0: knee: 1", "actuators: q0: {hip: 0.5, otherwise: 0.1}"},
		"actuators: q0: {hip: 0.5, knee: 0.1, toe: 0.1}"},
	"one number over a map": {"", []string{"deployment: zero: knee: 1", "deployment: zero: 0.5"}, "deployment: zero: 0.5"},
	"an empty map":          {"", []string{"deployment: sign: knee: -1", "deployment: sign: {}"}, "deployment: sign: knee: -1"},
	"null on an entry": {"",
		[]string{"deployment: sign: {hip: -1, knee: -1}", "deployment: sign: knee: null"}, "deployment: sign: hip: -1"},
	"null uncovers otherwise": {"",
		[]string{"actuators: kp: {hip: 1, otherwise: 2}", "actuators: kp: hip: 3", "actuators: kp: hip: null"},
		"actuators: kp: 2"},
	"null on one number": {"",
		[]string{"deployment: kd: 5", "deployment: kd: knee: null"}, "deployment: kd: {hip: 5, toe: 5}"},
	"null on otherwise": {"",
		[]string{"deployment: kd: {hip: 4, otherwise: 5}", "deployment: kd: otherwise: null"}, "deployment: kd: hip: 4"},
	"null on all of the base": {"",
		[]string{"deployment: kp: {knee: 4, toe: 5}", `deployment: kp: {hip: 3, ".*": null}`}, "deployment: kp: hip: 3"},
	"a value after a null": {"",
		[]string{"deployment: kd: 5", "deployment: kd: knee: null", "deployment: kd: knee: 6"},
		"deployment: kd: {knee: 6, otherwise: 5}"},
	"the default mode": {wheel,
		[]string{`actuators: mode: toe: "velocity"`}, `actuators: mode: {toe: "velocity", otherwise: "position"}`},
	"the robot's efforts": {"", []string{"actuators: effort: knee: 7"}, "actuators: effort: {hip: 50, knee: 7, toe: 9}"},
	"scale": {"",
		[]string{`action: scale: toe: "effort / kp"`}, `action: scale: {toe: "effort / kp", otherwise: 0.25}`},
	"scale in the network": {isTarget,
		[]string{"action: scale_in_network: 2", "action: scale_in_network: hip: 3"},
		"action: scale_in_network: {hip: 3, otherwise: 2}"},
	"others": {drivesHip,
		[]string{`action: others: "q0"`, "action: others: toe: 0.5"}, `action: others: {knee: "q0", toe: 0.5}`},
	"constants": {usesC, []string{"constants: c: 2", "constants: c: toe: 3"}, "constants: c: {toe: 3, otherwise: 2}"},
	"statistics in a list": {normalized,
		[]string{"normalization: state: {mean: [1, 2, 3], std: [4, 5, 6]}", "normalization: state: std: knee: 7"},
		"normalization: state: {mean: [1, 2, 3], std: [4, 7, 6]}"},
	"reset noise": {"",
		[]string{"training: reset_noise: joint_pos: 0.1", "training: reset_noise: joint_pos: toe: 0"},
		"training: reset_noise: joint_pos: {toe: 0, otherwise: 0.1}"},
	"the stop and the margins": {damped,
		[]string{
			`deployment: {stop: {mode: toe: "hold", kd: hip: 4}, guards: margin: hip: 0.1}`,
			`deployment: guards: margin: toe: "none"`,
		},
		`deployment: stop: {mode: {toe: "hold", otherwise: "damp"}, kd: {hip: 4, otherwise: 3}}
			deployment: guards: margin: {hip: 0.1, knee: 2, toe: "none"}`},
	"a joint that the robot has lost": {"",
		[]string{"deployment: sign: {knee: -1, toe: -1}", withoutToe + "deployment: sign: hip: -1"},
		withoutToe + "deployment: sign: -1"},
	"a joint that the action has lost": {"",
		[]string{"action: scale: {hip: 1, knee: 2, toe: 3}", `action: {joints: ["hip", "knee"], others: 0, scale: hip: 4}`},
		`action: {joints: ["hip", "knee"], others: 0, scale: {hip: 4, knee: 2}}`},
	"a hole that is answered": {"",
		[]string{`actuators: kp: {hip: {TODO: "?"}, otherwise: 5}`, `actuators: kp: "h.*": 6`},
		"actuators: kp: {hip: 6, otherwise: 5}"},
	"a wrong base that no joint reaches": {"",
		[]string{`actuators: kp: {"(": -1, hipp: 2}`, "actuators: kp: otherwise: 6"}, "actuators: kp: 6"},

	// In these, to leave a joint out is a statement of the policy.
	"clip is replaced": {"", []string{"action: clip: 5", "action: clip: hip: 1"}, "action: clip: hip: 1"},
	"target_clip is replaced": {"",
		[]string{`action: target_clip: knee: "limits"`, "action: target_clip: hip: 1"}, "action: target_clip: hip: 1"},
	"a command is replaced": {"",
		[]string{"action: command: {torque: knee: 1, kd: 4}", "action: command: torque: hip: 2"},
		"action: command: {torque: hip: 2, kd: 4}"},
}

func TestPerJointMapsMerge(t *testing.T) {
	for name, c := range merges {
		t.Run(name, func(t *testing.T) {
			got := testkit.Load(t, chain(t, append([]string{c.common}, c.overlays...)...)).Contract
			want := testkit.Load(t, chain(t, c.common, c.whole)).Contract
			if !proto.Equal(got, want) {
				t.Errorf("got\n%v\nwant\n%v", got, want)
			}
		})
	}
}

func TestAMistakeIsReportedInTheFileThatHasIt(t *testing.T) {
	for _, c := range []struct{ base, overlay, file, want string }{
		{"deployment: sign: kne: -1", "deployment: sign: hip: -1", "1.cue", `no joint "kne"`},
		{"deployment: sign: knee: -1", "deployment: sign: hipp: -1", "2.cue", `no joint "hipp"`},
		{"deployment: sign: knee: -1", "deployment: sign: kne: null", "2.cue", `no joint "kne"`},
		{"deployment: sign: knee: -1", "deployment: sign: hip: null", "2.cue", "has no effect"},
		{"deployment: sign: knee: 2", "deployment: sign: hip: -1", "1.cue", "deployment.sign.knee: must be 1 or -1"},
		{"deployment: sign: [1, 1, -1]", "deployment: sign: hip: -1", "1.cue", "must be 1 or -1, not a list"},
		{"deployment: zero: knee: 90", "deployment: zero: hip: 0.1", "1.cue", "deployment.zero.knee: 90 is over three turns"},
		{"actuators: q0: 1.5", "actuators: q0: hip: 0", "1.cue", `actuators.q0: 1.5 is outside the limits of "toe"`},
		{`actuators: kp: knee: {TODO: "which?"}`, "actuators: kp: hip: 5", "1.cue", "which? (hole)"},
		{`actuators: kp: {TODO: "which?"}`, "actuators: kp: hip: 5", "2.cue", `leaves out "knee", "toe"`},
		{`actuators: kp: {knee: 1, "k.*": 2}`, "actuators: kp: hip: 5", "1.cue", "matched by both"},
		{"actuators: kp: 5", "actuators: kp: hip: null", "2.cue", `leaves out "hip"`},
		{"constants: c: [1, 2, 3]", "constants: c: hip: 1", "2.cue", `leaves out "knee", "toe"`},
		{"deployment: sign: toe: -1", withoutToe, "1.cue", `no joint "toe"`},
		{"action: clip: 5", "action: clip: hip: null", "2.cue", "not null"},

		{"actuators: kp: knee: -1", "actuators: kp: hip: 5", "1.cue", "at least 0"},
		{"", "actuators: kd: -1", "2.cue", "at least 0"},
		{"", "deployment: kp: hip: -1", "2.cue", "at least 0"},
		{"deployment: kd: -1", "deployment: kd: hip: 1", "1.cue", "at least 0"},
		{damped, "deployment: stop: kd: hip: -1", "2.cue", "above 0"},
	} {
		_, err := load.Contract(chain(t, c.base, c.overlay), "")
		oneFinding(t, err, c.file, c.want)
	}
}

func TestEachValueKeepsTheFileThatGaveIt(t *testing.T) {
	sources := testkit.Load(t, chain(t, "actuators: kp: knee: 1", "actuators: kp: toe: 2")).Sources
	for joint, want := range map[string]string{"hip": "0.cue actuators.kp", "knee": "1.cue actuators.kp.knee", "toe": "2.cue actuators.kp.toe"} {
		source := sources.Find(finding.Item("actuators.kp", joint))
		if got := filepath.Base(source.File) + " " + source.Field; got != want {
			t.Errorf("the Kp of %s is from %s, want %s", joint, got, want)
		}
	}
}

// A map of the policy that may leave joints out must be replaced whole, or stored overlays change their fingerprints.
func TestEachPerJointMapOfTheSchemaIsAccountedFor(t *testing.T) {
	var merged, replaced []string
	var visit func(options spec.Options, path string)
	visit = func(options spec.Options, path string) {
		if options.PerJoint() != nil {
			merged = append(merged, path)
			return
		}
		// Lists are replaced whole, with all that is in them.
		if section := options[0]; section.Kind == cuetree.Struct && section.Element != nil {
			visit(section.Element, path+".*")
		}
		for _, field := range options[0].Fields {
			if options[0].ReplacesWhole(field.Name) {
				replaced = append(replaced, path+"."+field.Name)
			} else {
				visit(field.Options, path+"."+field.Name)
			}
		}
	}
	visit(spec.Definition("#Contract"), "")
	merged = slices.DeleteFunc(merged, func(path string) bool {
		return strings.HasPrefix(path, ".deployment.") || strings.HasPrefix(path, ".training.") || strings.HasPrefix(path, ".robot.bus.")
	})
	// Each set of statistics is listed by its mean alone.
	merged = slices.DeleteFunc(merged, regexp.MustCompile(`\.(std|variance|min|max|q01|q99)$`).MatchString)
	coverEveryJoint := `.actuators.q0 .actuators.kp .actuators.kd .actuators.effort .actuators.mode .constants.*
		.inputs.*.normalize.mean .normalization.state.mean .normalization.action.mean .networks.*.inputs.*.normalize.mean
		.action.scale .action.scale_in_network .action.offset .action.initial_target .action.delay_initial
		.action.accel_limit_initial .action.ema_initial .action.others`
	mayLeaveJointsOut := `.action.clip
		.action.formulas.raw .action.formulas.clipped .action.formulas.scaled .action.formulas.target .action.target_clip
		.action.command.position .action.command.velocity .action.command.torque .action.command.kp .action.command.kd`
	if !slices.Equal(merged, strings.Fields(coverEveryJoint)) || !slices.Equal(replaced, strings.Fields(mayLeaveJointsOut)) {
		t.Errorf("the policy's maps that merge are %s, and those that are replaced %s", merged, replaced)
	}
}
