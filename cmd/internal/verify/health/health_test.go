package health_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/testkit"
)

// want compares the symptoms with a pattern. Each is a line of its kind, its joints and its message.
func want(t *testing.T, name string, meter *health.Meter, pattern string) {
	t.Helper()
	got := strings.Join(lists.Map(meter.Symptoms(), func(s health.Symptom) string {
		return fmt.Sprint(s.Kind, " ", s.Joints, " ", s.Message)
	}), "\n")
	if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(got) {
		t.Errorf("%s: want\n%s\ngot\n%s", name, pattern, got)
	}
}

func fromOneSecond(motor func(asked float64) float64) func(seconds, asked float64) float64 {
	return func(seconds, asked float64) float64 {
		if seconds < 1 {
			return asked
		}
		return motor(asked)
	}
}

func knee(tick object, key string) *float64 { return &tick[key].([]float64)[0] }

func stamped(latency, period float64) func(int, object) {
	return func(k int, tick object) {
		tick["stamps"] = object{"sampled": period * float64(k), "sent": period*float64(k) + latency}
	}
}

func shake(k int, tick object) { *knee(tick, "joint_vel") = 20 * math.Pow(-1, float64(k)) }

func TestFaultsOfTheMotorsAndTheLoop(t *testing.T) {
	c, random := leg(t, guarded), rand.New(rand.NewPCG(1, 2))
	reversed := fromOneSecond(func(asked float64) float64 { return -asked })
	for name, test := range map[string]struct {
		plant
		pattern string
	}{
		"a steady gap of 0.4 rad": {},
		"one tick late":           {plant: plant{delay: 1, edit: stamped(0.015, dt)}},
		"noisy": {plant: plant{edit: func(_ int, tick object) {
			*knee(tick, "joint_vel") += random.NormFloat64()
			*knee(tick, "torque") += 2 * random.NormFloat64()
		}}},
		"a driver that gives no torques": {plant: plant{edit: func(_ int, tick object) { tick["torque"] = []float64{0, 0} }}},
		"velocities in degrees": {plant: plant{edit: func(_ int, tick object) {
			tick["joint_vel"] = lists.Map(tick["joint_vel"].([]float64), func(v float64) float64 { return v * 57.3 })
		}}},
		"malformed and missing values": {plant: plant{edit: func(k int, tick object) {
			keys := []string{"joint_pos", "joint_vel", "torque", "target", "root_quat", "root_pos", "kp", "t"}
			tick[keys[k%8]] = []any{nil, "text", []float64{1e300, 0, 0, 0, 0}}[k%3]
		}}},
		"a brief peak": {plant: plant{edit: func(k int, tick object) {
			if k%25 < 5 {
				*knee(tick, "torque") = limit
			}
		}}},
		"dead":     {plant{motor: fromOneSecond(func(float64) float64 { return 0 })}, `not-following \[knee\] from 1.0\d s to 2.98 s, knee gives next to no torque: 0 N·m where .* 30 N·m`},
		"reversed": {plant{motor: reversed}, `not-following \[knee\] from 1.0\d s .* knee pushes the wrong way.*`},
		"reversed, with no torque in the log": {plant{motor: reversed, edit: func(_ int, tick object) { delete(tick, "torque") }},
			`not-following \[knee\] from 1.\d+ s .* knee stays at the end of its range, at -2.0\d rad.*`},
		"giving way": {plant{motor: fromOneSecond(func(float64) float64 { return 13.5 }), edit: func(_ int, tick object) { delete(tick, "torque") }},
			`not-following \[knee\] .* knee (moves .* away from its target|stays at the end).*`},
		"weak":                    {plant{motor: func(_, asked float64) float64 { return min(asked, 12) }}, `not-following \[knee\] .* too weak: its torque stops at 12 N·m.*`},
		"stuck":                   {plant{isStuck: true}, `not-following \[knee\] from 0.00 s .* knee does not move: it stays at 0.00 rad.*`},
		"a torque in other units": {plant{edit: func(_ int, tick object) { *knee(tick, "torque") *= 0.3 }}, `not-following \[knee\] .* knee gives 3\d% of the torque.*`},
		"overloaded": {plant{edit: func(_ int, tick object) {
			*knee(tick, "torque"), *knee(tick, "target") = limit, 1.5
		}}, `saturation \[knee\] from 0.00 s to 2.98 s, knee saturates: it is at its limit of 30 N·m on 100%.*`},
		"shaking":               {plant{edit: shake}, `chatter \[knee\] .* it reverses 50 times a second, at up to 20 rad/s`},
		"shaking between ticks": {plant{edit: func(_ int, tick object) { *knee(tick, "joint_vel") = 40 }}, `chatter \[knee\] .* faster than the trace's rate.*`},
		"a late bus":            {plant{delay: 4}, `latency \[\] .* the motors answer about 80 ms late.*`},
		"a slow network":        {plant{edit: stamped(0.035, dt)}, `latency \[\] .* a command is sent 35 ms after its readings, and a tick is 20 ms`},
		"a slow loop":           {plant{edit: stamped(0, 0.03)}, `latency \[\] .* commands are 30 ms apart.*`},
		"old readings":          {plant{edit: func(_ int, tick object) { tick["state_age"] = 0.06 }}, `latency \[\] .* the readings are 60 ms old.*`},
		"a stall":               {plant{edit: func(k int, tick object) { stamped(0, dt)(k+k/100*9, tick) }}, `latency \[\] from 1.98 s to 2.00 s, .* for 200 ms.*`},
	} {
		want(t, name, judge(t, c, false, test.run(150)), test.pattern)
	}
}

// ramp goes from 0 to 1 over 20 ticks.
func ramp(k, start int) float64 { return max(0, min(1, float64(k-start)/20)) }

func topple(k int, tick object) { tick["root_quat"] = pitched(90 * ramp(k, 100)) }

func TestFalls(t *testing.T) {
	walker, getsUp := leg(t, guarded), leg(t, "")
	const fell = `fall \[\] the robot fell forward at 2.28 s: its tilt passed 60°; it lost its balance at 2.12 s`
	sink := func(k int, tick object) { tick["root_pos"] = []float64{0, 0, 0.8 - 0.7*ramp(k, 100)} }
	rise := func(k int, tick object) {
		tick["root_quat"] = pitched(90*(1-ramp(k, 20)) + 80*(ramp(k, 45)-ramp(k, 65)))
	}
	for name, test := range map[string]struct {
		ticks   int
		edit    func(int, object)
		pattern string
	}{
		"over":                      {150, topple, fell},
		"down":                      {150, sink, `fall \[\] the robot fell straight down at 2.24 s: it sank from 0.80 m to 0.38 m.*`},
		"in a log that ends first":  {112, topple, `fall \[\] the robot was falling forward when its episode ended at 2.22 s.*`},
		"a lean":                    {150, func(k int, tick object) { tick["root_quat"] = pitched(50 * ramp(k, 50)) }, ""},
		"an IMU that's upside down": {50, func(_ int, tick object) { tick["root_quat"] = pitched(178) }, `fall \[\] the robot never stood: it was tilted by 178°.*`},
		"downstairs": {250, func(k int, tick object) {
			tick["root_pos"] = []float64{0.02 * float64(k), 0, 0.8 - 0.01*float64(k)}
		}, ""},
		"in each of two episodes": {300, func(k int, tick object) {
			topple(k%150, tick)
			tick["reset"] = k == 150
		}, fell + ` \(the first of 2\)`},
		"after a gap in the log": {150, func(k int, tick object) {
			topple(k, tick)
			tick["dropped"] = k == 50
		}, `fall .* at 2.30 s.*`},
		"with shaking on the floor": {250, func(k int, tick object) {
			topple(k, tick)
			if k > 108 {
				shake(k, tick)
				*knee(tick, "torque") = limit
			}
		}, fell},
		"after shaking, of which the last spell counts": {700, func(k int, tick object) {
			topple(k-500, tick)
			if k < 300 || k > 550 {
				shake(k, tick)
				*knee(tick, "torque") = limit
			}
			if k >= 611 {
				tick["stop"] = `a target is out of range, at "hip"`
			}
		}, `chatter \[knee\] from 11.02 s to 12.12 s.*\nsaturation \[knee\] from 11.02 s.*\nstop \[hip\] .* at 12.22 s: a target.*\nfall .* at 12.28 s.*`},
		"the end of a simulation": {1, func(_ int, tick object) { tick["stop"] = health.EndOfSimulation }, ""},
	} {
		want(t, name, judge(t, walker, false, plant{edit: test.edit}.run(test.ticks)), test.pattern)
	}
	want(t, "getting up", judge(t, getsUp, false, plant{edit: rise}.run(200)), "")
	if why := judge(t, getsUp, false, plant{edit: rise}.run(20)).WhyNoFallShows(); !strings.Contains(why, "never stands") {
		t.Errorf("still on the ground: %q", why)
	}
	want(t, "falling once it is up", judge(t, getsUp, false, plant{edit: func(k int, tick object) {
		rise(k, tick)
		if k > 150 {
			topple(k-100, tick)
		}
	}}.run(250)), `fall .* at 4.28 s.*`)
	crouches := leg(t, `signals: command: {names: ["height"], source: "given"}, inputs: asked: terms: [{name: "height", formula: "command"}]`)
	want(t, "a commanded crouch", judge(t, crouches, false, plant{edit: sink}.run(150)), "")
}

func TestATrackerIsHeldToItsReference(t *testing.T) {
	c := leg(t, guarded)
	track := func(degrees float64) []object {
		return plant{edit: func(k int, tick object) {
			topple(k, tick)
			tick["ref"] = object{"steps": []int{1}, "anchor_quat": pitched(degrees * ramp(k, 100))}
		}}.run(150)
	}
	want(t, "lying down with it", judge(t, c, false, track(90)), "")
	crouch := func(hip, ground float64) []object {
		return plant{edit: func(k int, tick object) {
			tick["root_pos"] = []float64{0, 0, ground + 0.4 - 0.3*ramp(k, 100)}
			tick["ref"] = object{"steps": []int{1}, "anchor_quat": pitched(0), "joint_pos": []float64{0, hip * ramp(k, 95)}}
		}}.run(150)
	}
	want(t, "crouching with it", judge(t, c, false, crouch(1.3, 0)), "")
	want(t, "sinking alone", judge(t, c, false, crouch(0, 0)), "fall .* straight down at 2.28 s.*")
	want(t, "heights from where it started", judge(t, c, false, crouch(0, -0.4)), "")
	want(t, "lying down alone", judge(t, c, false, track(0)), "fall .* at 2.28 s.*")
}

func TestAReferenceInsideTheModel(t *testing.T) {
	c := testkit.Ready(t, "holosoma_g1_wbt").Contract
	joints := lists.Map(c.PolicyJoints, func(name string) string { return `"` + name + `"` })
	log := func(outputs string) *health.Meter {
		text := `{"trace": 1, "dt": 0.02, "quat": "wxyz", "joints": [` + strings.Join(joints, ",") + "]}\n"
		for _, root := range []string{"1, 0, 0, 0", "0.7, 0, 0.7, 0"} {
			text += fmt.Sprintf(`{"joint_pos": [0%s], "root_quat": [%s], "outputs": {%s}}`+"\n", strings.Repeat(",0", 28), root, outputs)
		}
		return feed(t, c, strings.NewReader(text))
	}
	want(t, "upright", log(`"ref_quat_xyzw": [[0, 0, 0, 1]]`), "fall .* at 0.02 s.*")
	want(t, "half way", log(`"ref_quat_xyzw": [[0, 0.38, 0, 0.92]]`), "")
	want(t, "absent", log(""), "")
	if why := log("").WhyNoFallShows(); !strings.Contains(why, "lacks ref.anchor_quat") {
		t.Error(why)
	}
}

func TestTheHardwaresOwnValues(t *testing.T) {
	c := leg(t, guarded+`
		deployment: {motors: ["knee", "hip"], quaternion: "xyzw", sign: {knee: -1, hip: 1}, zero: {knee: 100, hip: 0}, scale: {knee: 50, hip: 1}}
		deployment: mounts: imu: {body: "trunk", rpy: [0, 1.5707963, 0]}`)
	ticks := plant{edit: func(k int, tick object) {
		for key, zero := range map[string]float64{"joint_pos": 100, "target": 100, "joint_vel": 0} {
			*knee(tick, key) = zero - 50**knee(tick, key)
		}
		*knee(tick, "torque") *= -1
		tick["kp"], tick["kd"] = []float64{kp / 50, kp}, []float64{kd / 50, kd}
		tick["root_quat"] = pitched(90 + 90*ramp(k, 100))
	}}.run(150)
	want(t, "in motor space", judge(t, c, true, ticks), "fall .* fell forward at 2.28 s.*")
	want(t, "taken for the policy's", judge(t, c, false, ticks), "fall .* never stood.*")
}

func TestRecordings(t *testing.T) {
	for _, name := range slices.Concat(testkit.Recorded, testkit.Structured, []string{"act_chunking"}) {
		paths, _ := filepath.Glob(testkit.Shared(t, "peers", name) + "/trace*.jsonl")
		c, pattern := testkit.Ready(t, name).Contract, ""
		if name == "protomotions_g1" {
			pattern = "(fall .*)?" // its network has random weights
		}
		if paths == nil {
			t.Errorf("%s has no recording", name)
		}
		for _, path := range paths {
			text := testkit.ReadFile(t, path)
			want(t, path, feed(t, c, strings.NewReader(text)), pattern)
			text = strings.ReplaceAll(text, `"root_pos"`, `"unread"`)
			want(t, path+" without root_pos", feed(t, c, strings.NewReader(text)), pattern)
		}
	}
	log := testkit.ReadFile(t, testkit.Shared(t, "cases", "logs", "no-armature", "log.jsonl"))
	meter := feed(t, testkit.Ready(t, "unitree_lab_g1").Contract, strings.NewReader(log))
	want(t, "no armature", meter, "chatter .*\nsaturation .*\nfall .* at 0.92 s.*")
}

func TestAHeightFromTheJoints(t *testing.T) {
	walker, getsUp := leg(t, guarded), leg(t, "")
	// The knee is 0.4 m below the trunk, times the cosine of the hip's angle.
	log := func(hip, wanted func(k int) float64) []object {
		ticks := make([]object, 250)
		for k := range ticks {
			ticks[k] = object{"root_quat": pitched(0), "joint_pos": []float64{0, hip(k)}}
			if wanted != nil {
				ticks[k]["ref"] = object{
					"steps": []int{1}, "anchor_quat": pitched(0), "joint_pos": []float64{0, wanted(k)},
					"anchor_pos": []float64{0, 0, 0.8},
				}
			}
		}
		return ticks
	}
	stands := func(int) float64 { return 0 }
	folds := func(k int) float64 { return 1.4 * ramp(k, 100) }
	jumps := func(k int) float64 { return folds(k) - 1.4*ramp(k, 120) }
	sits := func(k int) float64 { return 1.2 + 0.3*ramp(k, 50) }
	const sank = `fall .* straight down at 2.30 s: it sank from 0.40 m to 0.20 m above its lowest body.*`
	want(t, "collapsing", judge(t, walker, false, log(folds, nil)), sank)
	want(t, "a tucked jump", judge(t, walker, false, log(jumps, nil)), "")
	want(t, "sitting upright before it gets up", judge(t, getsUp, false, log(sits, nil)), "")
	want(t, "squatting with its reference", judge(t, walker, false, log(folds, folds)), "")
	want(t, "squatting alone", judge(t, walker, false, log(folds, stands)), sank)

	if why := judge(t, walker, false, log(stands, nil)).WhyOnlyTiltShows(); why != "" {
		t.Errorf("with joints and bodies: %q", why)
	}
	level := []object{{"root_quat": pitched(0)}, {"root_quat": pitched(0)}}
	if why := judge(t, walker, false, level).WhyOnlyTiltShows(); !strings.Contains(why, "some of joint_pos") {
		t.Errorf("without joints: %q", why)
	}
}
