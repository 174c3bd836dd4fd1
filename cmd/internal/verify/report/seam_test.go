package report_test

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/report"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func TestTrackingIsMeasuredAsThePolicySeesItsReference(t *testing.T) {
	// The robot walks along +y at 1 m/s, and the clip along +x from 3 m away. It jumps back after 20 ticks.
	walk := func(k int) object {
		return object{
			"joint_pos": []float64{0, 0}, "root_quat": yaw(math.Pi / 2), "root_pos": []float64{0, 0.02 * float64(k), 0.8},
			"ref": object{
				"steps": []int{0}, "joint_pos": [][]float64{{0, 0}},
				"anchor_pos": [][]float64{{3 + 0.02*float64(k%20), 0, 0.8}}, "anchor_quat": [][]float64{yaw(0)},
			},
		}
	}
	loop := &pb.Loop{LastFrame: pb.Loop_SAME_AS_FIRST, Travel: pb.Loop_JUMP_BACK}
	for name, c := range map[string]struct {
		playback      *pb.Playback
		readsPosition bool
		peak, degrees float64
	}{
		"a jump that the policy cannot see": {&pb.Playback{Align: pb.Reference_NONE, Loop: loop}, false, 20, 0},
		"a jump that it must follow":        {&pb.Playback{Loop: loop}, true, 400, 0},
		"a clip in the robot's world":       {&pb.Playback{Align: pb.Reference_NONE}, true, 1000 * math.Hypot(3.38, 0.78), 90},
	} {
		stated := hopper(t)
		stated.Playback = c.playback
		if c.readsPosition {
			stated.Signals = append(stated.Signals, &pb.Signal{
				Name: "root_pos", Type: pb.Signal_VECTOR, Frame: "world", Source: pb.Signal_ESTIMATED,
			})
		}
		r := report.New(stated)
		testkit.Must(t, r.Add(run(t, name, object{}, 40, walk)))
		peak, degrees := r.Runs[0].Figures["global_error_peak_mm"], r.Runs[0].Figures["orientation_error_deg"]
		if math.Abs(peak-c.peak) > 0.1 || math.Abs(degrees-c.degrees) > 0.01 {
			t.Errorf("%s: %g mm and %g°, want %g and %g", name, peak, degrees, c.peak, c.degrees)
		}
	}
}
