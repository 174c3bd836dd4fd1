package sim_test

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/sim"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// result is what the command prints as JSON.
type result struct {
	sim.Outcome
	Notes    []string
	Findings finding.List
	Models   []sim.Margins
	exit     int
	text     string
}

func command(t *testing.T, python string, args ...string) *exec.Cmd {
	c := exec.Command(testkit.Command(t), append([]string{"sim", "--json"}, args...)...)
	c.Env = append(os.Environ(), "LOCKSTEP_PYTHON="+python, "MUJOCO_GL=osmesa")
	// OSMesa is in the first environment.
	c.Env = append(c.Env, "LD_LIBRARY_PATH="+filepath.Join(testkit.Python(t), "..", "..", "lib"))
	return c
}

func decode(t *testing.T, c *exec.Cmd, output []byte) (r result) {
	t.Helper()
	if err := json.Unmarshal(output, &r); err != nil {
		t.Fatalf("%s: %v: %s", c.Args, err, output)
	}
	r.exit, r.text = c.ProcessState.ExitCode(), string(output)
	return r
}

func simulateWith(t *testing.T, python string, args ...string) result {
	t.Helper()
	c := command(t, python, args...)
	output, _ := c.Output()
	return decode(t, c, output)
}

func simulate(t *testing.T, args ...string) result {
	t.Helper()
	return simulateWith(t, testkit.Python(t), args...)
}

// inEachVersion runs a test with the oldest MuJoCo that is supported, and with the current one.
func inEachVersion(t *testing.T, test func(t *testing.T, python string)) {
	t.Run("oldest", func(t *testing.T) { test(t, testkit.Python(t)) })
	t.Run("current", func(t *testing.T) { test(t, testkit.Installed(t, "LOCKSTEP_MUJOCO_PYTHON", "the current MuJoCo")) })
}

func (r result) says(text string) bool {
	return slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, text) })
}

// pupScene returns the path of the pup's scene, with some text replaced.
func pupScene(t *testing.T, pairs ...string) string {
	return edited(t, testkit.PupFile("scene.xml"), pairs...)
}

func edited(t *testing.T, path string, pairs ...string) string {
	t.Helper()
	text := testkit.ReadFile(t, path)
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("%s has no %s", path, pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return testkit.WriteFile(t, filepath.Base(path), text)
}

var trot = []string{"--command", "0.5,0,0", "--seconds", "6"}

func with(args []string, more ...string) []string { return slices.Concat(args, more) }

func wantReplay(t *testing.T, model, trace string, more ...string) {
	t.Helper()
	if report := testkit.Replay(t, with([]string{model, trace, "--model", model}, more...)...); report.Findings != nil {
		t.Error(report.Findings)
	}
}

func TestThePupFollowsItsCommandsAndItsTraceReplays(t *testing.T) {
	t.Parallel()
	model, scene := testkit.StampedPup(t, ""), pupScene(t)
	// Out for 3 s, and back for 2.
	schedule := testkit.WriteFile(t, "commands.csv", "\ufeffThe plan\r\nt;Yaw_Rate;vx;vy\r\n0;0;0,5;0\r\n\r\n3;0;-0,5;0\r\n5;0;0;0\r\n")
	inEachVersion(t, func(t *testing.T, python string) {
		trace := filepath.Join(t.TempDir(), "run.jsonl")
		r := simulateWith(t, python, with(trot, model, scene, "--trace", trace)...)
		if r.exit != 0 || r.Fell || math.Abs(r.Distance-3) > 0.5 || r.CommandError["vx"].RMS > 0.15 || r.Seconds != 6 {
			t.Error(r.text)
		}
		wantReplay(t, model, trace)
		// Its own trace may be replaced.
		r = simulateWith(t, python, model, scene, "--commands", schedule, "--seconds", "6", "--trace", trace)
		if r.exit != 0 || math.Abs(r.Distance-0.5) > 0.3 {
			t.Error(r.text)
		}
	})
}

func TestAFallOrAStopExitsWith1(t *testing.T) {
	t.Parallel()
	model, scene := testkit.StampedPup(t, ""), pupScene(t)
	trace := filepath.Join(t.TempDir(), "run.jsonl")
	r := simulate(t, with(trot, model, scene, "--with", "push=6", "--seed", "1", "--trace", trace)...)
	if r.exit != 1 || !r.Fell || !r.Stopped || *r.FellAt < 1 || r.Seconds > *r.StoppedAt+1.001 {
		t.Error(r.text)
	}
	wantReplay(t, model, trace)
	r = simulate(t, with(trot, model, scene, "--with", "weak-motors=5", "--without-guards")...)
	if r.exit != 1 || !r.Fell || r.Stopped || *r.Saturation < 0.3 {
		t.Error(r.text)
	}
	onItsBack := pupScene(t, `pos="0 0 0.23"`, `pos="0 0 0.23" quat="0 1 0 0"`)
	if r = simulate(t, with(trot, model, onItsBack, "--without-guards", "--seconds", "1")...); r.exit != 1 || !r.NeverStood {
		t.Error(r.text)
	}
	stiff := testkit.StampedPup(t, "actuators: {kp: 1e7, effort: 1e9}")
	if r = simulate(t, with(trot, stiff, scene, "--without-guards")...); r.exit != 1 || !r.Diverged {
		t.Error(r.text)
	}
}

func TestEveryKindOfActuatorGivesTheSameWalk(t *testing.T) {
	t.Parallel()
	model := testkit.StampedPup(t, "")
	actuators := func(element string) string {
		text := "<actuator>"
		for _, joint := range slices.Backward(testkit.Pup(t).Contract.PolicyJoints) {
			text += "<" + element + ` joint="` + joint + `"/>`
		}
		return text + "</actuator></mujoco>"
	}
	// A position actuator without kv takes over the joint's damping, so these scenes have none of their own.
	pupScene := func(t *testing.T, pairs ...string) string {
		return pupScene(t, with([]string{`damping="0.02"`, `damping="0"`}, pairs...)...)
	}
	inEachVersion(t, func(t *testing.T, python string) {
		want := simulateWith(t, python, with(trot, model, pupScene(t))...).Distance
		for note, scene := range map[string]string{
			"torque limit replaces another in the scene, on 12": pupScene(t, "</mujoco>", actuators(`motor gear="2" ctrlrange="-1 1"`)),
			"front_left_roll has 50 there, and gets 12":         pupScene(t, "</mujoco>", actuators(`position kp="50" kv="2"`)),
			"Kd replaces another":                               pupScene(t, "</mujoco>", actuators(`velocity kv="3"`)),
			"damping is taken for their Kd":                     pupScene(t, "</mujoco>", actuators(`position kp="12"`), `damping="0"`, `damping="0.4"`),
			"has 0.01 there, and gets 0.7":                      pupScene(t, `range="-0.7 0.7"`, `range="-0.01 0.01"`),
			"so it gets a floor":                                pupScene(t, "<freejoint/>", "", `<geom name="floor"`, `<geom name="gone" conaffinity="0"/><!--`, `conaffinity="1"/>`, "-->", `name="gone"`, `type="sphere" size="0.001"`),
			"left out: lost.stl. 0 shapes":                      pupScene(t, "<asset>", `<asset><mesh file="meshes/lost.stl"/>`, "<freejoint/>", `<freejoint/><geom type="mesh" mesh="lost"/>`),
			"textures that are missing are plain: lost.png":     pupScene(t, "<asset>", `<asset><texture type="2d" name="a" file="lost.png"/>`),
			"its step of 4.5 ms becomes 4 ms":                   pupScene(t, `timestep="0.004"`, `timestep="0.0045"`),
		} {
			r := simulateWith(t, python, with(trot, model, scene)...)
			if r.exit != 0 || math.Abs(r.Distance-want) > 0.02*want || !r.says(note) {
				t.Errorf("want %.2f m and %q, got %s", want, note, r.text)
			}
		}
	})
}

// A real motor does not oscillate for want of a short step.
func TestLightJointsStayStable(t *testing.T) {
	t.Parallel()
	model := testkit.StampedPup(t, "")
	inEachVersion(t, func(t *testing.T, python string) {
		dampers := "damper"
		if python == testkit.Python(t) {
			dampers = "passive"
		}
		for _, options := range []string{"/>", `><flag eulerdamp="disable"/></option>`, `><flag ` + dampers + `="disable"/></option>`} {
			scene := pupScene(t, `armature="0.005" damping="0.02"`, "", `timestep="0.004"/>`, `timestep="0.004"`+options)
			r := simulateWith(t, python, with(trot, model, scene, "--with", "high-gains=200")...)
			if r.exit != 0 || *r.Saturation > 0.02 || !r.says("no armature") {
				t.Error(options, r.text)
			}
		}
	})
}

// MuJoCo 3.3 keeps only the last part of a URDF's path to a mesh.
func TestAURDFsMeshesAreFoundInTheirFolder(t *testing.T) {
	t.Parallel()
	const tetrahedron = "v 0 0 0\nv .02 0 0\nv 0 .02 0\nv 0 0 .02\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
	const mass = `<inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>`
	text := `<robot name="pup"><link name="trunk">` + mass +
		`<collision><geometry><mesh filename="package://pup/meshes/body.obj"/></geometry></collision></link>`
	for _, joint := range testkit.Pup(t).Contract.PolicyJoints {
		text += strings.ReplaceAll(`<link name="NAME">`+mass+`</link><joint name="NAME" type="continuous">`+
			`<parent link="trunk"/><child link="NAME"/></joint>`, "NAME", joint)
	}
	urdf := testkit.WriteFile(t, "pup.urdf", text+"</robot>")
	meshes := filepath.Join(filepath.Dir(urdf), "meshes")
	testkit.Must(t, os.Mkdir(meshes, 0o777))
	testkit.Must(t, os.WriteFile(filepath.Join(meshes, "body.obj"), []byte(tetrahedron), 0o666))
	model := testkit.StampedPup(t, "")
	inEachVersion(t, func(t *testing.T, python string) {
		if r := simulateWith(t, python, model, urdf, "--seconds", "0.1"); r.Seconds == 0 || r.says("left out") {
			t.Error(r.text)
		}
	})
}

func TestTheSimulatorStandsInForTheDeploymentsHardware(t *testing.T) {
	t.Parallel()
	model, scene := testkit.StampedPup(t, ""), pupScene(t)
	want := simulate(t, with(trot, model, scene)...).Distance
	motors := slices.Clone(testkit.Pup(t).Contract.PolicyJoints)
	slices.Reverse(motors)
	hardware := `motors: ["` + strings.Join(motors, `", "`) + `"], quaternion: "xyzw", sign: ".*_left_.*": -1, zero: ".*_knee": 0.7
		mounts: imu: {body: "trunk", rpy: [0.3, 2, -1]}`
	for fields, isSame := range map[string]bool{
		hardware: true,
		hardware + ", publish_hz: 500, publish_ema: 0.05": false,
		hardware + ", kp: 6":                              false,
	} {
		robot, trace := testkit.WriteFile(t, "robot.cue", "deployment: {"+fields+"}"), filepath.Join(t.TempDir(), "run.jsonl")
		r := simulate(t, with(trot, model, scene, "--deployment", robot, "--trace", trace)...)
		if len(r.Findings) > 0 || math.Abs(r.Distance-want) < 0.002 != isSame {
			t.Errorf("%s gives %s, and no deployment %g m", fields, r.text, want)
		}
		wantReplay(t, model, trace, "--deployment", robot)
	}
}

func TestWhatCannotRunIsRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	model, scene := testkit.StampedPup(t, ""), pupScene(t)
	own := testkit.WriteFile(t, "notes.jsonl", "my notes")
	csv := func(text string) string { return testkit.WriteFile(t, "commands.csv", text) }
	for want, args := range map[string][]string{
		"no hinge or slide joint named rear_left_knee. Its other joints are: shin": {model, pupScene(t, "rear_left_knee", "shin")},
		"no shape of the robot collides":                                           {model, pupScene(t, `contype="1"`, "")},
		"XML":                                                                      {model, pupScene(t, "</worldbody>", "")},
		`no keyframe "home"`:                                                       {model, scene, "--keyframe", "home"},
		"no such file":                                                             {model, "none.xml"},
		"not stamped":                                                              {testkit.PupFile("policy.onnx"), scene},
		"lockstep stamp CONTRACT":                                                  {testkit.PupFile("contract.cue"), scene},
		"--command needs 3 numbers":                                                {model, scene, "--command", "0.5"},
		`"fast" is not a number`:                                                   {model, scene, "--command", "fast"},
		"--seconds must be above 0":                                                {model, scene, "--seconds", "0"},
		`reads no signal "wind"`:                                                   {model, scene, "--signal", "wind=1"},
		`there is no error "lag"`:                                                  {model, scene, "--with", "lag=1"},
		"--clip: the model takes no reference":                                     {model, scene, "--clip", csv("")},
		"no shape at or below front_left_foot":                                     {model, pupScene(t, `size="0.018" mass="0.02" contype="1"`, `size="0.018" mass="0.02"`)},
		"put commas":                                                               {model, scene, "--command", "0.5", "0", "0"},
		"push is given twice":                                                      {model, scene, "--with", "push=1", "--with", "push=2"},
		"first push comes at 1 s":                                                  {model, scene, "--margins", "--only", "push", "--seconds", "0.8"},
		"go with --margins":                                                        {model, model, scene},
		"is left as it is":                                                         {model, scene, "--trace", own},
		"an input of this command":                                                 {model, scene, "--trace", scene, "--force"},
		"commands.csv:1: beside t":                                                 {model, scene, "--commands", csv("t,vx,vy,yaw\n0,0,0,0\n")},
		"commands.csv:3: t is 0":                                                   {model, scene, "--commands", csv("t,vx,vy,yaw_rate\n0,0,0,0\n0,1,0,0\n")},
		"needs a header":                                                           {model, scene, "--commands", csv("0,0,0,0\n")},
	} {
		if r := simulate(t, args...); r.exit == 0 || len(r.Findings) != 1 || !strings.Contains(r.Findings.Error(), want) {
			t.Errorf("want %s, got %s", want, r.text)
		}
	}
	bare := filepath.Join(t.TempDir(), "bare")
	testkit.Output(t, exec.Command(testkit.Python(t), "-m", "venv", "--without-pip", bare))
	if r := simulateWith(t, filepath.Join(bare, "bin", "python"), model, scene); r.exit != 2 || !strings.Contains(r.text, "-m pip install mujoco") {
		t.Error(r.text)
	}
}
