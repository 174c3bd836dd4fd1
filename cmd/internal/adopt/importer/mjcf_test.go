package importer_test

import (
	"encoding/json"
	"flag"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/language/draft"
	"github.com/lockstep/lockstep/internal/testkit"
)

var randomModels = flag.Int("models", 60, "how many random models to hold to MuJoCo")

func readMJCF(t *testing.T, text string) *draft.Robot {
	t.Helper()
	robot, err := importer.ReadRobot(testkit.WriteFile(t, "robot.xml", "<mujoco>"+text+"</mujoco>"))
	testkit.Must(t, err)
	return robot
}

func TestEachWayOfWritingAMotorGivesItsTorqueLimit(t *testing.T) {
	const body = `<worldbody><body><joint name="j" class="capped"/><body><joint name="k"/></body></body></worldbody>
		<tendon><fixed name="t"><joint joint="j" coef="-0.5"/></fixed></tendon>
		<default>
			<default class="capped"><joint actuatorfrcrange="-100 100"/></default>
			<default class="servo"><position kp="9" ctrlrange="-1 1"/></default>
			<default class="strong"><general gainprm="7" ctrlrange="-1 1"/></default>
		</default>`
	for actuators, want := range map[string]float64{
		``: 100,
		`<motor joint="j" ctrlrange="-2 2" gear="-10"/>`:                                20,
		`<motor jointinparent="j" ctrlrange="-3 2"/>`:                                   2,
		`<motor joint="j" ctrlrange="0 8"/>`:                                            8,
		`<motor joint="j" ctrlrange="-2 2" ctrllimited="false"/>`:                       100,
		`<motor joint="j" ctrlrange="-200 200"/>`:                                       100,
		`<motor joint="j" forcerange="-inf inf" ctrlrange="-6 6"/>`:                     6,
		`<motor joint="j" class="servo"/>`:                                              1,
		`<motor joint="j" class="strong"/>`:                                             1,
		`<general joint="j" class="strong" gear="2"/>`:                                  14,
		`<general joint="j" class="servo"/>`:                                            100,
		`<general joint="j" ctrlrange="-1 1" dyntype="integrator"/>`:                    100,
		`<general joint="j" ctrlrange="-1 1" dyntype="integrator" actrange="-4 4"/>`:    4,
		`<position joint="j" ctrlrange="-1 1" forcerange="-7 7" gear="3"/>`:             21,
		`<velocity joint="j" ctrlrange="-1 1"/>`:                                        100,
		`<muscle joint="j" forcerange="-30 0"/>`:                                        30,
		`<motor joint="j" ctrlrange="-2 2"/><damper joint="j" kv="1" ctrlrange="0 1"/>`: 100,
		`<motor joint="j" ctrlrange="-2 2"/><position joint="j" forcerange="-3 3"/>`:    5,
		`<position tendon="t" forcerange="-5 5" gear="4"/>`:                             10,
	} {
		joints := readMJCF(t, body+"<actuator>"+actuators+"</actuator>").Joints
		if joints[0].Effort != want || joints[1].Effort != 0 {
			t.Errorf("%s gives %g and %g, want %g and none", actuators, joints[0].Effort, joints[1].Effort, want)
		}
	}
}

// wantMuJoCosTorques holds each joint's limit to the extremes that testdata/torques.py gets out of MuJoCo.
func wantMuJoCosTorques(t *testing.T, args ...string) {
	const unlimited = 1e5
	var models map[string]map[string][2]float64
	script := exec.Command(testkit.Python(t), append([]string{"testdata/torques.py"}, args...)...)
	testkit.Must(t, json.Unmarshal([]byte(testkit.Output(t, script)), &models))
	joints, limited := 0, 0
	for path, torques := range models {
		robot, err := importer.ReadRobot(path)
		if err != nil {
			t.Errorf("%v\n%.3000s", err, testkit.ReadFile(t, path))
			continue
		}
		for _, joint := range robot.Joints {
			low, high := torques[joint.Name][0], torques[joint.Name][1]
			want := min(-low, high)
			if want <= 0 {
				want = max(-low, high)
			}
			if want > unlimited {
				want = 0
			}
			joints++
			if want > 0 {
				limited++
			}
			if math.Abs(joint.Effort-want) > 1e-6 {
				t.Errorf("%s: %s has the limit %g, and MuJoCo gives %g to %g\n%.3000s",
					path, joint.Name, joint.Effort, low, high, testkit.ReadFile(t, path))
			}
		}
	}
	t.Logf("%d models, %d joints, %d with a limit", len(models), joints, limited)
	if limited < joints/2 {
		t.Error("too few joints have a limit to show anything")
	}
}

func TestRandomMotorsHaveMuJoCosTorqueLimits(t *testing.T) {
	wantMuJoCosTorques(t, strconv.Itoa(*randomModels), t.TempDir())
}

func TestRealModelsHaveMuJoCosTorqueLimits(t *testing.T) {
	var paths []string
	for _, pattern := range []string{"*/g[1o]*.xml", "*/scene*.xml", "robots/others/*.xml"} {
		found, err := filepath.Glob(filepath.Join(testkit.Shared(t, "peers"), pattern))
		testkit.Must(t, err)
		paths = append(paths, found...)
	}
	wantMuJoCosTorques(t, paths...)
}

func TestWhichBodiesOfTheWorldAreTheRobot(t *testing.T) {
	const (
		walker = `<body name="trunk"><freejoint/><geom/><body><joint name="hip"/></body></body>`
		left   = `<body name="left"><geom/><body><joint name="l"/></body></body>`
		right  = `<body name="right"><joint name="r"/><geom/></body>`
		spare  = `<body name="spare"><joint/></body>`
		toy    = `<body name="toy"><freejoint/><body><joint type="ball"/><joint name="lid"/></body></body>`
		motors = `<actuator><motor joint="hip"/><motor joint="l"/></actuator>`
	)
	for _, c := range []struct {
		world, rest, root string
		joints            []string
	}{
		{spare + walker + spare, "", "trunk", []string{"hip"}},
		{walker + right, "", "trunk", []string{"hip"}},
		{spare + left, "", "left", []string{"l"}},
		{left + spare + right, "", "world_base", []string{"l", "r"}},
		{toy + walker, motors, "trunk", []string{"hip"}},
		{toy + left, motors, "left", []string{"l"}},
	} {
		robot := readMJCF(t, "<worldbody>"+c.world+"</worldbody>"+c.rest)
		if robot.Root != c.root || !slices.Equal(robot.JointNames(), c.joints) {
			t.Errorf("%s has the root %q and the joints %q", c.world, robot.Root, robot.JointNames())
		}
		testkit.WantError(t, noted(robot.Notes), "are left out")
	}
	path := testkit.WriteFile(t, "two.xml", "<mujoco><worldbody>"+walker+left+"</worldbody>"+motors+"</mujoco>")
	_, err := importer.ReadRobot(path)
	testkit.WantError(t, err, `2 have joints in them ("trunk"`)
}

// noted lets WantError look through notes.
type noted []string

func (n noted) Error() string { return strings.Join(n, "\n") }

func TestTwoArmsKeepTheirPlacesAndKeyframes(t *testing.T) {
	robot := readMJCF(t, `<worldbody>
		<body name="spare"><joint name="unused"/></body>
		<body name="left" pos="0 1 0"><body name="l1" pos="0 0 2"><joint name="l"/></body></body>
		<body name="ball"><freejoint/></body>
		<frame pos="3 0 0"><body name="right" pos="0 -1 0" quat="0 0 0 1"><joint name="r"/><geom/></body></frame>
	</worldbody><keyframe><key name="home" qpos="9 0.1 0 0 0 1 0 0 0 0.2"/></keyframe>`)
	level := []float64{1, 0, 0, 0}
	want := []draft.Body{
		{Name: "left", Parent: "world_base", Pos: []float64{0, 1, 0}, QuatWXYZ: level},
		{Name: "l1", Parent: "left", Pos: []float64{0, 0, 2}, QuatWXYZ: level},
		{Name: "right", Parent: "world_base", Pos: []float64{3, -1, 0}, QuatWXYZ: []float64{0, 0, 0, 1}},
	}
	if diff := cmp.Diff(want, robot.Bodies); diff != "" || robot.Base != "fixed" {
		t.Error(robot.Base, diff)
	}
	if diff := cmp.Diff(draft.PerJoint{"l": 0.1, "r": 0.2}, robot.Poses[0].Positions); diff != "" {
		t.Error(diff)
	}
}
