package explain_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

// BenchmarkExplain gives its time over that of a replay, on a recording that is repeated for a minute.
func BenchmarkExplain(b *testing.B) {
	controller := testkit.Ready(b, "unitree_lab_g1").Controller
	for name, c := range map[string]struct{ path, old, new string }{
		"clean": {path: "peers/unitree_lab_g1/trace"}, "rounded": {path: "faulty/history-fill"}, "two faults": {path: "faulty/frame+action-scale"},
		"no answer": {"faulty/frame+action-scale", "7", "3"},
	} {
		b.Run(name, func(b *testing.B) {
			header, ticks, _ := strings.Cut(testkit.ReadFile(b, testkit.Shared(b, c.path+".jsonl")), "\n")
			var log bytes.Buffer
			log.WriteString(header + "\n")
			for line := range strings.Lines(strings.Repeat(ticks, 50)) {
				signals, rest, _ := strings.Cut(line, `"inputs"`)
				log.WriteString(signals + `"inputs"` + strings.ReplaceAll(rest, c.old, c.new))
			}
			timed := func(do func(*trace.Reader) error) float64 {
				start := time.Now()
				reader, err := trace.NewReader(bytes.NewReader(log.Bytes()), "run.jsonl")
				testkit.Must(b, err)
				testkit.Must(b, do(reader))
				return time.Since(start).Seconds()
			}
			options := replay.Defaults()
			// A replay that lists differences is slower, and would flatter the ratio.
			options.InputTolerance, options.CommandTolerance = 1e9, 1e9
			for b.Loop() {
				replayed := timed(func(r *trace.Reader) error { _, err := replay.Run(controller, r.Header, r.Next, options); return err })
				b.ReportMetric(timed(func(r *trace.Reader) error { _, err := explain.Trace(controller, r, explain.Defaults()); return err })/replayed, "explain/replay")
			}
		})
	}
}
