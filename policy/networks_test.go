package policy_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

// several is the contract of that name, with its model.
type several struct {
	*load.Loaded
	model string
}

func newSeveral(t *testing.T, edits ...string) several {
	loaded := testkit.Several(t, append([]string{"deployment: stop:", `deployment: guards: start: "none", deployment: stop:`}, edits...)...)
	return several{loaded, testkit.JoinedModel(t, loaded)}
}

func setupOfSeveral() policy.Setup {
	s := setup()
	s.Signals = append(s.Signals, "scan", "contacts", "tokens")
	return s
}

var prompt = []int64{7, 0, 3}

func (s several) open(t *testing.T, setup policy.Setup) *policy.Controller {
	controller, err := policy.Open(s.model, setup)
	testkit.Must(t, err)
	t.Cleanup(controller.Close)
	testkit.Must(t, controller.State().SetIntegers("tokens", prompt))
	return controller
}

// sense adds what only the encoder reads.
func sense(state *policy.State, tick int) {
	copy(state.Signal("scan"), []float32{float32(tick) / 10, 1})
	_ = state.SetBools("contacts", []bool{tick%2 == 0, true})
}

// stride fills in a tick's state. The robot runs on the ticks 4 to 7, and has a scan only when the encoder is due.
func stride(state *policy.State, number int) {
	sway(state, time.Duration(number)*tick)
	if number/4 == 1 {
		state.Command[0] = 2
	}
	if number%3 == 0 {
		sense(state, number)
	}
}

type line struct {
	Network         string
	Scan, Noise     []float32
	Tokens          []int64
	Inputs, Outputs map[string][]float32
	BeforeReset     []map[string][]float32 `json:"before_reset"`
}

func linesOf(t *testing.T, trace string) (lines []line) {
	for _, text := range strings.Split(strings.TrimSpace(trace), "\n")[1:] {
		var next line
		testkit.Must(t, json.Unmarshal([]byte(text), &next))
		lines = append(lines, next)
	}
	return lines
}

// record runs ten ticks, and returns their trace.
func record(t *testing.T, controller *policy.Controller, more func(*policy.State)) string {
	var trace bytes.Buffer
	recorder, err := controller.Record(&trace)
	testkit.Must(t, err)
	for number := range 10 {
		stride(controller.State(), number)
		if more != nil {
			more(controller.State())
		}
		_, err := controller.Tick(policy.Timing{})
		testkit.Must(t, errors.Join(err, controller.Stopped()))
	}
	testkit.Must(t, recorder.Close())
	return trace.String()
}

func (s several) wantCleanReplay(t *testing.T, trace string) {
	t.Helper()
	report := testkit.Replay(t, s.model, testkit.WriteFile(t, "run.jsonl", trace), "--model", s.model)
	if report.Findings != nil || report.Gaps != nil {
		t.Errorf("%v\n%+v", report.Findings, report)
	}
}

func TestOnlyTheNetworksThatAreDueRunAndAreRecorded(t *testing.T) {
	s := newSeveral(t)
	for _, withoutGuards := range []bool{false, true} {
		setup := setupOfSeveral()
		setup.WithoutGuards = withoutGuards
		controller := s.open(t, setup)
		var ran []string
		controller.WatchNetworks(func(name string) { ran = append(ran, name) })
		trace := record(t, controller, nil)
		const want = "encoder walk walk walk encoder walk run run encoder run run walk encoder walk"
		if got := strings.Join(ran, " "); got != want {
			t.Errorf("these ran: %s", got)
		}
		for number, line := range linesOf(t, trace) {
			outputs := []string{line.Network + "/actions"}
			if number%3 == 0 {
				outputs = append([]string{"encoder/latent", "encoder/next_memory"}, outputs...)
			}
			encoded := line.Inputs["encoder/obs"] != nil
			if !slices.Equal(slices.Sorted(maps.Keys(line.Outputs)), outputs) || encoded != (number%3 == 0) ||
				encoded != (line.Scan != nil) || encoded != (line.Noise != nil) || encoded != slices.Equal(line.Tokens, prompt) {
				t.Errorf("tick %d: %+v", number, line)
			}
		}
		s.wantCleanReplay(t, trace)
	}
}

func TestNoiseFollowsTheSeedUnlessTheRobotSuppliesIt(t *testing.T) {
	s := newSeveral(t)
	noise := func(setup policy.Setup, more func(*policy.State)) (all []float32) {
		for _, line := range linesOf(t, record(t, s.open(t, setup), more)) {
			all = append(all, line.Inputs["encoder/noise"]...)
		}
		return all
	}
	seeded, supplying := setupOfSeveral(), setupOfSeveral()
	seeded.Seed = 5
	var want []float32
	generator := rand.New(rand.NewPCG(5, 0))
	for range 8 {
		want = append(want, float32(generator.NormFloat64()))
	}
	if got := noise(seeded, nil); !slices.Equal(got, want) || slices.Equal(got, noise(setupOfSeveral(), nil)) {
		t.Errorf("got %v, want %v", got, want)
	}
	supplying.Signals = append(supplying.Signals, "noise")
	got := noise(supplying, func(state *policy.State) { copy(state.Signal("noise"), []float32{1, 2}) })
	if !slices.Equal(got, slices.Repeat([]float32{1, 2}, 4)) {
		t.Errorf("got %v", got)
	}
	forgetful := s.open(t, supplying)
	stride(forgetful.State(), 0)
	_, _ = forgetful.Tick(policy.Timing{})
	testkit.WantError(t, forgetful.Stopped(), "signal noise is not finite")
}

func TestASignalThatATickNeedsIsNeverTakenAsZeros(t *testing.T) {
	s := newSeveral(t)
	for want, spoil := range map[string]func(*policy.State){
		"signal scan is not finite": func(state *policy.State) { _ = state.SetBools("contacts", []bool{true, true}) },
		"signal contacts has not been set: give it with State.SetBools": func(state *policy.State) {
			copy(state.Signal("scan"), []float32{0, 0})
		},
		"signal tokens has not been set": func(state *policy.State) {
			sense(state, 3)
			testkit.WantError(t, state.SetIntegers("tokens", []int64{1}), "has 3 values, and not 1")
			testkit.WantError(t, state.SetBools("tokens", make([]bool, 3)), "is of int64")
			testkit.WantError(t, state.SetIntegers("tokens", []int64{1, 1<<53 + 1, 1}), "the limit is 2^53")
		},
		`the network encoder failed: the input "tokens" has a value beyond 2^24`: func(state *policy.State) {
			sense(state, 3)
			testkit.Must(t, state.SetIntegers("tokens", []int64{1, 1<<24 + 1, 1}))
		},
	} {
		controller := s.open(t, setupOfSeveral())
		var trace bytes.Buffer
		recorder, err := controller.Record(&trace)
		testkit.Must(t, err)
		for number := range 5 {
			if number == 3 {
				sway(controller.State(), 0)
				spoil(controller.State())
			} else {
				stride(controller.State(), number)
			}
			command, err := controller.Tick(policy.Timing{})
			if err != nil || command.Stopped != (number >= 3) {
				t.Fatalf("tick %d: %v, %v", number, err, controller.Stopped())
			}
		}
		testkit.WantError(t, controller.Stopped(), want)
		testkit.Must(t, recorder.Close())
		if report := replayText(t, s.Loaded, trace.String(), "interpreter"); report.Findings != nil {
			t.Errorf("%s: %v", want, report.Findings)
		}
	}
	wantRefusal(t, s.model, setup(), "term-set", "the model needs tokens")
}

func TestIntegersReachONNXRuntimeExactly(t *testing.T) {
	loaded, setup := testkit.Several(t), setupOfSeveral()
	setup.ONNXRuntime = testkit.Library(t, "onnxruntime/capi/libonnxruntime.so.*")
	t.Setenv("ONNXRUNTIME_LIB", setup.ONNXRuntime)
	paths := testkit.Perceptrons(t, loaded, 4)
	builtIn := record(t, several{loaded, testkit.Join(t, loaded, paths)}.open(t, setup), nil)

	// The same encoder, but of each token's remainder.
	model, err := onnxfile.Read(paths["encoder"])
	testkit.Must(t, err)
	graph := model.Graph()
	for _, node := range graph.Node {
		if node.Input[0] == "tokens" {
			node.Input[0] = "remainders"
		}
	}
	graph.Initializer = append(graph.Initializer,
		&onnxpb.Tensor{Name: new("ten"), DataType: new(int32(onnxfile.Int64)), Int64Data: []int64{10}})
	remainders := &onnxpb.Node{OpType: new("Mod"), Input: []string{"tokens", "ten"}, Output: []string{"remainders"}}
	graph.Node = slices.Insert(graph.Node, 0, remainders)
	for _, executor := range []string{"built-in", "encoder: ONNX Runtime; run: built-in"} {
		paths["encoder"] = testkit.WriteFile(t, "encoder.onnx", string(testkit.Model(t, graph, nil)))
		controller := several{loaded, testkit.Join(t, loaded, paths)}.open(t, setup)
		large := []int64{1e15 + 7, 1e9, 1e12 + 3}
		testkit.Must(t, controller.State().SetIntegers("tokens", large))
		want, got := linesOf(t, builtIn)[9], linesOf(t, record(t, controller, nil))[9]
		if !strings.HasPrefix(controller.Executor(), executor) || !slices.Equal(got.Tokens, large) {
			t.Errorf("%s took %v", controller.Executor(), got.Tokens)
		}
		for i, value := range got.Outputs["encoder/latent"] {
			if math.Abs(float64(value-want.Outputs["encoder/latent"][i])) > 1e-5 {
				t.Errorf("got %v, want %v", got.Outputs, want.Outputs)
			}
		}
		// A Sum of one operand changes nothing, and the built-in executor lacks it.
		last := graph.Node[len(graph.Node)-1]
		graph.Node = append(graph.Node, &onnxpb.Node{OpType: new("Sum"), Input: []string{"summed"}, Output: last.Output})
		last.Output = []string{"summed"}
	}
}

func TestATickOfSeveralNetworksDoesNotAllocate(t *testing.T) {
	controller := newSeveral(t).open(t, setupOfSeveral())
	recorder, err := controller.Record(io.Discard)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, recorder.Close()) }()
	allocations := testing.AllocsPerRun(20, func() {
		controller.Reset()
		for number := range 10 {
			stride(controller.State(), number)
			_, _ = controller.Tick(policy.Timing{})
		}
	})
	if allocations > 0 || controller.Stopped() != nil {
		t.Errorf("%g allocations, %v", allocations, controller.Stopped())
	}
}

// rig has each inference of the encoder take a time, and each of a gait a millisecond.
func (s several) rig(t *testing.T, encoding time.Duration) *rig {
	r := rigFor(t, s.Loaded, s.open(t, setupOfSeveral()))
	r.onRead = func(state *policy.State) (time.Duration, error) {
		sense(state, 0)
		return 0, nil
	}
	r.latency = func() time.Duration {
		if r.controller.Inferring() == "encoder" {
			return encoding
		}
		return ms
	}
	return r
}

func TestTheLoopPublishesWhileEachNetworkRuns(t *testing.T) {
	s := newSeveral(t, "deployment: stop", "deployment: publish_hz: 500\ndeployment: stop")
	r := s.rig(t, 12*ms)
	r.onTick = func(policy.Stamps) {
		if len(r.stamps) == 4 {
			r.Reset()
		}
	}
	wantIs(t, r.runUntil(9*tick), context.Canceled)
	for i, stamps := range r.stamps[:9] {
		want := ms
		if slices.Contains([]int{0, 3, 4, 7}, i) {
			want += 12 * ms
		}
		if stamps.Sent-stamps.Due != want || stamps.Inferred != stamps.Sent {
			t.Errorf("tick %d: %+v", i, stamps)
		}
	}
	// The command that is due as a tick begins is left to that tick.
	for i := 2; i < len(r.sent); i++ {
		if gap := r.sent[i].At - r.sent[i-1].At; gap > 4*ms {
			t.Errorf("nothing was sent for %v before %v", gap, r.sent[i].At)
		}
	}
	r.wantCleanReplay(t, "interpreter")
}

func TestAnEncoderThatOverrunsItsTickStopsTheRobot(t *testing.T) {
	s := newSeveral(t)
	for _, encoding := range []time.Duration{tick + 5*ms, time.Hour} {
		r := s.rig(t, encoding)
		wantIs(t, r.runUntil(20*tick), policy.ErrLate)
		r.wantCleanReplay(t, "interpreter")
	}
}

func TestABadOutputStopsTheRobotBeforeTheNextNetwork(t *testing.T) {
	r := newSeveral(t).rig(t, ms)
	var ran []string
	r.controller.WatchNetworks(func(name string) {
		ran = append(ran, name)
		if len(ran) == 5 {
			r.controller.Output("encoder/latent")[1] = float32(math.NaN())
		}
	})
	r.onTick = func(policy.Stamps) {
		if len(r.stamps) == 5 {
			r.ClearStop()
		}
	}
	wantIs(t, r.runUntil(7*tick), context.Canceled)
	testkit.WantError(t, r.stops[0], "output encoder/latent is not finite")
	if got := strings.Join(ran, " "); got != "encoder walk walk walk encoder encoder walk walk" {
		t.Errorf("these ran: %s", got)
	}
	r.wantCleanReplay(t, "interpreter")
}

func TestOpenChecksEachOfSeveralNetworks(t *testing.T) {
	s, slow := newSeveral(t), setupOfSeveral()
	slow.SlowNetwork = true
	wantRefusal(t, s.model, slow, "chunk-timing", "the model has several networks")

	model, err := onnxfile.Read(s.model)
	testkit.Must(t, err)
	for want, edit := range map[string]*strings.Replacer{
		"the network run: the executor": strings.NewReplacer(`"run"`, `"walk"`, `"walk"`, `"run"`),
		"test vectors cannot be read":   strings.NewReplacer(`"walk"`, `"other"`),
	} {
		entries := slices.Clone(model.Metadata)
		at := slices.IndexFunc(entries, func(entry onnxfile.Entry) bool { return entry.Key == stamp.VectorsKey })
		entries[at].Value = edit.Replace(entries[at].Value)
		edited, err := model.WithMetadata(entries)
		testkit.Must(t, err)
		wantRefusal(t, testkit.WriteFile(t, "edited.onnx", string(edited.Bytes())), setupOfSeveral(), "invalid", want)
	}
}
