//go:build linux

package bench

import (
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
)

// BenchmarkNetworks times the built-in executor beside ONNX Runtime, on PyTorch's exports of other networks than
// perceptrons.
func BenchmarkNetworks(b *testing.B) {
	base, dir := newBaseline(b), b.TempDir()
	script := testkit.Path("internal", "runtime", "network", "builtin", "testdata", "exports.py")
	testkit.Output(b, exec.Command(testkit.Python(b), script, dir))
	paths, err := filepath.Glob(filepath.Join(dir, "*.onnx"))
	testkit.Must(b, err)
	for _, path := range paths {
		b.Run(strings.TrimSuffix(filepath.Base(path), ".onnx"), func(b *testing.B) { bareNetwork(b, base, path) })
	}
}

func bareNetwork(b *testing.B, base baseline, path string) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	model, err := onnxfile.Read(path)
	testkit.Must(b, err)
	outputs := model.Outputs()
	outputs[0].Shape[0] = 1 // the exporter may leave it open
	n, err := network.Open(model, model.Inputs(), outputs, network.Options{})
	testkit.Must(b, err)
	if !strings.HasPrefix(n.Executor, "built-in") {
		b.Fatal("it runs in ", n.Executor)
	}
	for at := range n.Inputs[0].Data {
		n.Inputs[0].Data[at] = float32(math.Sin(float64(at)) / 2)
	}
	session := base.open(path)
	var ours, theirs []time.Duration
	var batch [60]time.Duration
	for b.Loop() {
		ours = append(ours, timeBatch(func() { _ = n.Run("") })...)
		base.timeRuns(session, &batch[0], int32(len(batch)))
		theirs = append(theirs, batch[len(batch)/2:]...)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(quantile(ours, 0.5), "run-p50-µs")
	b.ReportMetric(quantile(theirs, 0.5), "ort-p50-µs")
	b.ReportMetric(quantile(ours, 0.5)/quantile(theirs, 0.5), "ratio")
}
