package scaffold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	cueload "cuelang.org/go/cue/load"

	"github.com/lockstep/lockstep/cmd/internal/adopt/scaffold"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
	"github.com/lockstep/lockstep/internal/testkit"
)

// vet stores a file in a folder, and gives what cue vet says of it.
func vet(t *testing.T, dir, name, text string) string {
	testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	instance := cueload.Instances([]string{name}, &cueload.Config{Dir: dir})[0]
	if instance.Err != nil {
		return instance.Err.Error()
	}
	return cueerrors.Details(cuecontext.New().BuildInstance(instance).Validate(cue.Concrete(true)), nil)
}

// lockstep checks contracts itself, but editors and the cue command use the schema that init writes out.
func TestCUEItselfAgreesWithTheCheck(t *testing.T) {
	for _, template := range scaffold.Templates() {
		dir := t.TempDir()
		testkit.Must(t, scaffold.Write(output.Writer{}, dir, template))
		text := testkit.ReadFile(t, filepath.Join(dir, scaffold.ContractFile))
		if said := vet(t, dir, "a.cue", text); said != "" {
			t.Errorf("%s: %s", template, said)
		}
		if said := vet(t, dir, "a.cue", strings.Replace(text, "semantics:", "semantic:", 1)); !strings.Contains(said, "semantic: field not allowed") {
			t.Errorf("%s: %s", template, said)
		}
	}
}

func TestCUEItselfChecksVariantsAndDeploymentFiles(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, scaffold.Write(output.Writer{}, dir, scaffold.Starter))
	const variant = `import ("lockstep.cue/term", "lockstep.cue/variant")
extends: "contract.cue"
contract: variant.#Contract & {
	time: {control_hz: 100, simulators: null}
	actuators: kp: {left_knee: 90, ".*_hip": null, otherwise: 10}
	inputs: obs: terms: {command: null, joint_vel: scale: 0.1, speed: term.#BaseLinVel & {after: "joint_vel"}}
	action: clip: {left_knee: 2, otherwise: "from base"}
	deployment: stop: {mode: "damp", kd: 3}
}`
	const deployment = `import "lockstep.cue/variant"
deployment: variant.#Deployment & {
	motors: ["left_hip", "left_knee", "right_hip", "right_knee"], quaternion: "wxyz"
	stop: kd: left_knee: 5
	guards: tilt_degrees: 30
}`
	for name, text := range map[string]string{"variant.cue": variant, "robot.cue": deployment} {
		if said := vet(t, dir, name, text); said != "" {
			t.Error(said)
		}
	}
	_, err := load.Contract(filepath.Join(dir, "variant.cue"), filepath.Join(dir, "robot.cue"))
	testkit.Must(t, err)
	for text, fields := range map[string][]string{
		variant:    {"time", "control_hz", "actuators", "terms", "scale", "after", "clip", "mode"},
		deployment: {"motors", "stop", "kd", "tilt_degrees"},
	} {
		for _, field := range fields {
			if said := vet(t, dir, "wrong.cue", strings.Replace(text, field+":", field+"x:", 1)); !strings.Contains(said, field+"x: field not allowed") {
				t.Errorf("%s: %s", field, said)
			}
		}
	}
}
