package bench

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/backend/generate"
	"github.com/lockstep/lockstep/internal/testkit"
)

// manyTrackers is tracker31 on a robot with some copies of each limb, all written out.
func manyTrackers(b *testing.B, copies int) string {
	robot := testkit.Ready(b, "tracker31").Contract.Robot
	var text, order strings.Builder
	for n := range copies {
		rename := func(name string) string {
			if name == robot.Root || n == 0 {
				return name
			}
			return strings.Replace(name, "_", fmt.Sprintf("_%d_", n), 1)
		}
		for _, joint := range robot.Joints {
			fmt.Fprintf(&text, "joints: %s: {body: %q, axis: [%g, %g, %g], limits: [%g, %g]}\n",
				rename(joint.Name), rename(joint.Body), joint.Axis[0], joint.Axis[1], joint.Axis[2], joint.Limits.GetMin(), joint.Limits.GetMax())
			fmt.Fprintf(&order, "%q,", rename(joint.Name))
		}
		for _, body := range robot.Bodies {
			fmt.Fprintf(&text, "bodies: %s: {parent: %q, pos: [%g, %g, %g]}\n", rename(body.Name), rename(body.Parent), body.Pos[0], body.Pos[1], body.Pos[2])
		}
	}
	return testkit.WriteFile(b, "tracker.cue", strings.NewReplacer(
		`"lockstep.cue/robot/humanoid31"`, "",
		"humanoid31.#Robot", `{name: "many", base: "floating", root: "pelvis", quaternion: "wxyz", motors: [`+order.String()+"]\n"+text.String()+"}",
		"humanoid31.#MotorOrder", "["+order.String()+"]",
	).Replace(testkit.ReadFile(b, testkit.Path("contracts", "tracker31.cue"))))
}

func BenchmarkGrowth(b *testing.B) {
	paths := [2]string{manyTrackers(b, 1), manyTrackers(b, 10)}
	measure := func(command func(b *testing.B, path string)) func(*testing.B) {
		return func(b *testing.B) {
			var times, bytes [2][]float64
			for b.Loop() {
				for i, path := range paths {
					var before, after runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&before)
					start := time.Now()
					command(b, path)
					times[i] = append(times[i], time.Since(start).Seconds()*1000)
					runtime.ReadMemStats(&after)
					bytes[i] = append(bytes[i], float64(after.TotalAlloc-before.TotalAlloc)/(1<<20))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times[0]), "ms@31")
			b.ReportMetric(median(times[1])/median(times[0]), "time-ratio@310")
			b.ReportMetric(median(bytes[0]), "MiB@31")
			b.ReportMetric(median(bytes[1])/median(bytes[0]), "memory-ratio@310")
		}
	}
	b.Run("check", measure(func(b *testing.B, path string) { testkit.Load(b, path) }))
	b.Run("gen", measure(func(b *testing.B, path string) {
		_, err := generate.Files(testkit.Load(b, path).Contract, "tracker", []string{"go"})
		testkit.Must(b, err)
	}))
}
