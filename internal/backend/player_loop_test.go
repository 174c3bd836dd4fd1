package backend_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

// walk leans forward and goes round a circle, or straight on if its turn is 0. It swings the joint a once in a lap.
type walk struct {
	start spatial.Pose
	// turn is in rad per tick.
	turn float64
}

const (
	lapTicks  = 5
	walkStep  = 0.03
	walkSpeed = 50 * walkStep
)

func (w walk) at(tick int) spatial.Pose {
	angle := w.turn * float64(tick)
	pose := spatial.Pose{Pos: spatial.Vector{walkStep * float64(tick), 0, 0}, Quat: spatial.FromRollPitchYaw(0, 0.2, angle)}
	if w.turn != 0 {
		pose.Pos = spatial.Vector{math.Sin(angle), 1 - math.Cos(angle), 0}.Scale(walkStep / w.turn)
	}
	return w.start.Mul(pose)
}

func swing(tick int) float64 { return 0.1 * float64(tick%lapTicks) }

// clip holds one lap with its true velocities, as if motion resample had written it.
func (w walk) clip(t *testing.T) string {
	text := "# lockstep clip: hz=50 quaternions=wxyz end=loop\nt,a"
	for suffix := range strings.FieldsSeq("x y z qw qx qy qz vx vy vz wx wy wz") {
		text += ",base_" + suffix
	}
	for tick := range lapTicks + 1 {
		pose := w.at(tick)
		text += fmt.Sprint("\n", 0.02*float64(tick), ",", swing(tick))
		for _, value := range slices.Concat(pose.Pos[:], pose.Quat[:], w.velocity(tick), w.spin()) {
			text += fmt.Sprint(",", value)
		}
	}
	return testkit.WriteFile(t, "clip.csv", text+"\n")
}

func (w walk) velocity(tick int) []float64 {
	velocity := spatial.FromYaw(w.at(tick).Quat.Yaw()).Rotate(spatial.Vector{walkSpeed, 0, 0})
	return velocity[:]
}

func (w walk) spin() []float64 { return []float64{0, 0, 50 * w.turn} }

// reference gives the walk's signals at some ticks, with quaternions as xyzw.
func (w walk) reference(ticks ...int) values {
	all := values{}
	for _, tick := range ticks {
		pose := w.at(tick)
		all["ref.anchor_pos"] = append(all["ref.anchor_pos"], pose.Pos[:]...)
		all["ref.anchor_quat"] = append(all["ref.anchor_quat"], pose.Quat.XYZW()...)
		all["ref.anchor_lin_vel"] = append(all["ref.anchor_lin_vel"], w.velocity(tick)...)
		all["ref.anchor_ang_vel"] = append(all["ref.anchor_ang_vel"], w.spin()...)
	}
	return all
}

func placed(x, y, z, yaw float64) spatial.Pose {
	return spatial.Pose{Pos: spatial.Vector{x, y, z}, Quat: spatial.FromYaw(yaw)}
}

func standingAt(pose spatial.Pose) values {
	return values{"root_pos": pose.Pos[:], "root_quat": pose.Quat.XYZW()}
}

const walker = `
	robot: anchor: "base"
	time: future_steps: [0, 7]
	signals: root_pos: source: "estimated"
	inputs: obs: {step_layout: "per_term", terms: [
		{name: "place", formula: "ref.anchor_pos - anchor_pos"},
		{name: "turn", formula: "rpy(ref.anchor_quat)"},
		{name: "speeds", formula: "vec(ref.anchor_lin_vel, ref.anchor_ang_vel, ref.joint_pos.a)"},
	]}
	deployment: stop: mode: "hold"
`

const ownSignals = `
	signals: {
		"ref.wind": {type: "vector", frame: "world", unit: "m/s", source: "given", per_step: true}
		"ref.hands": {type: "array", shape: [2, 3], unit: "m", source: "given", aligned_as: "position"}
		"ref.gaze": {type: "quaternion", frame: "head", source: "given"}
	}
	inputs: own: terms: [{name: "own", formula: "vec(ref.wind, ref.hands, rpy(ref.gaze))"}]
`

// ownIn gives those signals in a world whose origin has a pose.
func ownIn(world spatial.Pose, tick int) values {
	wind := world.Quat.Rotate(spatial.Vector{1, float64(tick / 4), 0.5})
	left, right := world.Apply(spatial.Vector{0.3, 0.2, 0.4}), world.Apply(spatial.Vector{0.3, -0.2, 0.1})
	gaze := world.Quat.Mul(spatial.FromRollPitchYaw(0.1, 0.2, 0.3))
	return values{"ref.wind": slices.Repeat(wind[:], 2), "ref.hands": append(left[:], right[:]...), "ref.gaze": gaze.XYZW()}
}

func merged(all ...values) values {
	sum := values{}
	for _, some := range all {
		for name, numbers := range some {
			sum[name] = numbers
		}
	}
	return sum
}

func TestALoopGoesOnRoundItsCircleAndOwnSignalsTurnWithIt(t *testing.T) {
	t.Parallel()
	loaded := testkit.Load(t, variant(t, walker+ownSignals+`
		playback: loop: {last_frame: "same_as_first", travel: "go_on_turning"}
		training: {bodies: ["base"], rewards_times_dt: false}
		training: rewards: near: {weight: 1, formula: "sum(norm(ref.body_pos_w)) * sum(yaw(ref.body_quat_w))"}`))
	// The clip's heading passes pi within its lap.
	recorded := walk{placed(0.5, -0.3, 0.7, 3), 0.06}
	var ticks []tick
	for _, start := range []spatial.Pose{placed(-0.4, 0.2, 0.7, 1), placed(0.1, 0.3, 0.7, 2.5)} {
		for now := range 2*lapTicks + 2 {
			played := walk{start, recorded.turn}.reference(now, now+7)
			played["ref.joint_pos"] = []float64{0, 0, swing(now), 0, 0, swing(now + 7)}
			given := merged(standingAt(start), ownIn(recorded.start, now))
			ticks = append(ticks, tick{reset: now == 0, given: given, want: merged(played, ownIn(start, now))})
		}
	}
	for name, follow := range followers(t, loaded) {
		t.Run(name, func(t *testing.T) {
			got, err := follow(t, recorded.clip(t), ticks)
			testkit.Must(t, err)
			for i, now := range ticks {
				wantNear(t, fmt.Sprint("tick ", i), now.want, got[i], name == "policy")
			}
			// The runtime blanks its state after each tick, and resamples a clip that was not prepared.
			if name != "policy" {
				wantTurnedOnce(t, follow, recorded.clip(t), ticks[:2], got[0])
				held := strings.Replace(testkit.ReadFile(t, recorded.clip(t)), "end=loop", "end=hold", 1)
				_, err = follow(t, testkit.WriteFile(t, "held.csv", held), ticks)
				testkit.WantError(t, err, "end=loop")
			}
		})
	}
	t.Run("trainer", func(t *testing.T) { wantTrained(t, loaded, recorded, recorded.reference) })
}

// wantTurnedOnce has a caller leave its own signals as the first tick has aligned them.
func wantTurnedOnce(t *testing.T, follow follower, clip string, ticks []tick, first values) {
	t.Helper()
	ticks = slices.Clone(ticks)
	ticks[1].given = first
	got, err := follow(t, clip, ticks)
	testkit.Must(t, err)
	wantNear(t, "left as it was", ticks[1].want, got[1], false)
}

// wantNear compares signals, but for a quaternion's sign and the unread joints. The runtime has
// blanked those that the caller supplies by the time they are seen.
func wantNear(t *testing.T, where string, want, got values, skipOwn bool) {
	t.Helper()
	for name, wanted := range want {
		seen := slices.Clone(got[name])
		switch {
		case skipOwn && ownIn(placed(0, 0, 0, 0), 0)[name] != nil:
			continue
		case name == "ref.joint_pos":
			seen = eachRow(seen, 3, func(row []float64) { row[0], row[1] = 0, 0 })
		case strings.Contains(name, "quat") || name == "ref.gaze":
			for at := 0; at < len(seen); at += 4 {
				near := spatial.Quaternion(seen[at:]).Near(spatial.Quaternion(wanted[at:]))
				copy(seen[at:], near[:])
			}
		}
		if diff := cmp.Diff(wanted, seen, cmpopts.EquateApprox(0, 1e-5)); diff != "" {
			t.Fatalf("%s: %s (-want +got):\n%s", where, name, diff)
		}
	}
}

const printReference = `
import json, sys, torch
from policy import JOINTS, training
trainer = training.Trainer(JOINTS, "xyzw", 3, bodies=["base"])
signals = training.Reference(trainer, sys.argv[1]).at(torch.tensor([0, 4, 13]))
print(json.dumps({name.replace("ref_", "ref."): value.flatten().tolist() for name, value in signals.items()}))
`

func wantTrained(t *testing.T, loaded *load.Loaded, recorded walk, reference func(ticks ...int) values) {
	dir := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
	var got values
	printed := testkit.Output(t, testkit.PythonCommand(t, dir, "-c", printReference, recorded.clip(t)))
	testkit.Must(t, json.Unmarshal([]byte(printed), &got))
	want, now := reference(0, 7, 4, 11, 13, 20), reference(0, 4, 13)
	want["ref.body_pos_w"], want["ref.body_quat_w"] = now["ref.anchor_pos"], now["ref.anchor_quat"]
	wantNear(t, "trainer", want, got, false)
}

func TestEachTravelOfALoop(t *testing.T) {
	t.Parallel()
	straight, curved := walk{placed(0.5, -0.3, 0.7, 3), 0}, walk{placed(0.5, -0.3, 0.7, 3), 0.06}
	for _, c := range []struct {
		travel string
		walk
		frame func(tick int) int
	}{
		{"go_on", straight, func(tick int) int { return tick }},
		{"go_on_turning", straight, func(tick int) int { return tick }},
		{"jump_back", curved, func(tick int) int { return tick % lapTicks }},
	} {
		playback := fmt.Sprintf(`playback: {align: "none", loop: {last_frame: "same_as_first", travel: %q}}`, c.travel)
		var ticks []tick
		for now := range 3 * lapTicks {
			ticks = append(ticks, tick{given: standingAt(placed(1, 1, 1, 1)), want: c.reference(c.frame(now), c.frame(now+7))})
		}
		got, err := runtimeFollower(t, testkit.Load(t, variant(t, walker+playback)))(t, c.clip(t), ticks)
		testkit.Must(t, err)
		for i, now := range ticks {
			wantNear(t, fmt.Sprint(c.travel, ", tick ", i), now.want, got[i], true)
		}
	}
}

func TestTheAnchorsVelocitiesAreDerivedTurnedAndAtRestPastTheEnd(t *testing.T) {
	loaded := testkit.Load(t, variant(t, walker))
	// At 25 Hz, the clip faces +y and walks along it at 2 m/s, while it pitches at 1 rad/s.
	text := "t,a,root_x,root_y,root_z,root_qw,root_qx,root_qy,root_qz"
	for frame := range 3 {
		q := spatial.FromRollPitchYaw(0, 0.04*float64(frame), math.Pi/2)
		text += fmt.Sprintf("\n%g,0,5,%g,0.7,%g,%g,%g,%g", 0.04*float64(frame), 0.08*float64(frame), q[0], q[1], q[2], q[3])
	}
	moving := values{"ref.anchor_lin_vel": {2, 0, 0, 2, 0, 0}, "ref.anchor_ang_vel": {0, 1, 0, 0, 1, 0}}
	resting := values{"ref.anchor_lin_vel": make([]float64, 6), "ref.anchor_ang_vel": make([]float64, 6)}
	east := standingAt(placed(0, 0, 0, 0))
	ticks := append(slices.Repeat([]tick{{given: east, want: moving}}, 5), tick{given: east, want: resting})
	wantFollowed(t, runtimeFollower(t, loaded), testkit.WriteFile(t, "clip.csv", text), ticks)
}

func TestAClipIsRefusedWhileASignalsAlignmentIsOpen(t *testing.T) {
	const open = `
		signals: "ref.goal": {type: "vector", frame: "world", unit: "m", source: "given"}
		inputs: own: terms: [{name: "own", formula: "ref.goal"}]
	`
	// Its caller may supply every signal, so the contract stands.
	loaded := testkit.Load(t, variant(t, walker+open))
	testkit.WantError(t, loaded.ClipRefusal(), "what becomes of ref.goal")
	_, err := runtimeFollower(t, loaded)(t, walk{placed(0, 0, 0, 0), 0}.clip(t), nil)
	testkit.WantError(t, err, "what becomes of ref.goal")
	_, err = load.Contract(variant(t, walker+open+`playback: loop: {last_frame: "before_first", travel: "go_on"}`), "")
	testkit.WantError(t, err, "what becomes of ref.goal")
}
