package replay_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
)

func replayText(loaded *load.Loaded, text string, options replay.Options) (*replay.Report, error) {
	ticks, err := trace.NewReader(strings.NewReader(text), "run.jsonl")
	if err != nil {
		return nil, err
	}
	return replay.Run(loaded.Controller, ticks.Header, ticks.Next, options)
}

func replayShared(t *testing.T, contract, path, via string, tolerance float64) *replay.Report {
	t.Helper()
	options := replay.Defaults()
	options.Via = via
	if tolerance > 0 {
		options.InputTolerance, options.CommandTolerance = tolerance, tolerance
	}
	report, err := replayText(testkit.Ready(t, contract), testkit.ReadFile(t, testkit.Shared(t, path)), options)
	testkit.SkipForWantOfTool(t, err)
	testkit.Must(t, err)
	return report
}

func TestRecordedControllers(t *testing.T) {
	testkit.Shared(t)
	type recording struct {
		contract, trace string
		tolerance       float64
	}
	recordings := []recording{
		{"variants/protomotions_g1_unified", "protomotions_g1/trace_unified.jsonl", 0},
		{"variants/protomotions_g1_filtered", "protomotions_g1/trace_filtered.jsonl", 0},
		// That recording's quaternions are up to 4e-5 off unit length, and ProtoMotions does not normalise them.
		{"variants/protomotions_g1_training", "protomotions_g1/trace_training.jsonl", 2e-4},
		{"tron1_wheelfoot", "tron1_wheelfoot/trace_stand_in.jsonl", 0},
	}
	// GMT does not normalise the quaternions that it interpolates.
	tolerances := map[string]float64{"gmt": 2e-4}
	for _, name := range slices.Concat(testkit.Recorded, testkit.Structured) {
		recordings = append(recordings, recording{name, name + "/trace.jsonl", tolerances[name]})
	}
	for _, r := range recordings {
		t.Run(r.contract, func(t *testing.T) {
			t.Parallel()
			testkit.EveryEngine(t, func(t *testing.T, via string) {
				report := replayShared(t, r.contract, "peers/"+r.trace, via, r.tolerance)
				testkit.Must(t, report.Findings.Err())
				// No recording holds the gains. Parkour's depth frames are in a file of their own, with its own test.
				absent := []string{"kp", "kd", "inputs.depth_encoder/depth"}
				gaps := slices.DeleteFunc(report.Gaps, func(gap replay.Gap) bool { return slices.Contains(absent, gap.Key) })
				if report.Ticks < 30 || report.Episodes != 2 || len(gaps) > 0 {
					t.Errorf("the whole trace was not compared: %+v", report)
				}
				t.Logf("inputs %.2g, commands %.2g", *report.InputError, *report.CommandError)
			})
		})
	}
}

func TestRecordedOutputsAreThoseOfTheBuiltInExecutor(t *testing.T) {
	for _, name := range testkit.Recorded {
		loaded, options := testkit.Ready(t, name), replay.Defaults()
		model, err := onnxfile.Read(testkit.RealModel(t, name))
		testkit.Must(t, err)
		options.Network, err = stamp.Network(loaded.Controller, model, network.Options{})
		testkit.Must(t, err)
		report, err := replayText(loaded, testkit.ReadFile(t, testkit.Shared(t, "peers", name, "trace.jsonl")), options)
		testkit.Must(t, errors.Join(err, report.Findings.Err()))
		t.Logf("%s: outputs %.2g (%s)", name, *report.OutputError, options.Network.Executor)
		if !strings.HasPrefix(options.Network.Executor, "built-in") {
			t.Errorf("%s runs on %s", name, options.Network.Executor)
		}
	}
}

func TestFaultyTracesNameTheTickTermAndJoint(t *testing.T) {
	testkit.Shared(t)
	type place struct {
		Tick        int
		Term, Joint string
	}
	for _, c := range []struct {
		contract, trace string
		want            []place
	}{
		{"unitree_lab_g1", "faulty/quat-order.jsonl", []place{{0, "projected_gravity", ""}}},
		{"unitree_lab_g1", "faulty/frame+action-scale.jsonl", []place{{0, "base_ang_vel", ""}, {0, "target", "waist_roll_joint"}}},
		{"unitree_lab_g1", "faulty/history-fill.jsonl", []place{
			{0, "base_ang_vel", ""}, {0, "projected_gravity", ""}, {0, "command", ""}, {0, "joint_pos_rel", "left_shoulder_roll_joint"}, {0, "joint_vel", "left_hip_yaw_joint"},
		}},
		{"protomotions_g1", "peers/protomotions_g1/trace_filtered.jsonl", []place{{1, "target", "left_hip_yaw_joint"}, {2, "previous_target", "left_hip_yaw_joint"}}},
		{"protomotions_g1", "peers/protomotions_g1/trace_training.jsonl", []place{{1, "previous_target", "right_knee_joint"}}},
	} {
		t.Run(c.trace, func(t *testing.T) {
			t.Parallel()
			testkit.EveryEngine(t, func(t *testing.T, via string) {
				var got []place
				for _, f := range replayShared(t, c.contract, c.trace, via, 2e-4).Findings {
					d := f.Details.(*replay.Difference)
					got = append(got, place{d.Tick, d.Term, d.Joint})
				}
				if diff := cmp.Diff(c.want, got); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestRecordedChunks(t *testing.T) {
	for _, c := range [][2]string{
		{"act_chunking", "act_dense"}, {"act_chunking", "lerobot_oldest"}, {"variants/act_chunking_queue", "act_queue"},
		{"variants/act_chunking_newest", "lerobot_newest"}, {"variants/act_chunking_newest_strong", "lerobot_newest_strong"},
		{"act_chunking", "act_zeros"},
	} {
		t.Run(c[1], func(t *testing.T) {
			t.Parallel()
			testkit.EachEngine(t, func(t *testing.T, via string) {
				report := replayShared(t, c[0], "peers/act_chunking/trace_"+c[1]+".jsonl", via, 0)
				t.Logf("inputs %.2g, commands %.2g", *report.InputError, *report.CommandError)
				if report.Ticks != 30 || (report.Findings != nil) != (c[1] == "act_zeros") {
					t.Errorf("%d ticks: %v", report.Ticks, report.Findings)
				}
			})
		})
	}
	if replayShared(t, "act_chunking", "peers/act_chunking/trace_lerobot_newest.jsonl", "interpreter", 0).Findings == nil {
		t.Error("weights in the other direction pass")
	}
}
