package logs

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

// interpolated ramps from each target to the next, over the steps of a tick.
func interpolated(moments []moment, stepsPerTick int) []moment {
	smooth := slices.Clone(moments)
	for i, m := range moments {
		before := pose
		if i >= stepsPerTick {
			before = moments[i-stepsPerTick].target
		}
		smooth[i].target = along(before, minus(m.target, before), float64(i%stepsPerTick+1)/float64(stepsPerTick))
	}
	return smooth
}

func filtered(moments []moment, weight float64) []moment {
	smooth := slices.Clone(moments)
	for i := 1; i < len(smooth); i++ {
		smooth[i].target = along(smooth[i-1].target, minus(moments[i].target, smooth[i-1].target), weight)
	}
	return smooth
}

// lossy jitters the times, and loses some rows between the ticks.
func lossy(moments []moment) (kept []moment) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, m := range moments {
		m.time += random.Float64() * 0.0008
		if m.isTick || random.IntN(25) > 0 {
			kept = append(kept, m)
		}
	}
	return kept
}

// withStand puts damping, a ramp and a stand before a run, and damping after it.
func withStand(moments []moment, limp func(moment) []float64) (all []moment) {
	bent := along(pose, []float64{3, -1, 2, 1, -2, 4, 1, -3}, 0.1)
	add := func(m moment, target, stiffs []float64) {
		m.target, m.stiffs, m.isTick, m.time = target, stiffs, m.isTick && target == nil, float64(len(all))*stepSeconds
		all = append(all, m)
	}
	for i := range 50 {
		add(moments[i], limp(moments[i]), make([]float64, 8))
	}
	for i := range 300 {
		add(moments[0], along(bent, minus(pose, bent), min(1, float64(i)/200)), moments[0].stiffs)
	}
	for _, m := range moments {
		m.time = float64(len(all)) * stepSeconds
		all = append(all, m)
	}
	for i := range 100 {
		add(moments[i], limp(moments[i]), make([]float64, 8))
	}
	return all
}

func TestTicksAreFoundAtThePublishRate(t *testing.T) {
	walker, moments := testkit.Walker(t), published()
	ticks := ticksOf(moments)
	swapped := slices.Clone(moments)
	swapped[51].target = moments[49].target
	zeros := func(moment) []float64 { return make([]float64, 8) }
	measured := func(m moment) []float64 { return m.q }
	for name, test := range map[string]struct {
		moments       []moment
		columns, note string
		want          []moment
	}{
		"held":                      {moments, "", "found 40 ticks in target, one in 10 rows", ticks},
		"held, with a late message": {swapped, "", "found 40 ticks", ticks},
		"held, with losses":         {lossy(moments), tensors, "found 40 ticks", ticks},
		"from the middle of a tick": {moments[4:], "", "found 39 ticks", ticks[1:]},
		"interpolated":              {interpolated(moments, 10), tensors, "interpolated", ticks[:39]},
		"interpolated, with losses": {lossy(interpolated(moments, 10)), "", "interpolated", ticks[:39]},
		"filtered":                  {filtered(moments, 0.2), "", "a weight of 0.2 ", ticks},
		"filtered, with losses":     {lossy(filtered(moments, 0.3)), "", "a weight of 0.3 ", ticks},
		"after a stand":             {withStand(moments, zeros), "", "left out 0.00 s to 0.70 s", ticks},
		"after a stand, with gains": {withStand(moments, measured), " kp=kp_@", "left out 1.50 s to 1.70 s", ticks},
		"after a stand, when limp":  {withStand(moments, measured)[50:], "", "left out 0.00 s to 0.60 s", ticks},
		"filtered after a stand":    {withStand(filtered(moments, 0.2), zeros), " kp=kp_@", "left out 0.00 s to 0.70 s", ticks},
	} {
		t.Run(name, func(t *testing.T) {
			log := openCSV(t, walker, csvOf(test.moments, busColumns+test.columns), "")
			wantTicks(t, log, test.want, busFields)
			wantNote(t, log, test.note)
			if log.header.Dt != 0.02 || allTicks(t, log)[0].Has("reset") != strings.Contains(name, "stand") {
				t.Errorf("a tick is %g s, and the first has %v", log.header.Dt, allTicks(t, log)[0].Keys())
			}
			if test.columns == tensors && replayed(t, walker, log).Findings != nil {
				t.Error(replayed(t, walker, log).Findings)
			}
		})
	}
}

func TestWithoutTargetsARowIsTakenAtTheContractsRate(t *testing.T) {
	moments := published()
	log := openCSV(t, testkit.Walker(t), csvOf(moments, "t=t q=q_@"), "")
	wantTicks(t, log, ticksOf(moments), "q")
	wantNote(t, log, "a row is taken every 0.02 s")
}

func TestReadingsThatAreHeldWithTheTargetsAreInNoDoubt(t *testing.T) {
	moments := published()
	for i := range moments {
		moments[i] = moments[i-i%10]
		moments[i].time = float64(i) * stepSeconds
	}
	ticks := allTicks(t, openCSV(t, testkit.Walker(t), csvOf(moments, busColumns), ""))
	if len(ticks) != 40 || ticks[5].Readings() != nil {
		t.Errorf("%d ticks, with the readings %v", len(ticks), ticks[5].Readings())
	}
}

func TestAStandIsLeftOutOfALogOfTicksToo(t *testing.T) {
	var rows []moment
	run := withStand(published(), func(moment) []float64 { return make([]float64, 8) })
	for i := 0; i < 2*len(run); i += 10 {
		m := run[i%len(run)]
		m.time = float64(i) * stepSeconds
		rows = append(rows, m)
	}
	log := openCSV(t, testkit.Walker(t), csvOf(rows, busColumns), "")
	wantTicks(t, log, ticksOf(rows), busFields)
	wantNote(t, log, "a new episode")
	if ticks := allTicks(t, log); !ticks[40].Reset || ticks[41].Reset {
		t.Error("the second episode has no reset of its own")
	}
}

func TestTheDeploymentsOwnFilterIsLeftToTheReplay(t *testing.T) {
	filtering := testkit.LoadText(t, testkit.Edited(t, testkit.WalkerContract(), "deployment: stop",
		"deployment: {publish_hz: 500, publish_ema: 0.2}\ndeployment: stop"))
	log := openCSV(t, filtering, csvOf(filtered(published(), 0.2), busColumns+tensors), "motor_space: true")
	if report := replayed(t, filtering, log); report.Findings != nil || report.Ticks != 40 {
		t.Errorf("%+v", report)
	}
}

func TestAnotherRateIsStillAFinding(t *testing.T) {
	walker := testkit.Walker(t)
	for _, steps := range []int{1, 5, 12, 20} {
		moments := port{ticks: 40, stepsPerTick: steps}.run()
		for _, rows := range [][]moment{moments, ticksOf(moments)} {
			log := openCSV(t, walker, csvOf(rows, busColumns+tensors), "")
			findings := replayed(t, walker, log).Findings
			if math.Abs(log.header.Dt-float64(steps)*stepSeconds) > 1e-9 || findings == nil || findings[0].Kind != finding.Rate {
				t.Errorf("%d steps in %d rows: a tick is %g s: %v", steps, len(rows), log.header.Dt, findings)
			}
		}
	}
}

func TestLostTicksAreCountedAndLateOnesAreNot(t *testing.T) {
	walker, moments := testkit.Walker(t), published()
	lost := allTicks(t, openCSV(t, walker, csvOf(slices.Concat(moments[:98], moments[120:]), busColumns), ""))
	if dropped, _ := lost[10].Dropped(); dropped != 2 || len(lost) != 38 {
		t.Errorf("%d ticks, and %d dropped", len(lost), dropped)
	}
	late := slices.Concat(moments[:100], slices.Repeat(moments[99:100], 12), moments[100:])
	for i := range late {
		late[i].time = float64(i) * stepSeconds
	}
	if report := replayed(t, walker, openCSV(t, walker, csvOf(late, busColumns+tensors), "")); report.Findings != nil || report.Ticks != 40 {
		t.Errorf("%+v", report)
	}
}

func TestATickThatLeavesTheTargetAsItIsShowsInTheOutputs(t *testing.T) {
	moments := published()
	for i := 100; i < 120; i++ {
		moments[i].target = moments[99].target
	}
	wantTicks(t, openCSV(t, testkit.Walker(t), csvOf(moments, busColumns+tensors), ""), ticksOf(moments), busFields+" actions")
}

func traceOf(t testing.TB, moments []moment, dt float64) string {
	var lines []trace.Object
	for _, m := range moments {
		lines = append(lines, trace.Object{
			{Key: "joint_pos", Value: m.q}, {Key: "joint_vel", Value: m.dq}, {Key: "root_quat", Value: m.quat},
			{Key: "root_ang_vel", Value: m.gyro}, {Key: "command", Value: m.command}, {Key: "target", Value: m.target},
			{Key: "t", Value: m.time}, {Key: "reset", Value: m.time == 0}, {Key: "outputs", Value: map[string]any{"actions": m.actions}},
		})
	}
	text, err := trace.Encode(trace.Header{Dt: dt, Joints: motors, Quat: wxyz}, lines)
	testkit.Must(t, err)
	return string(text)
}

func TestATraceAtThePublishRate(t *testing.T) {
	walker, moments := testkit.Walker(t), published()
	for _, dt := range []float64{stepSeconds, 0.02} {
		log, err := open(t, walker, testkit.WriteFile(t, "run.jsonl", traceOf(t, moments, dt)), "")
		testkit.Must(t, err)
		wantTicks(t, log, ticksOf(moments), busFields+" actions")
		tick := allTicks(t, log)[3]
		readings := tick.Readings()
		if tick.Position.Line != 32 || tick.Reset || len(readings) != 1 || len(readings[0]) < 6 {
			t.Fatalf("tick 3 is at %v, with the readings %v", tick.Position, readings)
		}
		if older := readings[0][len(readings[0])-3]; !isNear(older["joint_pos"], moments[28].q, 1e-9) {
			t.Errorf("the third newest reading is %v", older)
		}
	}
	for _, moments := range [][]moment{ticksOf(moments), port{ticks: 40, stepsPerTick: 1}.run()} {
		if log, err := open(t, walker, testkit.WriteFile(t, "run.jsonl", traceOf(t, moments, moments[1].time)), ""); log != nil || err != nil {
			t.Errorf("a trace of ticks was not left as it is: %v", err)
		}
	}
}

func FuzzTrace(f *testing.F) {
	f.Add(traceOf(f, port{ticks: 4, stepsPerTick: 3}.run(), stepSeconds), "")
	fuzzLog(f, "run.jsonl")
}

// FuzzPulse has each byte hold, move or lose some rows, which reaches further than mutated text does.
func FuzzPulse(f *testing.F) {
	walker := testkit.Walker(f)
	f.Add([]byte("\x41\x41\x42\x42\x42\x42\x42\x13\x43\x43\x43\x43\x43\x14\x25\x25\x41\x06\x07"))
	f.Fuzz(func(t *testing.T, moves []byte) {
		text := "t,reset,target.a,target.b,target.c,kp.a,kp.b,kp.c\n"
		target, time, kp := []float64{0, 0, 0}, 0.0, 1
		for i, move := range moves[:min(len(moves), 100)] {
			goal := []float64{math.Sin(float64(i)), math.Cos(float64(3 * i)), float64(i % 3)}
			step := minus(goal, target)
			for range move>>4 + 1 {
				time += stepSeconds
				switch move & 7 {
				case 1:
					target = goal
				case 2:
					target = along(target, step, 0.1)
				case 3:
					target = along(target, minus(goal, target), 0.3)
				case 4:
					continue
				case 5:
					kp = 1 - kp
				case 6:
					time += 0.018
				}
				text += fmt.Sprintf("%g,%t,%.4f,%.4f,%.4f,%d,%[6]d,%[6]d\n", time, move&7 == 7, target[0], target[1], target[2], kp)
			}
		}
		path := testkit.WriteFile(t, "log.csv", text)
		bare, _ := open(t, nil, path, "")
		wantRisingTicks(t, bare)
		log, _ := open(t, walker, path, `{joints: motors, keys: {target: [target.a, target.b, target.c, 0, 0, 0, 0, 0]}}`)
		wantRisingTicks(t, log)
	})
}
