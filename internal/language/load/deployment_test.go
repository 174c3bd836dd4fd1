package load_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/language/spec"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// deploymentFile writes the least that a file for leg must say, and some more.
func deploymentFile(t *testing.T, more string) string {
	t.Helper()
	return testkit.WriteFile(t, "robot.cue", `deployment: {motors: ["hip", "knee", "toe"], quaternion: "wxyz", `+more+"}")
}

// asSourceAndModel returns the path of a contract, and that of a model which is stamped with it.
func asSourceAndModel(t *testing.T, overlay string) []string {
	t.Helper()
	path := chain(t, overlay)
	loaded := testkit.Load(t, path)
	return []string{path, testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Elu", 2), nil))}
}

const withChannel = `action: channels: lean: "target", deployment: stop: channels: lean: "last", `

func TestADeploymentFileKeepsHowThePolicyIsRun(t *testing.T) {
	for _, c := range []struct{ contract, file, want string }{
		{"time: publish_hz: 1000 / 3", "", ""},
		{"deployment: publish_hz: 500", "", ""},
		{"deployment: {kp: knee: 80.1, kd: 3}", "", ""},
		{withChannel + `deployment: stop: {mode: {toe: "grip", otherwise: "damp"}, kd: 3}`, "", ""},
		{"time: publish_hz: 500", "publish_hz: 200", "time: publish_hz: 200"},
		{"time: publish_hz: 500", "publish_hz: null", "time: publish_hz: null"},
		{"deployment: kp: knee: 80", "kp: hip: 70", "deployment: kp: hip: 70"},
		{"deployment: kp: knee: 80", "kp: knee: 100", "deployment: kp: null"},
		{"deployment: kd: 3", "kd: knee: null", "deployment: kd: knee: null"},
		{"deployment: kd: 3", "kd: null", "deployment: kd: null"},
		{damped, `stop: mode: "hold"`, `deployment: stop: mode: "hold"`},
		{damped, "guards: tilt_degrees: 20", "deployment: guards: tilt_degrees: 20"},
		{damped + "deployment: guards: tilt_degrees: 20", "guards: {}", "deployment: guards: null"},
		{damped + "deployment: guards: tilt_degrees: 20", "stop: null", "deployment: {stop: null, guards: null}"},
		{"deployment: {sign: knee: -1, zero: hip: 0.1}", "sign: 1, zero: hip: 0", "deployment: null"},
	} {
		want := testkit.Load(t, chain(t, c.contract, c.want)).Contract.Deployment
		for _, path := range asSourceAndModel(t, c.contract) {
			loaded, err := load.Contract(path, deploymentFile(t, c.file))
			if err != nil {
				t.Errorf("%s with {%s}: %v", c.contract, c.file, err)
			} else if got := loaded.Contract.Deployment; !proto.Equal(got, want) {
				t.Errorf("%s with {%s}: got %v, want %v", c.contract, c.file, got, want)
			}
		}
	}
}

func TestADeploymentFileMustRestateWhatIsTrueOfOneRobot(t *testing.T) {
	for _, c := range []struct{ contract, file, want string }{
		{"deployment: sign: {hip: -1, knee: -1}", "sign: hip: -1", `deployment.sign: not stated: the contract mirrors "knee",`},
		{"robot: joints: knee: zero: 0.4", "", "zero[knee] is 0.4"},
		{"deployment: {publish_hz: 500, publish_ema: 0.2}", "", "publish_ema is 0.2"},
		{`deployment: mounts: imu: {body: "pelvis", rpy: [0, 0, 1]}`, "", `a mount for "imu", and`},
		{`deployment: sensor_delays: "omitted"`, "", "sensor_delays is omitted"},
		{damped + "deployment: guards: tilt_degrees: 20", "", "tilt_degrees is 20"},
		{damped + `deployment: guards: tilt_degrees: "none"`, "guards: blend_seconds: 1", "tilt_degrees is 0"},
		{damped + "deployment: guards: state_age_seconds: 0.02", "guards: tilt_degrees: 20", "state_age_seconds is 0.02"},
		{damped + "deployment: guards: missed_deadlines: 1", "guards: tilt_degrees: 20", "missed_deadlines is 1"},
		{damped + "deployment: guards: blend_seconds: 0", "guards: tilt_degrees: 20", "blend_seconds is 0"},
		{damped + "deployment: guards: margin: {hip: 0.1, toe: 0.2}", "guards: margin: hip: 1", "(margin[toe] is 0.2)"},
		{damped + `deployment: guards: torque_limit: "drivers"`, "guards: tilt_degrees: 20", "torque_limit is set"},
		{damped, "kp: hip: -1", "at least 0"},
		{damped, "stop: kd: -1", "above 0"},
	} {
		for _, path := range asSourceAndModel(t, c.contract) {
			_, err := load.Contract(path, deploymentFile(t, c.file))
			oneFinding(t, err, "robot.cue", c.want)
		}
	}
}

func TestTheSignsOfARobotWithoutMotorsAreNotLost(t *testing.T) {
	_, err := load.Contract(chain(t, "robot: {motors: null, joints: knee: sign: -1}"), deploymentFile(t, ""))
	oneFinding(t, err, "robot.cue", `the contract mirrors "knee"`)
}

func TestAFixedBaseKeepsItsQuaternionOrder(t *testing.T) {
	file := testkit.WriteFile(t, "robot.cue", `deployment: motors: ["toe", "knee", "hip"]`)
	loaded, err := load.Contract(chain(t, `robot: {base: "fixed", quaternion: "xyzw"}`), file)
	testkit.Must(t, err)
	if got := loaded.Contract.Deployment.Quaternion; got != pb.Deployment_XYZW {
		t.Errorf("the order is %v", got)
	}
}

func TestAKeptSettingKeepsItsPosition(t *testing.T) {
	loaded, err := load.Contract(chain(t, "time: publish_hz: 500, deployment: kp: knee: 80"), deploymentFile(t, "kp: hip: 70"))
	testkit.Must(t, err)
	for path, want := range map[string]string{
		"deployment.publish_hz": "1.cue time.publish_hz",
		"deployment.kp[knee]":   "1.cue deployment.kp.knee",
		"deployment.kp[hip]":    "robot.cue deployment.kp.hip",
		"deployment.sign[hip]":  "robot.cue deployment.sign[hip]",
	} {
		source := loaded.Sources.Find(path)
		if got := filepath.Base(source.File) + " " + source.Field; got != want {
			t.Errorf("%s is from %s, want %s", path, got, want)
		}
	}
}

// A file is refused for each setting that changes while its path is not stated. So a new field of the deployment is
// safe if it is listed, and can be stated if its path is one of the schema's.
func TestEveryFieldOfTheDeploymentIsASettingThatAFileCanState(t *testing.T) {
	full := damped + withChannel + `deployment: {mounts: imu: body: "pelvis", guards: start: pose: 1}`
	listed := map[protoreflect.FullName]bool{}
	for _, setting := range contract.DeploymentSettings(testkit.Load(t, chain(t, full)).Contract.Deployment) {
		listed[setting.Field] = true
		path, _, _ := strings.Cut(setting.Path, "[")
		options := spec.Definition("#Contract")
		for key := range strings.SplitSeq(path, ".") {
			if field := options[0].Field(key); field != nil {
				options = field.Options
			} else {
				options = options[0].Element
			}
			if options == nil {
				t.Fatalf("%s is stated at %s, which the schema lacks: give its path in settingPath", setting.Field, path)
			}
		}
	}
	// These hold other settings, or name whose they are.
	structure := strings.Fields(`Contract.deployment Deployment.motors Deployment.mounts Deployment.guards Guards.joints
		Guards.channels Guards.start Motor.joint Mount.sensor GuardedJoint.name StoppedChannel.name`)
	// TestAFileAndTheHardware covers these.
	hardware := regexp.MustCompile(`\.(Bus|Unitree|ROS2)\.|\.bus$|\.of_deployment$`)
	for _, message := range contract.Messages() {
		for j := range message.Fields().Len() {
			field := message.Fields().Get(j)
			isStructure := slices.Contains(structure, string(message.Name()+"."+field.Name()))
			if contract.RoleOf(field) == pb.Role_DEPLOYMENT && !listed[field.FullName()] && !isStructure && !hardware.MatchString(string(field.FullName())) {
				t.Errorf("a deployment file could drop %s in silence", field.FullName())
			}
		}
	}
}
