package report_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/cmd/internal/verify/report"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

type object = map[string]any

// hopper has a foot that is a metre in front of its swing joint, and a gripper.
func hopper(t testing.TB) *pb.Contract {
	return testkit.LoadText(t, `import "lockstep.cue/term"
		contract: {
			name: "hopper"
			robot: {name: "hopper", base: "floating", root: "trunk", anchor: "trunk", quaternion: "wxyz"}
			robot: joints: {swing: {limits: [-1, 1], body: "leg", axis: [0, 0, 1]}, grip: {limits: [0, 1], body: "foot", axis: [1, 0, 0]}}
			robot: bodies: {leg: {parent: "trunk", pos: [0, 0, 0]}, foot: {parent: "leg", pos: [1, 0, 0]}}
			joints: ["swing", "grip"]
			time: {control_hz: 50, tuned_hz: 50}
			actuators: {q0: 0, kp: 10, kd: 1, effort: 20}
			inputs: obs: terms: [term.#JointPos]
			action: {output: "actions", semantics: "target"}
			training: data: {hz: 50, label_offset: 0, state_column: "s", action_column: "a", grippers: ["grip"]}
		}`).Contract
}

// run writes a trace as it is read. Its joints are in another order than the contract's.
func run(t testing.TB, name string, header object, ticks int, tick func(k int) object) *trace.Reader {
	source, sink := io.Pipe()
	t.Cleanup(func() { _ = source.Close() })
	go func() {
		lines := json.NewEncoder(sink)
		header["trace"], header["dt"], header["joints"], header["quat"] = 1, 0.02, []string{"grip", "swing"}, "xyzw"
		err := lines.Encode(header)
		for k := 0; k < ticks && err == nil; k++ {
			err = lines.Encode(tick(k))
		}
		_ = sink.Close()
	}()
	reader, err := trace.NewReader(source, name)
	testkit.Must(t, err)
	return reader
}

func measure(t testing.TB, runs ...*trace.Reader) *report.Report {
	r := report.New(hopper(t))
	for _, ticks := range runs {
		testkit.Must(t, r.Add(ticks))
	}
	return r
}

func step(on bool) float64 {
	if on {
		return 1
	}
	return 0
}

func yaw(angle float64) []float64 { return []float64{0, 0, math.Sin(angle / 2), math.Cos(angle / 2)} }

// known is a run in which each figure has a closed form.
func known(k int) object {
	n, now := float64(k), 0.02*float64(k)
	sent := 0.025*n + 0.001*float64(k%2)
	return object{
		"stamps":  object{"sent": sent, "sampled": sent - 0.001*(n+1), "inferred": sent - 0.0005*(n+1)},
		"outputs": object{"actions": []float64{2*n - 99, 2*n - 98}},
		"target":  []float64{0.4 + 0.2*step(k >= 10), now * now * now}, "torque": []float64{20 * step(k >= 75), 0},
		"joint_pos": []float64{step(k >= 13), 0}, "root_quat": yaw(math.Pi / 2), "root_pos": []float64{5, 7 + 0.3*now, 0.8},
		// The reference heads along x, more slowly, and turns away after its first frame.
		"ref": object{
			"steps": []int{4, 1}, "joint_pos": [][]float64{{9, 9}, {step(k+1 >= 13), 0.1}},
			"anchor_pos": [][]float64{{9, 9, 9}, {0.2 * now, 1, 0.8}}, "anchor_quat": [][]float64{yaw(3), yaw(0.1 * step(k > 0))},
		},
		"foot_contact": object{"foot": k%10 < 5, "leg": false}, "contact": k >= 40, "contact_due": k >= 35, "success": k == 99,
	}
}

func TestEachFigureOfARunWithAKnownAnswer(t *testing.T) {
	var speeds float64
	for k := 1.0; k < 100; k++ {
		speed := 0.0004 * (3*k*k - 3*k + 1)
		speeds += speed * speed
	}
	mean := 0.025 + 0.001/99
	want := map[string]float64{
		"success_percent": 100, "rate_hz": 1 / mean, "jitter_ms": math.Sqrt(1 - 1/99.0/99), "longest_interval_ms": 26,
		"latency_p50_ms": 50, "latency_p95_ms": 95, "inference_p50_ms": 25, "inference_p95_ms": 47.5,
		"action_p1": -98, "action_p5": -90, "action_p50": 0, "action_p95": 90, "action_p99": 98,
		"targets_past_limits_percent": 49.0 / 2, "torques_saturated_percent": 25.0 / 2,
		"target_velocity_rms": math.Sqrt((speeds + 100) / 198), "target_velocity_peak": 0.0004 * (3*99*99 - 3*99 + 1),
		"target_jerk_rms": math.Sqrt((97*36 + 6*25000*25000) / 194.0), "torque_change_rms": 1000 / math.Sqrt(198),
		"joint_error_rms": 0.1 / math.Sqrt2, "local_error_mm": 1000 * math.Sin(0.05), "global_error_mm": 98, "global_error_peak_mm": 196,
		"orientation_error_deg": 0.1 * 98 / 99 * 180 / math.Pi, "foot_slip_mm_s": 300,
		"first_contact_s": 0.8, "first_contact_error_ms": 100, "first_gripper_edge_s": 0.26, "gripper_lag_ms": 60,
	}
	got := measure(t, run(t, "known", object{}, 100, known)).Runs[0]
	if diff := cmp.Diff(want, got.Figures, cmpopts.EquateApprox(2e-5, 0)); diff != "" || len(want) != len(report.Figures) {
		t.Errorf("(-want +got):\n%s%v", diff, got.Missing)
	}
	if !cmp.Equal(got.PastLimits, []report.Count{{"swing", 49}}) || !cmp.Equal(got.Saturated, []report.Count{{"grip", 25}}) {
		t.Error(got.PastLimits, got.Saturated)
	}
}

func TestWhatIsMissingIsSaidAndNothingIsMeasuredAcrossAGap(t *testing.T) {
	r := measure(t, run(t, "bare", object{}, 30, func(k int) object {
		return object{"reset": k == 10, "dropped": 3 * step(k == 20), "target": []float64{0, float64(k / 10)}}
	}))
	remarks := strings.Join(r.Remarks(), "\n")
	if figures := r.Runs[0].Figures; len(figures) != 4 || figures["target_velocity_peak"] != 0 || !strings.Contains(remarks, "latency needs stamps.sampled and stamps.sent") {
		t.Error(figures, remarks)
	}
}

func TestCategoriesComeWorstFirst(t *testing.T) {
	ticks := []object{
		{"success": true},
		{"reset": true, "category": "dance"},
		{"failure_stage": "landing"},
		{"reset": true, "category": "kneel", "success": true},
		{"reset": true, "category": "kneel", "failure_stage": "landing"},
		{"reset": true, "category": "kneel", "failure_stage": "rising"},
	}
	r := measure(t,
		run(t, "a", object{"category": "walk"}, len(ticks), func(k int) object { return ticks[k] }),
		run(t, "b", object{"category": "walk", "success": true}, 1, func(int) object { return object{} }))
	got := lists.Map(r.Categories, func(c *report.Column) string {
		return fmt.Sprintf("%s %d %.0f", c.Name, c.Episodes, c.Figures["success_percent"])
	})
	if !cmp.Equal(got, []string{"dance 1 0", "kneel 3 33", "walk 2 100"}) || !cmp.Equal(r.Runs[0].Stages, []report.Count{{"landing", 2}, {"rising", 1}}) {
		t.Error(got, r.Runs[0].Stages)
	}
}

func TestTicksThatAreRefused(t *testing.T) {
	for want, tick := range map[string]object{
		"run:3: torque has 3 values":  {"torque": []float64{1, 2, 3}},
		"in the middle of an episode": {"category": "late"},
		"must be true or false":       {"success": "yes"},
		"where a number is needed":    {"stamps": object{"sent": "noon"}},
	} {
		ticks := []object{{}, tick}
		err := report.New(hopper(t)).Add(run(t, "run", object{}, len(ticks), func(k int) object { return ticks[k] }))
		testkit.WantError(t, err, want)
	}
}

func TestMemoryIsFlat(t *testing.T) {
	live := func(ticks int) uint64 {
		r := measure(t, run(t, "long", object{}, ticks, func(k int) object { return known(k % 100) }))
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&memory)
		runtime.KeepAlive(r)
		return memory.HeapAlloc
	}
	if short, long := live(2000), live(20000); long > short+100_000 {
		t.Errorf("%d bytes, and %d for ten times the ticks", short, long)
	}
}
