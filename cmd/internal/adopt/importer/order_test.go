package importer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/testkit"
)

// limbs returns a chain of joints for each side.
func limbs(sides, parts string) (chains [][]string) {
	for side := range strings.FieldsSeq(sides) {
		var chain []string
		for part := range strings.FieldsSeq(parts) {
			chain = append(chain, side+"_"+part+"_joint")
		}
		chains = append(chains, chain)
	}
	return chains
}

// These are in the order of Unitree's motors.
var (
	g1Legs  = limbs("left right", "hip_pitch hip_roll hip_yaw knee ankle_pitch ankle_roll")
	h12Legs = limbs("left right", "hip_yaw hip_pitch hip_roll knee ankle_pitch ankle_roll")
	waist   = limbs("waist", "yaw roll pitch")
	arms    = limbs("left right", "shoulder_pitch shoulder_roll shoulder_yaw elbow wrist_roll wrist_pitch wrist_yaw")
	go2     = limbs("FR FL RR RL", "hip thigh calf")
)

// shuffledURDF hangs chains of joints from a root, and lists the joints at random.
func shuffledURDF(t *testing.T, chains [][]string) string {
	var elements []string
	for _, chain := range chains {
		parent := "pelvis"
		for _, joint := range chain {
			elements = append(elements, fmt.Sprintf(`<link name="%s_link"/><joint name="%[1]s" type="continuous">`+
				`<parent link="%s"/><child link="%[1]s_link"/></joint>`, joint, parent))
			parent = joint + "_link"
		}
	}
	elements = testkit.Shuffled(rand.New(rand.NewPCG(1, 2)), elements)
	return testkit.WriteFile(t, "robot.urdf", `<robot><link name="pelvis"/>`+strings.Join(elements, "")+"</robot>")
}

func mjcfOf(t *testing.T, chains [][]string) string {
	bodies := ""
	for _, chain := range chains {
		bodies += `<body><joint name="` + strings.Join(chain, `"/><body><joint name="`) + `"/>`
		bodies += strings.Repeat("</body>", len(chain))
	}
	return testkit.WriteFile(t, "robot.xml", `<mujoco><worldbody><body><freejoint/>`+bodies+`</body></worldbody></mujoco>`)
}

func list(count int, item func(i int) int) string {
	var items []string
	for i := range count {
		items = append(items, fmt.Sprint(item(i)))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// unitreeConfig gives motor i the stiffness 100 + i. Where the format has an id map, the policy's order is the reverse.
func unitreeConfig(t *testing.T, format string, count int) string {
	byMotor, zeros := list(count, func(i int) int { return 100 + i }), list(count, func(int) int { return 0 })
	ids := list(count, func(i int) int { return count - 1 - i })
	reversed := list(count, func(i int) int { return 99 + count - i })
	gym := fmt.Sprintf(`kds: %s, default_angles: %s, ang_vel_scale: 1, dof_pos_scale: 1, dof_vel_scale: 1,
		action_scale: 1, cmd_scale: 1, num_actions: %d, num_obs: %d`, byMotor, zeros, count, 11+3*count)
	var text string
	switch format {
	case "lab":
		text = fmt.Sprintf(`joint_ids_map: %s, stiffness: %s, damping: %[2]s, default_joint_pos: %s, step_dt: 0.02,
			actions: {JointPositionAction: {scale: 1}}, observations: {base_ang_vel: {params: {}}}`, ids, byMotor, zeros)
	case "real":
		text = gym + fmt.Sprintf(`, leg_joint2motor_idx: %s, kps: %s, control_dt: 0.02, imu_type: pelvis,
			arm_waist_joint2motor_idx: [], arm_waist_kps: [], arm_waist_kds: [], arm_waist_target: []`, ids, reversed)
	case "mujoco":
		text = gym + ", simulation_dt: 0.002, control_decimation: 10, kps: " + byMotor
	}
	return testkit.WriteFile(t, "deploy.yaml", "{"+strings.ReplaceAll(text, "\t", " ")+"}")
}

func wantOrder(t *testing.T, result *importer.Result, format string, motors []string) {
	t.Helper()
	c := testkit.LoadText(t, filled(result)).Contract
	policy := slices.Clone(motors)
	if format != "mujoco" {
		slices.Reverse(policy)
	}
	if diff := cmp.Diff(policy, c.PolicyJoints); diff != "" {
		t.Errorf("the policy's joints: %s", diff)
	}
	joints := contract.ByName(c.Robot.Joints)
	for i, motor := range motors {
		if kp := joints[motor].GetKp(); kp != float64(100+i) {
			t.Errorf("%s, motor %d, has the stiffness %g", motor, i, kp)
		}
	}
	var got []string
	for _, motor := range c.Deployment.GetMotors() {
		got = append(got, motor.Joint)
	}
	if !hasHole(result, "motor_order") && !slices.Equal(got, motors) {
		t.Errorf("the motors are %q", got)
	}
}

func TestAKnownRobotsMotorsAreFoundByName(t *testing.T) {
	for name, chains := range map[string][][]string{
		"G1": slices.Concat(g1Legs, waist, arms), "G1's legs": g1Legs, "H1-2's legs": h12Legs,
		"H1-2": slices.Concat(h12Legs, [][]string{{"torso_joint"}}, arms),
		"Go2":  go2, "Go2-W": slices.Concat(go2, limbs("FR FL RR RL", "foot")),
	} {
		for _, format := range []string{"lab", "real", "mujoco"} {
			t.Run(name+"/"+format, func(t *testing.T) {
				motors := slices.Concat(chains...)
				result := imported(t, unitreeConfig(t, format, len(motors)), shuffledURDF(t, chains))
				isOpen := format == "mujoco" && strings.HasPrefix(name, "Go2")
				if hasHole(result, "motor_order") != isOpen {
					t.Fatal(result.Holes)
				}
				if !isOpen {
					wantOrder(t, result, format, motors)
				}
			})
		}
	}
}

func TestAnyOtherRobotsOrderIsAHoleUntilItIsStated(t *testing.T) {
	h2Legs := limbs("left right", "hip_pitch hip_roll hip_yaw knee ankle_roll ankle_pitch")
	for name, chains := range map[string][][]string{
		"H2":                    slices.Concat(h2Legs, waist, arms, limbs("head", "pitch yaw")),
		"H2 with a fixed head":  slices.Concat(h2Legs, waist, arms),
		"G1 with a fixed waist": slices.Concat(g1Legs, limbs("waist", "yaw"), arms),
		"legs with no chain":    slices.Collect(slices.Chunk(slices.Concat(g1Legs...), 1)),
		"another maker's":       limbs("LF RF", "haa hfe kfe"),
	} {
		for _, format := range []string{"lab", "real", "mujoco"} {
			t.Run(name+"/"+format, func(t *testing.T) {
				motors := slices.Concat(chains...)
				config, robot := unitreeConfig(t, format, len(motors)), shuffledURDF(t, chains)
				result := imported(t, config, robot)
				wantSameHoles(t, result)
				beforeRobot, _, _ := strings.Cut(string(result.Text), "robot: {")
				if !hasHole(result, "motor_order") || strings.Contains(beforeRobot, `_joint"`) {
					t.Fatalf("an order was guessed:\n%s", result.Text)
				}
				result, err := importer.Import(config, importer.Options{Robot: robot, Joints: motors})
				testkit.Must(t, err)
				wantOrder(t, result, format, motors)
			})
		}
	}
}

func TestAnMJCFInAnotherOrderLeavesOnlyTheSimulatedOrderOpen(t *testing.T) {
	motors, rightFirst := slices.Concat(g1Legs...), mjcfOf(t, [][]string{g1Legs[1], g1Legs[0]})
	wantOrder(t, imported(t, unitreeConfig(t, "real", 12), rightFirst), "real", motors)
	wantOrder(t, imported(t, unitreeConfig(t, "mujoco", 12), mjcfOf(t, g1Legs)), "mujoco", motors)
	testkit.WantError(t, imported(t, unitreeConfig(t, "mujoco", 12), rightFirst).Holes.Err(), "another joint order")
}

func TestGainsThatMayBeInThePolicysOrderAreAHole(t *testing.T) {
	config := testkit.WriteFile(t, "deploy.yaml", `{joint_ids_map: [1, 2, 3, 0], stiffness: [1, 2, 3, 4],
 damping: [1, 1, 1, 1], default_joint_pos: [0, 0, 0, 0], step_dt: 0.02, observations: {}}`)
	result, err := importer.Import(config, importer.Options{Joints: []string{"a", "b", "c", "d"}})
	testkit.Must(t, err)
	testkit.WantError(t, result.Holes.Err(), "gain_order")
}

func TestUnitreesOwnRobots(t *testing.T) {
	others := func(name string) string { return testkit.Shared(t, "peers", "robots", "others", name) }
	quadruped := imported(t, unitreeConfig(t, "lab", 12), others("go2.xml"))
	if text := string(quadruped.Text); !strings.Contains(text, "motors: [\n\t\t\t\"FR_hip_joint\"") {
		t.Error(text)
	}
	h12 := slices.Concat(slices.Concat(h12Legs...), []string{"torso_joint"}, slices.Concat(arms...))
	result := imported(t, unitreeConfig(t, "lab", 27), others("h1_2_handless.xml"))
	wantOrder(t, result, "lab", h12)
	for name, count := range map[string]int{"H2.urdf": 31, "T1_serial.urdf": 23} {
		if !hasHole(imported(t, unitreeConfig(t, "lab", count), others(name)), "motor_order") {
			t.Errorf("the order of %s was guessed", name)
		}
	}
	for _, robots := range [][2]string{{others("h1.xml"), others("g1_23dof.xml")}, {"h1", "g1_23dof"}} {
		h1 := importedWith(t, others("h1_deploy_real.yaml"), robots[0])
		for _, want := range []string{`joints: [ "left_hip_yaw_joint", "left_hip_roll_joint"`, `"right_hip_yaw_joint", "-",`, `imu: {body: "torso_link"}`, `torso_joint: 10`} {
			if !strings.Contains(h1, want) {
				t.Errorf("want %s in %s", want, h1)
			}
		}
		g1 := importedWith(t, others("g1_23dof_deploy.yaml"), robots[1])
		if !strings.Contains(g1, `"waist_yaw_joint", "-", "-",`) || !strings.Contains(g1, "variants: [4]") || strings.Contains(g1, "gain_order") {
			t.Error(g1)
		}
	}
	_, err := importer.Import(unitreeConfig(t, "lab", 19), importer.Options{Robot: "h1"})
	testkit.WantError(t, err, "the robot has no motor 9")
}

func importedWith(t *testing.T, config, robot string) string {
	return strings.Join(strings.Fields(string(imported(t, config, robot).Text)), " ")
}

func TestAStatedOrderMustFit(t *testing.T) {
	for want, c := range map[string][3]string{
		"--joints names 2":     {"unitree_lab.yaml", biped, "hip,knee"},
		`did you mean "wheel"`: {"unitree_lab.yaml", biped, "hip,knee,whel"},
		`lists "hip" twice`:    {"unitree_lab.yaml", "", "hip,knee,hip"},
		"an empty name":        {"unitree_lab.yaml", "", "hip,,knee"},
		"file needs --robot":   {"unitree_lab.yaml", "", "file"},
		"names its joints":     {"isaaclab.yaml", biped, "file"},
		"is a robot itself":    {"biped.urdf", "", "file"},
	} {
		_, err := importer.Import("testdata/"+c[0], importer.Options{Robot: c[1], Joints: strings.Split(c[2], ",")})
		testkit.WantError(t, err, want)
	}
}
