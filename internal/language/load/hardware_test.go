package load_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

const importG1 = "import \"lockstep.cue/robot/g1\"\n_g1: g1.#Robot\n"

func overLegs(t *testing.T, base, fields string) (*load.Loaded, error) {
	text := fmt.Sprintf("%sextends: %q\ncontract: {%s}", importG1, testkit.Path("contracts", base+".cue"), fields)
	return load.Contract(testkit.WriteFile(t, "whole.cue", text), "")
}

func TestHardwareLeavesThePolicysFingerprint(t *testing.T) {
	want := contract.Fingerprint(testkit.Ready(t, "unitree_gym_g1").Contract)
	seen := map[string]bool{}
	for _, fields := range []string{
		``,
		`deployment: mounts: imu: body: "torso_link"`,
		`deployment: held: position: left_elbow_joint: 1`,
		`deployment: scale: {left_knee_joint: "percent", otherwise: "degrees"}`,
		`deployment: motors: [for name in g1.#MotorOrder for slot in ["-", name] {slot}]`,
		`deployment: {start: {seconds: 2, kp: "waist.*": 50, kd: 1}, guards: start: {pose: 1, speed: "none"}}`,
		`deployment: guards: start: "none"`,
	} {
		loaded, err := overLegs(t, "variants/unitree_gym_g1_whole", fields)
		testkit.Must(t, err)
		deployment := contract.DeploymentFingerprint(loaded.Contract)
		if contract.Fingerprint(loaded.Contract) != want || seen[deployment] {
			t.Errorf("%s changes the policy, or not the deployment", fields)
		}
		seen[deployment] = true
		text, err := cuewrite.Text(loaded.Contract)
		testkit.Must(t, err)
		again := testkit.LoadText(t, string(text)).Contract
		if contract.Fingerprint(again) != want || contract.DeploymentFingerprint(again) != deployment {
			t.Errorf("%s is written as %s", fields, text)
		}
	}
}

func TestHardwareThatMakesNoSense(t *testing.T) {
	const whole = `deployment: {robot: g1.#Robot, held: {position: 0, kp: 1, kd: 1}}, `
	for fields, want := range map[string]string{
		`deployment: robot: g1.#Robot`:                                                                                     "deployment.held: not stated: the policy does not know",
		`deployment: held: {position: 0, kp: 1, kd: 1}`:                                                                    "adds no joint",
		`deployment: {robot: g1.#Robot, held: {position: 3, kp: 1, kd: 1}}`:                                                "deployment.held.position: 3 is outside the limits",
		`deployment: {robot: g1.#Robot, held: {position: 0, kp: "w.*": 1, kd: 1}}`:                                         "deployment.held.kp: leaves out",
		whole + `action: command: torque: "joint_pos.waist_yaw_joint"`:                                                     "waist_yaw_joint",
		whole + `deployment: bus: unitree: family: "go"`:                                                                   "have 20 slots, and the motors need 29",
		`deployment: bus: {}`:                                                                                              "either unitree or ros2",
		`deployment: bus: ros2: {joint_state: "joints", position: "/p"}`:                                                   "not the full name of a topic",
		`deployment: bus: ros2: {joint_state: "/j", joint_command: "/j"}`:                                                  "is the topic of joint_state too",
		`deployment: bus: ros2: joint_state: "/j"`:                                                                         "either joint_command, or a topic",
		`deployment: guards: start: pose: 20`:                                                                              "is it in degrees?",
		`deployment: bus: ros2: {joint_state: "/j", joint_command: "/c"}`:                                                  `a JointState has no kp, and the stop "damp" sets it`,
		`deployment: bus: ros2: {joint_state: "/j", position: "/p", kp: "/kp", kd: "/kd"}, action: command: torque: "0.1"`: "ros2.torque: not stated, and the policy commands",
		`deployment: {scale: "degrees", bus: unitree: family: "hg"}`:                                                       "reads and takes radians",
		`deployment: guards: start: tilt_degrees: 0.3`:                                                                     "is it in radians?",
	} {
		_, err := overLegs(t, "unitree_gym_g1", fields)
		testkit.WantError(t, err, want)
	}
}

func TestAFileAndTheHardware(t *testing.T) {
	deployed := func(base, fields string) *load.Loaded {
		file := testkit.WriteFile(t, "robot.cue", importG1+"deployment: {"+fields+"}")
		loaded, err := load.Contract(testkit.Path("contracts", base+".cue"), file)
		testkit.Must(t, err)
		return loaded
	}
	whole := testkit.Ready(t, "variants/unitree_gym_g1_whole").Contract
	// It keeps the held joints and the bus of the same motors, and may add them itself.
	for base, fields := range map[string]string{
		"variants/unitree_gym_g1_whole": `motors: g1.#MotorOrder, quaternion: "wxyz"`,
		"unitree_gym_g1": `robot: g1.#Robot, publish_hz: 500, held: {position: 0,
			kp: {"waist.*": 300, ".*shoulder_(pitch|roll).*": 100, ".*wrist.*": 20, otherwise: 50}, kd: {"waist.*": 3, ".*wrist.*": 1, otherwise: 2}}`,
	} {
		if c := deployed(base, fields).Contract; contract.DeploymentFingerprint(c) != contract.DeploymentFingerprint(whole) || c.Deployment.Bus == nil {
			t.Errorf("%s with %s has %v", base, fields, c.Deployment)
		}
	}
	if c := deployed("variants/unitree_gym_g1_whole", "robot: g1.#LegsOnly").Contract; len(c.Robot.Joints) != 12 || c.Deployment.Bus != nil {
		t.Error(c.Deployment)
	}
	// On Unitree's bus, another order would send each command to another motor.
	if c := deployed("unitree_lab_g1", `motors: g1.#BreadthFirstOrder, quaternion: "wxyz"`).Contract; c.Deployment.Bus != nil {
		t.Error(c.Deployment.Bus)
	}
	if c := deployed("unitree_lab_g1", `robot: g1.#Robot, scale: "degrees"`).Contract; c.Deployment.Bus != nil {
		t.Error(c.Deployment.Bus)
	}
	reordered, err := overLegs(t, "unitree_lab_g1", "deployment: motors: g1.#BreadthFirstOrder")
	if testkit.Must(t, err); reordered.Contract.Deployment.Bus != nil {
		t.Error(reordered.Contract.Deployment.Bus)
	}
}

func TestAnotherRobotsDeploymentIsRefused(t *testing.T) {
	for want, fields := range map[string]string{
		"another robot than the policy's": `import "lockstep.cue/robot/h1_2"
			deployment: {robot: h1_2.#Robot, held: {position: 0, kp: 1, kd: 1}}`,
		"does not inherit that": importG1 + `deployment: {robot: g1.#Robot & {bus: unitree: motor_mode: 10},
			held: {position: 0, kp: 1, kd: 1}, bus: unitree: family: "hg"}`,
	} {
		_, err := load.Contract(testkit.Path("contracts", "unitree_gym_g1.cue"), testkit.WriteFile(t, "robot.cue", fields))
		testkit.WantError(t, err, want)
	}
	// Another build of the same robot is not.
	other := `import "lockstep.cue/robot/g1_23dof"
		deployment: {robot: g1_23dof.#Robot, motors: g1_23dof.#MotorOrder, held: {position: 0, kp: 1, kd: 1}}`
	loaded, err := load.Contract(testkit.Path("contracts", "unitree_gym_g1.cue"), testkit.WriteFile(t, "robot.cue", other))
	if testkit.Must(t, err); loaded.Contract.Deployment.Bus == nil {
		t.Error("it has no bus")
	}
}

func TestTheReadyRobotsHaveUnitreesSlots(t *testing.T) {
	wanted := map[string]map[int]string{
		"g1":       {12: "waist_yaw_joint", 28: "right_wrist_yaw_joint"},
		"g1_23dof": {13: "-", 14: "-", 15: "left_shoulder_pitch_joint", 21: "-", 26: "right_wrist_roll_joint"},
		"h1":       {0: "right_hip_roll_joint", 6: "torso_joint", 9: "-", 10: "left_ankle_joint", 19: "left_elbow_joint"},
		"h1_2":     {1: "left_hip_pitch_joint", 12: "torso_joint", 26: "right_wrist_yaw_joint"},
		"go2":      {0: "FR_hip_joint", 11: "RL_calf_joint"},
	}
	for _, c := range cuewrite.ReadyRobots() {
		for slot, joint := range wanted[c.Robot.Name] {
			if contract.SlotOrder(c)[slot] != joint {
				t.Errorf("%s has the slots %q", c.Robot.Name, contract.SlotOrder(c))
			}
		}
		hasTorsoIMU := contract.IMUMount(c.Deployment).GetBody() == "torso_link"
		if (c.Deployment.Bus != nil) != (wanted[c.Robot.Name] != nil) || hasTorsoIMU != slices.Contains([]string{"h1", "h1_2"}, c.Robot.Name) {
			t.Errorf("%s has %v", c.Robot.Name, c.Deployment)
		}
	}
}
