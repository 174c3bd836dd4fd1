package importer_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

// posing loads an imported robot in a contract that observes the pose of some bodies.
func posing(t *testing.T, path string, bodies ...string) *load.Loaded {
	text := filled(imported(t, path, "")) + `
contract: schema.#Contract & {
	name: "poses", robot: #Robot, joints: #FileOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: 0, kp: 1, kd: 1, effort: "unknown"}
	signals: root_pos: source: "estimated"
	action: {output: "actions", semantics: "target"}
}
`
	for _, body := range bodies {
		text += fmt.Sprintf("contract: inputs: %s: terms: [{name: \"pose\", formula: \"vec(body_pos(%[1]s), matrix(body_quat(%[1]s)))\"}]\n", body)
	}
	return testkit.LoadText(t, text)
}

// errorAgainstMuJoCo returns the largest difference in a body's position or rotation matrix, at random poses.
func errorAgainstMuJoCo(t *testing.T, path, scene string, bodies ...string) (largest float64) {
	var poses []map[string][]float64
	script := exec.Command(testkit.Python(t), append([]string{testkit.Path("internal", "backend", "testdata", "body_poses.py"), scene}, bodies...)...)
	testkit.Must(t, json.Unmarshal([]byte(testkit.Output(t, script)), &poses))
	loaded := posing(t, path, bodies...)
	rig := testkit.Start(t, engine.Interpreter, loaded.Controller, lower.Caller{Joints: contract.Names(loaded.Contract.Robot.Joints)})
	for _, pose := range poses {
		got, refusal := rig.Step(ir.Observe, pose)
		for _, body := range bodies {
			if len(got[body]) != len(pose[body]) {
				t.Fatal(body, refusal)
			}
			for i, want := range pose[body] {
				largest = max(largest, math.Abs(got[body][i]-want))
			}
		}
	}
	t.Logf("%s: largest error %.2g", path, largest)
	return largest
}

func TestAnAwkwardModelMovesAsInMuJoCo(t *testing.T) {
	path := testkit.Path("cmd", "internal", "adopt", "importer", "testdata", "awkward.xml")
	if largest := errorAgainstMuJoCo(t, path, path, "head", "eye", "chin", "arm", "forearm", "hand"); largest > 1e-6 {
		t.Errorf("off by %g", largest)
	}
}

func TestARobotHasItsLimitsAndKeyframes(t *testing.T) {
	testkit.Golden(t, "testdata/want/awkward.cue", string(imported(t, "testdata/awkward.xml", "").Text))
}

func TestAModelWithoutAFreeJointHasAFixedBase(t *testing.T) {
	for name, text := range map[string]string{
		"cart.xml":  `<mujoco><worldbody><body name="cart"><joint name="x" type="slide"/></body></worldbody></mujoco>`,
		"cart.urdf": `<robot><link name="world"/><link name="cart"/><joint name="x" type="continuous"><parent link="world"/><child link="cart"/></joint></robot>`,
	} {
		result := imported(t, testkit.WriteFile(t, name, text), "")
		if got := string(result.Text); result.Holes != nil || !strings.Contains(got, `base: "fixed"`) || !strings.Contains(got, `cart: {parent: "world_base"`) {
			t.Error(got)
		}
	}
}

func TestTheG1sAnchorIsWhereMuJoCoPutsIt(t *testing.T) {
	scene := testkit.Shared(t, "peers", "robots", "g1_29dof_scene.xml")
	for _, name := range []string{"g1_29dof_rev_1_0.urdf", "g1_29dof_rev_1_0.xml"} {
		if largest := errorAgainstMuJoCo(t, testkit.Shared(t, "peers", "robots", name), scene, "torso_link"); largest > 1e-6 {
			t.Errorf("%s is off by %g", name, largest)
		}
	}
}

func TestTheG1IsTheSameFromURDFAndMJCF(t *testing.T) {
	for _, name := range []string{"g1_29dof_rev_1_0", "g1_12dof"} {
		path := testkit.Shared(t, "peers", "robots", name)
		fromURDF, fromMJCF := posing(t, path+".urdf", "left_knee_link").Contract.Robot, posing(t, path+".xml", "left_knee_link").Contract.Robot
		near := cmp.Options{protocmp.Transform(), cmpopts.EquateApprox(0, 1e-5)}
		if diff := cmp.Diff(fromURDF.Joints, fromMJCF.Joints, near); diff != "" {
			t.Errorf("%s: -URDF +MJCF:\n%s", name, diff)
		}
		links := contract.ByName(fromURDF.Bodies)
		for _, body := range fromMJCF.Bodies {
			if diff := cmp.Diff(links[body.Name], body, near); diff != "" {
				t.Errorf("%s: -URDF +MJCF:\n%s", name, diff)
			}
		}
	}
}
