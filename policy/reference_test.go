package policy_test

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/vm"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

var ownSignals = []string{"joint_pos", "joint_vel", "root_quat", "root_ang_vel"}

// dance runs Holosoma's model on its recorded states, and gives each command to check.
func dance(t *testing.T, guards bool, record io.Writer, check func(*trace.Tick, *policy.Command)) {
	reader, err := trace.NewReader(strings.NewReader(testkit.ReadFile(t, testkit.Shared(t, "peers", "holosoma_g1_wbt", "trace.jsonl"))), "trace")
	testkit.Must(t, err)
	// The recording does not begin at the reference's first frame.
	loaded := testkit.LoadText(t, `extends: "`+testkit.Path("contracts", "holosoma_g1_wbt.cue")+`", contract: deployment: guards: start: "none"`)
	model := testkit.Stamp(t, loaded, []byte(testkit.ReadFile(t, testkit.RealModel(t, "holosoma_g1_wbt"))))
	controller, err := policy.Open(model, policy.Setup{Joints: reader.Header.Joints, Quaternion: policy.WXYZ, Signals: ownSignals, WithoutGuards: !guards})
	testkit.Must(t, err)
	recorder, err := controller.Record(record)
	testkit.Must(t, err)
	for line, err := reader.Next(); !errors.Is(err, io.EOF); line, err = reader.Next() {
		if line.Reset {
			controller.Reset()
		}
		for _, name := range ownSignals {
			numbers, _ := line.Numbers(name)
			vm.Buffer{Floats: controller.State().Signal(name)}.Set(numbers)
		}
		if guards && line.Index == 55 {
			copy(controller.State().RootQuat, []float32{0.8, 0, 0.6, 0})
		}
		command, err := controller.Tick(policy.Timing{})
		testkit.Must(t, err)
		check(line, command)
	}
	testkit.Must(t, recorder.Close())
}

func TestAReferenceInTheModelNeedsNothingOfTheRobot(t *testing.T) {
	dance(t, false, io.Discard, func(line *trace.Tick, command *policy.Command) {
		targets, _ := line.Numbers("target")
		for joint, want := range targets {
			if math.Abs(float64(command.Position[joint])-want) > 1e-4 {
				t.Fatalf("tick %d, joint %d: %g, and Holosoma gave %g", line.Index, joint, command.Position[joint], want)
			}
		}
	})
}

func TestTiltIsMeasuredFromTheModelsReferenceOnEveryBackEnd(t *testing.T) {
	var text strings.Builder
	dance(t, true, &text, func(line *trace.Tick, command *policy.Command) {
		if command.Stopped != (line.Index >= 55) {
			t.Fatalf("tick %d: stopped is %v", line.Index, command.Stopped)
		}
	})
	testkit.EachEngine(t, func(t *testing.T, via string) {
		if report := replayText(t, testkit.Ready(t, "holosoma_g1_wbt"), text.String(), via); report.Findings != nil || !strings.Contains(report.FirstStop.Reason, "from its reference") {
			t.Errorf("%v\n%+v", report.Findings, report.FirstStop)
		}
	})
}

// BeyondMimic trains with frame k on tick k, so each tick asks the model for the next one's.
func TestBeyondMimicsModelGivesEachTickItsOwnFrame(t *testing.T) {
	loaded := testkit.LoadText(t, `
		import "lockstep.cue/robot/g1"
		extends: "lockstep.cue/contract/holosoma_g1_wbt.cue"
		contract: {
			joints: g1.#BreadthFirstOrder
			action: scale: "0.25 * effort / kp"
			inputs: time_step: terms: [{name: "frame", formula: "tick + 1"}]
			outputs: {ref_pos_xyz: null, ref_quat_xyzw: null, body_quat_w: shape: [1, 14, 4]}
			reference: from_model: {joint_pos: "outputs.joint_pos", joint_vel: "outputs.joint_vel", anchor_quat: "quat_from(outputs.body_quat_w[28:32], wxyz)"}
		}`)
	model := testkit.Stamp(t, loaded, []byte(testkit.ReadFile(t, testkit.Shared(t, "peers", "formats", "beyondmimic_onnx", "beyondmimic_g1.onnx"))))
	controller, err := policy.Open(model, policy.Setup{Joints: contract.MotorOrder(loaded.Contract), Quaternion: policy.WXYZ, Signals: ownSignals, WithoutGuards: true})
	testkit.Must(t, err)
	var text strings.Builder
	recorder, err := controller.Record(&text)
	testkit.Must(t, err)
	const frames = 20
	for range frames + 3 {
		sway(controller.State(), 0)
		_, err := controller.Tick(policy.Timing{})
		testkit.Must(t, err)
	}
	testkit.Must(t, recorder.Close())
	reader, err := trace.NewReader(strings.NewReader(text.String()), "trace")
	testkit.Must(t, err)
	var given []float64
	for line, err := reader.Next(); !errors.Is(err, io.EOF); line, err = reader.Next() {
		inputs, _ := line.Numbers("inputs", "obs")
		seen := inputs[90:119]
		if given != nil && !slices.Equal(seen, given) {
			t.Errorf("tick %d does not observe the frame of the tick before", line.Index)
		}
		speeds := inputs[119:148]
		if rests := slices.Max(speeds) == 0 && slices.Min(speeds) == 0; rests != (line.Index >= frames) {
			t.Errorf("tick %d observes the velocities %v", line.Index, speeds)
		}
		given, _ = line.Numbers("outputs", "joint_pos")
		if line.Index < frames-1 && slices.Equal(seen, given) {
			t.Errorf("tick %d observes the frame that it asks for", line.Index)
		}
	}
	if report := replayText(t, loaded, text.String(), "interpreter"); report.Findings != nil {
		t.Error(report.Findings)
	}
}

const tracker = `
	robot: anchor: "pelvis"
	time: future_steps: [1]
	inputs: ahead: terms: [{name: "pose", formula: "vec(ref.joint_pos, ref.joint_vel, yaw(ref.anchor_quat))"}]
	deployment: publish_hz: 200`

func TestAClipPlaysToItsEndWithoutAllocating(t *testing.T) {
	loaded, withClip := biped(t, tracker), setup()
	withClip.Clip = testkit.WriteFile(t, "clip.csv", "t,root_qx,root_qy,root_qz,root_qw,left_hip,left_knee,right_hip,right_knee\n0,0,0,0,1,0,0,0,0\n0.1,0,0,0,1,1,0,0,0\n")
	controller, err := policy.Open(modelOf(t, loaded), withClip)
	testkit.Must(t, err)
	var ended []bool
	for now := time.Duration(0); now < 8*tick; now += tick {
		sway(controller.State(), now)
		_, _ = controller.Publish(policy.Timing{})
		sway(controller.State(), now)
		_, _ = controller.Tick(policy.Timing{})
		ended = append(ended, controller.ClipEnded())
	}
	if testkit.Must(t, controller.Stopped()); slices.Index(ended, true) != 5 {
		t.Errorf("a clip of 0.1 s ends at %v", ended)
	}
	if allocations := testing.AllocsPerRun(20, func() { sway(controller.State(), 0); _, _ = controller.Tick(policy.Timing{}) }); allocations > 0 {
		t.Errorf("%g allocations", allocations)
	}

	withClip.Signals = append(withClip.Signals, "ref.joint_pos")
	_, err = policy.Open(modelOf(t, loaded), withClip)
	testkit.WantError(t, err, "both the robot and Setup.Clip")
	_, err = policy.Open(modelOf(t, biped(t, "")), withClip)
	testkit.WantError(t, err, "takes no reference")
}
