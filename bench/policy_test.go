//go:build linux

package bench

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func quantile(times []time.Duration, share float64) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return float64(sorted[int(share*float64(len(sorted)-1))]) / float64(time.Microsecond)
}

// swaying is a robot near its default pose, whose signals are ready to copy.
type swaying struct {
	names   []string
	samples [samples][][]float32
	next    int
	// writes has the time of each command, while it has room.
	writes []time.Duration
	start  time.Time
}

func openSwaying(b *testing.B, loaded *load.Loaded, path string) (*policy.Controller, *swaying) {
	robot := &swaying{names: contract.Names(loaded.Program.Observe().Inputs)}
	controller, err := policy.Open(path, policy.Setup{
		Joints: contract.MotorOrder(loaded.Contract), Quaternion: policy.WXYZ, Signals: robot.names, Anchor: loaded.Contract.Robot.Anchor,
	})
	testkit.Must(b, err)
	for i := range robot.samples {
		for _, name := range robot.names {
			values := make([]float32, len(controller.State().Signal(name)))
			for at := range values {
				values[at] = float32(0.003 * math.Sin(float64(i+at)))
				if name == "joint_pos" || name == "ref.joint_pos" {
					values[at] += controller.DefaultPose()[at%len(controller.DefaultPose())]
				} else if at%4 == 0 && (name == "root_quat" || name == "ref.anchor_quat") {
					values[at] = 1
				}
			}
			robot.samples[i] = append(robot.samples[i], values)
		}
	}
	return controller, robot
}

func (s *swaying) Read(state *policy.State) (time.Duration, error) {
	s.next = (s.next + 1) % samples
	for i, name := range s.names {
		copy(state.Signal(name), s.samples[s.next][i])
	}
	return 0, nil
}

func (s *swaying) Write(*policy.Command) error {
	if len(s.writes) < cap(s.writes) {
		s.writes = append(s.writes, time.Since(s.start))
	}
	return nil
}

// baseline is bench/cpp/inference.cpp.
type baseline struct {
	open      func(path string) uintptr
	timeRuns  func(network uintptr, times *time.Duration, count int32)
	bandwidth func(bytes uintptr) float64
}

func newBaseline(b *testing.B) (base baseline) {
	environment, path := filepath.Join(testkit.Python(b), "..", ".."), filepath.Join(b.TempDir(), "inference.so")
	testkit.Output(b, exec.Command("c++", "-std=c++17", "-O3", "-march=native", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "cpp/inference.cpp", "-o", path,
		"-isystem", environment+"/include/onnxruntime/core/session", "-L", environment+"/lib", "-Wl,-rpath,"+environment+"/lib", "-lonnxruntime"))
	library, err := purego.Dlopen(path, purego.RTLD_NOW)
	testkit.Must(b, err)
	purego.RegisterLibFunc(&base.open, library, "open_network")
	purego.RegisterLibFunc(&base.timeRuns, library, "time_runs")
	purego.RegisterLibFunc(&base.bandwidth, library, "read_bandwidth")
	return base
}

// BenchmarkWholeTick times observe, infer and act, with guards, beside ONNX Runtime's inference alone.
func BenchmarkWholeTick(b *testing.B) { eachActor(b, wholeTick) }

func eachActor(b *testing.B, measure func(*testing.B, baseline, *load.Loaded, []byte)) {
	base := newBaseline(b)
	for _, name := range slices.DeleteFunc(slices.Clone(testkit.Recorded), func(name string) bool { return name == "holosoma_g1_wbt" }) {
		b.Run(name, func(b *testing.B) {
			loaded, model := testkit.Ready(b, name), []byte(testkit.ReadFile(b, testkit.RealModel(b, name)))
			if name == "protomotions_g1" {
				// Its real actor, of this size, is not among the recordings.
				model = testkit.Model(b, testkit.Perceptron(loaded, "Relu", slices.Repeat([]int{1024}, 6)...), nil)
			}
			measure(b, base, loaded, model)
		})
	}
}

func wholeTick(b *testing.B, base baseline, loaded *load.Loaded, model []byte) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	path := testkit.Stamp(b, loaded, model)
	controller, robot := openSwaying(b, loaded, path)
	network := base.open(path)
	runtime.GC()
	var ours, theirs []time.Duration
	// The first of a batch finds the other side's weights in the cache, and is left out.
	var batch [21]time.Duration
	for b.Loop() {
		controller.Reset()
		for i := range batch {
			start := time.Now()
			_, _ = robot.Read(controller.State())
			command, err := controller.Tick(policy.Timing{})
			if batch[i] = time.Since(start); err != nil || command.Stopped {
				b.Fatal(err, controller.Stopped())
			}
		}
		ours = append(ours, batch[1:]...)
		base.timeRuns(network, &batch[0], int32(len(batch)))
		theirs = append(theirs, batch[1:]...)
	}
	reportTimes(b, ours, theirs)
	reached := float64(len(model)) / quantile(ours, 0.5) * 1e6
	b.ReportMetric(reached/1e9, "GB/s")
	b.ReportMetric(100*reached/base.bandwidth(uintptr(len(model))), "%-of-a-bare-read")
	b.ReportMetric(100*reached/base.bandwidth(256<<20), "%-of-main-memory")
}

func reportTimes(b *testing.B, ours, theirs []time.Duration) {
	b.ReportMetric(0, "ns/op")
	for side, times := range map[string][]time.Duration{"tick": ours, "ort": theirs} {
		for statistic, share := range map[string]float64{"p50": 0.5, "p99": 0.99, "worst": 1} {
			b.ReportMetric(quantile(times, share), fmt.Sprintf("%s-%s-µs", side, statistic))
		}
	}
	b.ReportMetric(quantile(ours, 0.5)/quantile(theirs, 0.5), "ratio")
}

// BenchmarkColdTick is BenchmarkWholeTick as a robot meets it: once in 20 ms, after other work has filled the caches.
func BenchmarkColdTick(b *testing.B) { eachActor(b, coldTick) }

func coldTick(b *testing.B, base baseline, loaded *load.Loaded, model []byte) {
	const period, cacheLine = 20 * time.Millisecond, 64
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	path := testkit.Stamp(b, loaded, model)
	controller, robot := openSwaying(b, loaded, path)
	network := base.open(path)
	other := make([]byte, 128<<20)
	wait := func() {
		due := time.Now().Add(period)
		for at := 0; at < len(other); at += cacheLine {
			other[at]++
		}
		time.Sleep(time.Until(due))
	}
	runtime.GC()
	var ours, theirs []time.Duration
	for b.Loop() {
		wait()
		start := time.Now()
		_, _ = robot.Read(controller.State())
		command, err := controller.Tick(policy.Timing{})
		ours = append(ours, time.Since(start))
		if err != nil || command.Stopped {
			b.Fatal(err, controller.Stopped())
		}
		wait()
		theirs = append(theirs, 0)
		base.timeRuns(network, &theirs[len(theirs)-1], 1)
	}
	reportTimes(b, ours, theirs)
}

// BenchmarkJitter runs the loop on the system's clock at 50 Hz, with 1000 Hz publishing and a trace. Give it -benchtime 1x.
func BenchmarkJitter(b *testing.B) {
	const length = 30 * time.Second
	loaded := testkit.LoadText(b, `extends: "lockstep.cue/contract/holosoma_g1_loco.cue", contract: deployment: publish_hz: 1000`)
	path := testkit.Stamp(b, loaded, []byte(testkit.ReadFile(b, testkit.RealModel(b, "holosoma_g1_loco"))))
	for _, busy := range []int{0, runtime.NumCPU(), 4 * runtime.NumCPU()} {
		b.Run(fmt.Sprint(busy, "_busy_processes"), func(b *testing.B) {
			ctx, cancel := context.WithTimeout(b.Context(), length)
			defer cancel()
			for range busy {
				testkit.Must(b, exec.CommandContext(ctx, "sh", "-c", "while :; do :; done").Start())
			}
			controller, robot := openSwaying(b, loaded, path)
			file, err := os.Create(filepath.Join(b.TempDir(), "trace.jsonl"))
			testkit.Must(b, err)
			recorder, err := controller.Record(file)
			testkit.Must(b, err)
			late, latency := make([]time.Duration, 0, 2000), make([]time.Duration, 0, 2000)
			loop, err := policy.NewLoop(controller, robot, policy.LoopOptions{OnTick: func(s policy.Stamps) {
				late, latency = append(late, s.Sampled-s.Due), append(latency, s.Sent-s.Sampled)
			}})
			testkit.Must(b, err)
			runtime.GC()
			robot.writes, robot.start = make([]time.Duration, 0, 40_000), time.Now()
			if reason := loop.Run(ctx); reason.Error() != context.DeadlineExceeded.Error() {
				b.Log("stopped: ", reason)
			}
			testkit.Must(b, recorder.Close())
			var gaps []time.Duration
			for i := range robot.writes[1:] {
				gaps = append(gaps, robot.writes[i+1]-robot.writes[i])
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(robot.writes))/time.Since(robot.start).Seconds(), "sent/s")
			for name, times := range map[string][]time.Duration{"late": late, "latency": latency, "gap": gaps} {
				for statistic, share := range map[string]float64{"p50": 0.5, "p99": 0.99, "worst": 1} {
					b.ReportMetric(quantile(times, share), fmt.Sprintf("%s-%s-µs", name, statistic))
				}
			}
		})
	}
}
