package bench

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	proto "github.com/lockstep/lockstep/bench/generated/protomotions_g1"
	lab "github.com/lockstep/lockstep/bench/generated/unitree_lab_g1"
	"github.com/lockstep/lockstep/internal/testkit"
)

type controller[State, Inputs, Outputs, Command any] interface {
	Observe(*State, *Inputs) error
	Act(*Outputs, *Command) error
}

// randomize fills every array in a structure. Those of a field named Quat become unit quaternions.
func randomize(random *rand.Rand, value reflect.Value, name string) {
	switch {
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			randomize(random, value.Field(i), value.Type().Field(i).Name)
		}
	case value.Kind() == reflect.Float32:
		value.SetFloat(random.NormFloat64() / 2)
	case strings.HasSuffix(name, "Quat") && value.Index(0).CanFloat():
		a, b, c := 7*random.Float64(), 7*random.Float64(), 7*random.Float64()
		for i, component := range []float64{math.Cos(a) * math.Cos(b), math.Cos(a) * math.Sin(b), math.Sin(a) * math.Cos(c), math.Sin(a) * math.Sin(c)} {
			value.Index(i).SetFloat(component)
		}
	default:
		for i := range value.Len() {
			randomize(random, value.Index(i), name)
		}
	}
}

const samples = 16

// ticker returns a function that runs some ticks on random data, and one that gives the last results.
func ticker[S, I, O, C any](t testing.TB, c controller[S, I, O, C]) (run func(ticks int), results func() (I, C)) {
	random := rand.New(rand.NewPCG(1, 2))
	states, outputs, inputs, command := new([samples]S), new([samples]O), new(I), new(C)
	randomize(random, reflect.ValueOf(states).Elem(), "")
	randomize(random, reflect.ValueOf(outputs).Elem(), "")
	next := 0
	return func(ticks int) {
		for range ticks {
			if c.Observe(&states[next], inputs) != nil || c.Act(&outputs[next], command) != nil {
				t.Fatal("a step failed")
			}
			next = (next + 1) % samples
		}
	}, func() (I, C) { return *inputs, *command }
}

func sameResults[S, I, O, C any](t *testing.T, generated, baseline controller[S, I, O, C]) {
	runGenerated, generatedResults := ticker(t, generated)
	runBaseline, baselineResults := ticker(t, baseline)
	for range samples {
		runGenerated(1)
		runBaseline(1)
		gotInputs, gotCommand := generatedResults()
		wantInputs, wantCommand := baselineResults()
		if diff := cmp.Diff([]any{wantInputs, wantCommand}, []any{gotInputs, gotCommand}, cmpopts.EquateApprox(0, 5e-6)); diff != "" {
			t.Fatalf("(-baseline +generated):\n%s", diff)
		}
	}
	if allocations := testing.AllocsPerRun(10, func() { runGenerated(samples) }); allocations != 0 {
		t.Errorf("a tick allocates: %v times in %d", allocations, samples)
	}
}

func TestBaselinesDoTheSameWork(t *testing.T) {
	sameResults(t, lab.ForRobotWithoutGuards(), newHandLab())
	sameResults(t, proto.ForRobotWithoutGuards(), &handProto{})
}

func TestStepsOutOfTurn(t *testing.T) {
	state, inputs, outputs, command := &lab.State{RootQuat: [4]float32{1}}, &lab.Inputs{}, &lab.Outputs{}, &lab.Command{}
	want := func(err, sentinel error) {
		t.Helper()
		if !errors.Is(err, sentinel) {
			t.Errorf("got %v, want %v", err, sentinel)
		}
	}
	want(new(lab.Controller).Observe(state, inputs), lab.ErrOutOfTurn)
	c := lab.ForRobotWithoutGuards()
	want(c.Act(outputs, command), lab.ErrOutOfTurn)
	want(c.Observe(&lab.State{}, inputs), lab.ErrNotUnit)
	want(c.Observe(state, inputs), nil)
	want(c.Act(&lab.Outputs{Actions: [29]float32{28: float32(math.NaN())}}, command), lab.ErrNotFinite)
	if *command != (lab.Command{}) {
		t.Error("a refused step changed the command")
	}
	want(c.Act(outputs, command), nil)
	want(c.Act(outputs, command), lab.ErrOutOfTurn)
	if c.InCallerOrder(lab.Q0) != command.Position {
		t.Errorf("a zero action does not give the default pose: %v", command.Position)
	}
}

func TestBindingByName(t *testing.T) {
	for want, joints := range map[string][]string{
		`joint "right_wrist_yaw_joint" is missing`: lab.MotorJoints[:28],
		`no joint "tail"`:                          append(lab.Joints[:], "tail"),
		`"left_hip_pitch_joint" is listed twice`:   append(lab.Joints[:], lab.Joints[0]),
	} {
		_, err := lab.ForSimulator(joints, lab.WXYZ)
		testkit.WantError(t, err, want)
	}
	_, err := lab.ForSimulator(lab.Joints[:], 0)
	testkit.WantError(t, err, "must be WXYZ or XYZW")
}

// sideBySide alternates short batches, so that both see the same machine, and reports the medians.
func sideBySide[S, I, O, C any](b *testing.B, generated, baseline controller[S, I, O, C]) {
	const batch = 2000
	var runs [2]func(int)
	runs[0], _ = ticker(b, generated)
	runs[1], _ = ticker(b, baseline)
	var times [2][]float64
	for b.Loop() {
		for i, run := range runs {
			start := time.Now()
			run(batch)
			times[i] = append(times[i], float64(time.Since(start))/batch)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]), "ns/tick")
	b.ReportMetric(median(times[1]), "baseline-ns/tick")
	b.ReportMetric(median(times[0])/median(times[1]), "ratio")
	b.ReportMetric(testing.AllocsPerRun(100, func() { runs[0](1) }), "allocs/tick")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func BenchmarkTick(b *testing.B) {
	b.Run("unitree_lab_g1", func(b *testing.B) { sideBySide(b, lab.ForRobotWithoutGuards(), newHandLab()) })
	b.Run("protomotions_g1", func(b *testing.B) { sideBySide(b, proto.ForRobotWithoutGuards(), &handProto{}) })
}
