package backend_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestTheG1sBodiesAreWhereMuJoCoPutsThem(t *testing.T) {
	bodies := []string{"torso_link", "left_wrist_yaw_link", "right_wrist_yaw_link", "left_ankle_roll_link", "right_ankle_roll_link"}
	scene := testkit.Shared(t, "peers", "robots", "g1_29dof_scene.xml")
	var poses []values
	testkit.Must(t, json.Unmarshal([]byte(testkit.Output(t, exec.Command(testkit.Python(t), append([]string{"testdata/body_poses.py", scene}, bodies...)...))), &poses))

	text := "extends: \"lockstep.cue/contract/playground_g1.cue\"\ncontract: signals: root_pos: source: \"estimated\"\ncontract: inputs: obs: null\n"
	for _, body := range bodies {
		text += fmt.Sprintf("contract: inputs: %s: terms: [{name: \"pose\", formula: \"vec(body_pos(%[1]s), matrix(body_quat(%[1]s)))\"}]\n", body)
	}
	loaded := testkit.LoadText(t, text)
	rig := testkit.Start(t, engine.Interpreter, loaded.Controller, lower.Caller{Joints: contract.MotorOrder(loaded.Contract)})
	for _, pose := range poses {
		got, refusal := rig.Step(ir.Observe, pose)
		for _, body := range bodies {
			if diff := cmp.Diff(pose[body], got[body], cmpopts.EquateApprox(0, 2e-6)); diff != "" {
				t.Fatalf("%s: %s (-MuJoCo +lockstep):\n%s", body, refusal, diff)
			}
		}
	}
}
