package diff_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func TestEachFaultIsNamedAndNoOther(t *testing.T) {
	entries, ambiguous := 0, 0
	for name, original := range testkit.Faultable(t) {
		for _, kind := range faults.Kinds {
			for fault := range kind.Apply(original.Controller) {
				if fault.InProgram {
					continue
				}
				findings := diff.Compare(original, &load.Loaded{Controller: fault.Controller})
				if report := (&diff.Report{Findings: findings}); !report.Fails(diff.Callers) {
					t.Errorf("%s, %s: %s passes the check for CI", name, kind.ID, fault.Description)
				}
				// A default that took over cannot be told from the same value written on purpose, so its kind is an alternative.
				// Nor can a lost offset from a change of semantics, in the one contract whose scale is 1.
				other := func(f *finding.Finding) bool { return f.Kind != kind.ID }
				unnamed := func(f *finding.Finding) bool {
					return other(f) && (!slices.Contains(f.Alternatives, kind.ID) || !slices.Contains(f.Alternatives, "metadata-gap") && name != "holosoma_g1_wbt")
				}
				entries++
				if len(findings) == 0 || slices.ContainsFunc(findings, unnamed) {
					t.Errorf("%s, %s: %s gives:\n%v", name, kind.ID, fault.Description, findings)
				} else if slices.ContainsFunc(findings, other) {
					ambiguous++
				}
			}
		}
	}
	t.Logf("%d entries, of which %d are named as an alternative", entries, ambiguous)
}

// leaf is one value in a contract, and role that of the outermost field around it that is not the policy's.
type leaf struct {
	field  protoreflect.FieldDescriptor
	role   pb.Role
	change func()
}

func altered(field protoreflect.FieldDescriptor, v protoreflect.Value) protoreflect.Value {
	switch value := v.Interface().(type) {
	case string:
		return protoreflect.ValueOfString(value + "x")
	case bool:
		return protoreflect.ValueOfBool(!value)
	case int64:
		return protoreflect.ValueOfInt64(value + 1)
	case float64:
		return protoreflect.ValueOfFloat64(value + 1e-7*(1+max(value, -value)))
	}
	return protoreflect.ValueOfEnum(v.Enum()%protoreflect.EnumNumber(field.Enum().Values().Len()-1) + 1)
}

func leaves(message protoreflect.Message, outer pb.Role) (all []leaf) {
	for i := range message.Descriptor().Fields().Len() {
		field := message.Descriptor().Fields().Get(i)
		role := contract.RoleOf(field)
		if role == pb.Role_POLICY {
			role = outer
		}
		values, set := []protoreflect.Value{message.Get(field)}, func(_ int, v protoreflect.Value) { message.Set(field, v) }
		if field.IsList() {
			list := message.Get(field).List()
			values, set = nil, list.Set
			for j := range list.Len() {
				values = append(values, list.Get(j))
			}
		} else if !message.Has(field) && !field.HasPresence() && field.Kind() != protoreflect.BoolKind && field.Name() != "description" && field.Name() != "first_column" {
			continue
		}
		for j, value := range values {
			if field.Message() == nil {
				all = append(all, leaf{field, role, func() { set(j, altered(field, value)) }})
			} else if value.Message().IsValid() {
				all = append(all, leaves(value.Message(), role)...)
			}
		}
	}
	return all
}

func report(t *testing.T, older, newer *load.Loaded) *diff.Report {
	r, err := diff.NewReport(&diff.Source{Contract: older}, &diff.Source{Contract: newer})
	testkit.Must(t, err)
	return r
}

func classes(findings finding.List) (policy, setup, training bool) {
	for _, f := range findings {
		policy, setup, training = policy || diff.AtLeast(f.Class, diff.Callers) || f.Class == diff.Restamp, setup || f.Class == diff.Setup, training || f.Class == diff.Training
	}
	return policy, setup, training
}

func TestEveryFieldIsCoveredAndAgreesWithTheFingerprints(t *testing.T) {
	random, covered := rand.New(rand.NewPCG(1, 0)), map[protoreflect.FullName]bool{}
	contracts := testkit.Assorted(t)
	paths, _ := filepath.Glob("testdata/whole*.cue")
	for _, path := range paths {
		contracts[path] = testkit.Load(t, path)
	}
	contracts["arms"] = testkit.Arms(t, `normalization: {epsilon: 1e-8, validation_episodes: ["a"]}, training: data: {time_column: "t", joints: aloha.#MotorOrder}`)
	for _, name := range slices.Sorted(maps.Keys(contracts)) {
		original := contracts[name]
		twin := func() *load.Loaded {
			loaded, err := original.At(contract.Rat(original.Contract.ControlHz), false)
			testkit.Must(t, err)
			loaded.Contract.Deployment = proto.CloneOf(loaded.Contract.Deployment)
			return loaded
		}
		if findings := diff.Compare(original, twin()); len(findings) > 0 {
			t.Errorf("%s differs from itself: %v", name, findings)
		}
		all := leaves(original.Contract.ProtoReflect(), pb.Role_POLICY)
		for _, i := range random.Perm(len(all)) {
			if covered[all[i].field.FullName()] && random.IntN(len(all)) > 20 {
				continue
			}
			covered[all[i].field.FullName()] = true
			// Alone, this gives no contract that could be written: it moves a joint in or out of the policy's robot.
			if all[i].field.Name() == "of_deployment" {
				continue
			}
			changed := twin()
			leaves(changed.Contract.ProtoReflect(), pb.Role_POLICY)[i].change()
			findings := diff.Compare(original, changed)
			policy, setup, training := classes(findings)
			if policy != (contract.Fingerprint(original.Contract) != contract.Fingerprint(changed.Contract)) ||
				all[i].role == pb.Role_DEPLOYMENT && !setup || all[i].role == pb.Role_TRAINING && !training || all[i].role == pb.Role_DESCRIPTIVE && len(findings) > 0 {
				t.Errorf("%s, %s: %v", name, all[i].field.FullName(), findings)
			}
			// What the network cannot feel passes that check, and may be stamped again.
			isUnfelt := diff.IsUnfelt(original, changed)
			reachesRobot := !isUnfelt || setup
			if report := (&diff.Report{Findings: findings}); report.Fails(diff.Callers) != reachesRobot {
				t.Errorf("%s, %s: the check for CI misjudges %v", name, all[i].field.FullName(), findings)
			}
		}
	}
	for _, message := range contract.Messages() {
		for j := range message.Fields().Len() {
			if field := message.Fields().Get(j); field.Message() == nil && !covered[field.FullName()] {
				t.Errorf("no contract here has %s: state it in one of testdata/whole*.cue", field.FullName())
			}
		}
	}
}

func TestAnyTwoContractsDiffer(t *testing.T) {
	contracts := testkit.Assorted(t)
	for oldName, older := range contracts {
		for newName, newer := range contracts {
			if policy, _, _ := classes(diff.Compare(older, newer)); policy != (contract.Fingerprint(older.Contract) != contract.Fingerprint(newer.Contract)) {
				t.Errorf("%s to %s: a change of policy is %v", oldName, newName, policy)
			}
		}
	}
}

// edits lists contracts, each with a piece of its text and what takes its place.
func edits(t *testing.T) [][3]string {
	starter, tracker := testkit.Starter(t), testkit.ReadFile(t, testkit.Path("contracts", "tracker31.cue"))
	holosoma := testkit.ReadFile(t, testkit.Path("contracts", "holosoma_g1_loco.cue"))
	several := testkit.SeveralNetworks(t)
	const last = "training: gamma: 0.99"
	return [][3]string{
		{starter, `{".*_hip": 100, ".*_knee": 150}`, "{right_knee: 150, left_knee: 150.0, otherwise: 1e2}"},
		{starter, "term.#JointPosRel", `{name: "q", formula: "(joint_pos-q0)"}`},
		{starter, `joints: ["left_hip", "right_hip",`, `joints: ["right_hip", "left_hip",`},
		{starter, "term.#JointPosRel", "term.#JointPos"},
		{starter, "term.#JointPosRel", "term.#JointPosRel, term.#BaseLinVel"},
		{starter, "term.#JointPosRel", `{name: "q", formula: "tanh(joint_pos - q0)"}`},
		{starter, "inputs: obs: terms", `inputs: obs: history: {frames: 3, layout: "per_term", order: "oldest_first", fill: "zeros"}, inputs: obs: terms`},
		{starter, "inputs: obs", "inputs: policy"},
		{starter, `output: "actions"`, `output: "mean"`},
		{starter, "scale: 0.05", "scale: 0.1"},
		{starter, `stage: "raw"`, `stage: "raw", delay: 2`},
		{starter, `offset: "q0"`, `offset: "q0", ema: 0.5`},
		{starter, `offset: "q0"`, `offset: "q0", clip: 3`},
		{starter, `offset: "q0"`, `offset: "q0", target_clip: "limits"`},
		{starter, "effort: 80", `effort: "unknown"`},
		{starter, "gamma: 0.99", "gamma: 0.97"},
		{starter, last, last + ", deployment: kd: left_hip: 3"},
		{starter, last, last + ", deployment: zero: left_hip: 0.01"},
		{starter, `quaternion: "wxyz"`, `quaternion: "xyzw"`},
		{starter, `motors: ["left_hip", "left_knee",`, `motors: ["left_knee", "left_hip",`},
		{starter, last, last + `, signals: command: names: ["yaw_rate", "vy", "vx"]`},
		{starter, last, last + `, signals: command: names: ["vx", "vy", "yaw_rate", "height"]`},
		{starter, last, last + `, deployment: mounts: imu: {body: "pelvis", rpy: [0, 0, 3.14159265]}`},
		{testkit.ReadFile(t, testkit.Path("contracts", "playground_g1.cue")), "[0, 0.5]", "[0.5, 0]"},
		{several, "every_ticks: 3", "every_ticks: 5"},
		{several, "every_ticks: 3", `every_ticks: 3, when: "command.vx > 0"`},
		{several, "< 0.1", "<= 0.1"},
		{several, `"stand", when: "norm(command) < 0.1"}, {network: "walk"`, `"walk", when: "norm(command) < 0.1"}, {network: "stand"`},
		{several, "term.#BaseAngVel", "term.#BaseAngVel & {scale: 0.25}"},
		{several, `random: "normal"`, `random: "uniform"`},
		{several, "control_hz: 50", "control_hz: 100"},
		{tracker, "control_hz: 50", "control_hz: 30, round: true"},
		{tracker, `"effort / kp"`, `{".*_shoulder_.*": "0.25 * effort / kp", otherwise: "effort / kp"}`},
		{tracker, `"effort / kp"`, `"0.25 * effort / kp"`},
		{tracker, `"waist_.*": 150`, `"waist_.*": 300`},
		{tracker, `".*_elbow_joint": -0.5`, `".*_elbow_joint": 0.05`},
		{tracker, "[1, 2, 4, 8]", "[1, 2, 3, 4]"},
		{tracker, "[1, 2, 4, 8]", "[1, 2, 4]"},
		{tracker, "control_hz: 50", "control_hz: 100"},
		{tracker, "xz_columns", "xy_rows"},
		{tracker, `anchor: "torso_link"`, `anchor: "pelvis"`},
		{holosoma, "0.01", "0.1"},
		{tracker, "sigma: 0.3}", "sigma: 0.2}"},
		{tracker, "weight: -10", "weight: -1"},
		{tracker, "limits_dof_pos: reward", "// limits_dof_pos: reward"},
		{tracker, "threshold: 0.25", "threshold: 0.5"},
		{tracker, "uniform: 0.5", "normal: 0.5"},
		{tracker, " & {noise: uniform: 0.01}", ""},
		{tracker, "joint_pos: 0.1,", "joint_pos: 0.1, joint_vel: 1,"},
		{tracker, "[1, 3]", "[1, 2]"},
		{tracker, "l2c2_weight:          1", "l2c2_weight: 0"},
		{tracker, "body_pos_w.anchor.z", "root_pos.z"},
		{testkit.ReadFile(t, testkit.Path("contracts", "holosoma_g1_wbt.cue")), `"heading"`, `"none"`},
	}
}

// Each edit is one cause, and so gives one finding or none.
func TestEditsAsAuthorsMakeThem(t *testing.T) {
	var got strings.Builder
	for _, c := range edits(t) {
		if !strings.Contains(c[0], c[1]) {
			t.Fatalf("no %q", c[1])
		}
		findings := diff.Compare(testkit.LoadText(t, c[0]), testkit.LoadText(t, strings.Replace(c[0], c[1], c[2], 1)))
		fmt.Fprintf(&got, "%s\n", c[2])
		if len(findings) > 1 {
			t.Errorf("%s gives %v", c[2], findings)
		}
		for _, f := range findings {
			fmt.Fprintf(&got, "\t%d from %d, %s: %s (%s, %s)\n", f.Line, f.Old.Line, f.Field, f.Message, f.Kind, f.Class)
		}
	}
	testkit.Golden(t, "testdata/edits.txt", got.String())
}

func TestWhatIsRenamedIsStillCompared(t *testing.T) {
	gym := testkit.ReadFile(t, testkit.Path("contracts", "unitree_gym_g1.cue"))
	for want, texts := range map[string][2]string{
		"term-set":       {testkit.Starter(t), testkit.Starter(t, "_knee", "_kn")},
		"gains term-set": {testkit.Starter(t), testkit.Starter(t, "_knee", "_kn", ": 150", ": 15")},
		"changed":        {gym, strings.ReplaceAll(gym, "gait_time", "clock")},
		"phase changed":  {gym, strings.NewReplacer("gait_time", "clock", "before_read", "after_read").Replace(gym)},
	} {
		findings := diff.Compare(testkit.LoadText(t, texts[0]), testkit.LoadText(t, texts[1]))
		if got := strings.Join(lists.Map(findings, func(f *finding.Finding) string { return string(f.Kind) }), " "); got != want {
			t.Errorf("want %s, got:\n%v", want, findings)
		}
	}
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	renamed := testkit.LoadText(t, testkit.Starter(t, "inputs: obs", `inputs: "a|<b>\n[c](http://d) @e"`))
	text := report(t, testkit.LoadText(t, testkit.Starter(t)), renamed).Markdown()
	if !strings.Contains(text, "a&#124;&#60;b&#62; &#91;c&#93;(http&#58;//d) &#64;e") {
		t.Error(text)
	}
}
