package backend_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/backend/onnx"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// agree plays the ticks on every back end, and compares each with the interpreter. It also bakes in the given opsets.
func agree(t *testing.T, controller *lower.Controller, binding lower.Caller, ticks []tick, tolerance float64, opsets ...int64) {
	t.Helper()
	reference := testkit.Start(t, engine.Interpreter, controller, binding)
	for i := range ticks {
		ticks[i].want, ticks[i].refusal = ticks[i].play(t, reference)
		if ticks[i].refusal != "" {
			t.Fatalf("tick %d: %s", i, ticks[i].refusal)
		}
		ticks[i].stopped = reference.Stopped
	}
	compare := func(t *testing.T, rig *testkit.Rig) {
		for i, tick := range ticks {
			got, refusal := tick.play(t, rig)
			if diff := cmp.Diff(tick.want, got, cmpopts.EquateApprox(tolerance, tolerance)); diff != "" || refusal != "" {
				t.Fatalf("tick %d: %s (-interpreter +back end):\n%s", i, refusal, diff)
			} else if rig.Stopped != tick.stopped {
				t.Fatalf("tick %d: stopped for %q, and the interpreter for %q", i, rig.Stopped, tick.stopped)
			}
		}
	}
	testkit.EveryEngine(t, func(t *testing.T, via string) { compare(t, testkit.Start(t, via, controller, binding)) })
	for _, opset := range opsets {
		t.Run(fmt.Sprint("opset ", opset), func(t *testing.T) {
			running, err := engine.StartONNX(controller, binding, opset)
			compare(t, testkit.NewRig(t, controller, running, err))
		})
	}
}

func TestEveryPrimitiveAtItsEdges(t *testing.T) {
	t.Parallel()
	// Signals must be finite, so each operand arrives as a quotient.
	edges := [][2]float64{{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, 1}, {1, 2}, {-1, 2}, {11, 2}, {-11, 2}, {3, 1}, {1, 1e30}, {100, 1}}
	given := values{"root_quat": {0, 0, -1, 0}, "root_lin_vel": {1, 2, 3}}
	for _, x := range edges {
		for _, y := range edges {
			for name, value := range map[string]float64{"xn": x[0], "xd": x[1], "yn": y[0], "yd": y[1]} {
				given[name] = append(given[name], value)
			}
		}
	}
	formulas := []string{
		"-x", "abs(x)", "floor(x)", "sqrt(x)", "exp(x)", "log(x)", "sin(x)", "cos(x)", "tanh(x)", "asin(x)",
		"x + y", "x - y", "x * y", "x / y", "x % y", "min(x, y)", "max(x, y)", "pow(x, y)",
		"x < y", "x <= y", "x == y", "!(x < y)", "x < y && y < 1", "x < y || y < 1", "select(x < y, x, y)",
		// The sign of a zero is unspecified, and atan2 would show it.
		"atan2(x + 0.25, y + 0.25)", "atan2(abs(x), abs(y))",
		"sum(x[70:])", "sum(x)", "greatest(x[14:])", "greatest(x)", "greatest(y[1:14])",
		"cycle(0 - time - 3 * dt, 0.06)", "(0 - time) % 0.04", "rpy(root_quat)", "rotate(root_quat, root_lin_vel)", "quat_as(quat_from(zeros(4) * x[42], wxyz), wxyz)",
	}
	var list []string
	for i, formula := range formulas {
		// An input must be finite too, so NaN shows as 777.
		list = append(list, fmt.Sprintf(`{name: "t%d", formula: "select(r == r, clip(r, -1e30, 1e30), 777)", params: r: %q}`, i, formula))
	}
	loaded := testkit.Load(t, variant(t, fmt.Sprintf(`
		signals: {for name in ["xn", "xd", "yn", "yd"] {(name): {type: "array", shape: [%d], source: "given"}}}
		values: {x: "xn / xd", y: "yn / yd"}
		inputs: obs: terms: [%s]
		inputs: past: {history: {frames: 3, layout: "per_term", order: "oldest_first", fill: "first_frame"}, terms: [{name: "q", formula: "joint_pos"}]}`,
		len(edges)*len(edges), strings.Join(list, ",\n"))))

	var covered []ir.Op
	for _, stage := range loaded.Program.Stages() {
		for _, n := range ir.Order(stage.Roots()...) {
			covered = append(covered, n.Op)
		}
	}
	for _, op := range ir.Primitives() {
		if !slices.Contains(covered, op) {
			t.Errorf("no formula here uses the primitive %s", op)
		}
	}
	agree(t, loaded.Controller, lower.Caller{Joints: []string{"c", "b", "a"}}, slices.Repeat([]tick{{given: given}}, 4), 2e-6, 7, 8, 9, 10, 11, 12, 13, 18, 22)
}

func TestTheInterpreterAtTheEdges(t *testing.T) {
	nan, inf, b := math.NaN(), math.Inf(1), ir.NewBuilder()
	for _, c := range []struct {
		op   ir.Op
		args []*ir.Node
		want []float64
	}{
		{ir.Mod, []*ir.Node{b.Ints(-1, -5, 7), b.Ints(5)}, []float64{4, 0, 2}},
		{ir.Min, []*ir.Node{b.Floats(1, nan), b.Floats(nan, 1)}, []float64{nan, nan}},
		{ir.Max, []*ir.Node{b.Floats(1, nan), b.Floats(nan, 1)}, []float64{nan, nan}},
		{ir.Less, []*ir.Node{b.Floats(nan, 1), b.Floats(1, nan)}, []float64{0, 0}},
		{ir.IsFinite, []*ir.Node{b.Floats(nan, inf, -inf, math.MaxFloat32)}, []float64{0, 0, 0, 1}},
		{ir.Add, []*ir.Node{b.Floats(1<<24, 3e38), b.Floats(1, 3e38)}, []float64{1 << 24, inf}},
		{ir.Floor, []*ir.Node{b.Floats(-0.5)}, []float64{-1}},
	} {
		if diff := cmp.Diff(c.want, b.Apply(c.op, c.args...).Data, cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.op, diff)
		}
	}
}

func TestRandomContracts(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*testkit.RandomContracts) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			text := testkit.RandomContract(random)
			t.Log(text)
			loaded := testkit.LoadText(t, text)
			binding := lower.Hardware(loaded.Contract)
			if random.IntN(2) == 0 {
				binding = lower.Caller{Joints: contract.Names(loaded.Contract.Robot.Joints), ScalarLast: random.IntN(2) == 0}
				if random.IntN(2) == 0 {
					binding.Joints = testkit.Shuffled(random, binding.Joints)
				}
			}
			ticks := make([]tick, 14)
			for i := range ticks {
				ticks[i] = tick{reset: i == 9, given: randomValues(random, loaded.Controller)}
				if loaded.Program.Publish != nil {
					ticks[i].fresh = randomValues(random, loaded.Controller)
				}
			}
			opsets := []int64{onnx.OldestOpset + int64(seed%6)}
			binding.Guarded = loaded.Guarded != nil && random.IntN(3) > 0
			if binding.Guarded {
				opsets = nil
				ticks[7].given[ir.StateAge] = []float64{1}
			}
			agree(t, loaded.Controller, binding, ticks, 1e-4, opsets...)
		})
	}
}

func randomValues(random *rand.Rand, controller *lower.Controller) values {
	given, signals := values{}, contract.ByName(controller.Contract.Signals)
	for _, port := range slices.Concat(controller.Program.Observe().Inputs, controller.Program.FromNetworks()) {
		data := make([]float64, port.Shape.Size())
		for i := range data {
			switch port.DType {
			case ir.Bool:
				data[i] = float64(random.IntN(2))
			case ir.Int64:
				data[i] = float64(random.Int64N(1 << 40))
			default:
				data[i] = random.NormFloat64()
			}
		}
		for i := 0; i < len(data) && signals[port.Name].GetType() == pb.Signal_QUATERNION; i += 4 {
			length := math.Hypot(math.Hypot(data[i], data[i+1]), math.Hypot(data[i+2], data[i+3]))
			for j := range 4 {
				data[i+j] /= length
			}
		}
		given[port.Name] = data
	}
	// These serve as bytes and as metres.
	for _, camera := range controller.Contract.Cameras {
		for range contract.Size(contract.CameraShape(camera)) {
			given[camera.Name] = append(given[camera.Name], float64(random.IntN(64)))
		}
	}
	return given
}

// Each piece of text would end a string, a comment or a line in one of the languages.
const hostileText = "a\"b'c`d\\ \n*/ \"\"\" ''' {{x}} ${y} %s\r\n+build ignore\n//go:build ignore\u2028é膝\x00\ufeff??/\\"

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	quoted := func(text string) string { return strings.ReplaceAll(fmt.Sprintf("%+q", text), `\x00`, `\u0000`) }
	joints := []string{hostileText, "func", "class", "膝", "i"}
	var list []string
	for _, joint := range joints {
		list = append(list, quoted(joint))
	}
	loaded := testkit.LoadText(t, fmt.Sprintf(`
		_text: %s
		_joints: [%s]
		contract: {
			name: "hostile", description: _text
			robot: {name: _text, base: "fixed", root: _text, motors: _joints, anchor: "tip \(_text)"}
			robot: joints: {for i, name in _joints {(name): {description: _text, limits: "none", body: "\(i) \(_text)", axis: [1, 1, 0]}}}
			robot: bodies: {for i, _ in _joints {"\(i) \(_text)": {parent: _text, pos: [1, 0, 0]}}, "tip \(_text)": {parent: "0 \(_text)", pos: [0, 1, 0]}}
			joints: _joints
			time: {control_hz: 50, tuned_hz: 50, simulators: (_text): {physics_hz: 50, decimation: 1}}
			actuators: {q0: 0, kp: 1, kd: 1, effort: 1}
			signals: {for name in ["class", "self", "def", "größe", "tensors", "np", "std", "new"] {
				(name): {type: "array", names: [_text], unit: _text, description: _text, source: "given"}
			}}
			constants: {math: [1, 2], c: [3, 4], NAN: [5, 6]}
			state: {for name in ["bound", "reset", "lambda", "int", "s"] {(name): {description: _text, initial: 1, update: "\(name) + self", when: "before_read"}}}
			inputs: (_text): {description: _text, history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "first_frame"}, terms: [
				{name: _text, description: _text, formula: "joint_pos"},
				for name in ["range", "in", "i", "copy", "torch", "None", "1"] {{"name": name, formula: "tanh(def * größe + tensors) * (class + np + std + new)"}},
			]}
			inputs: "onnx::Gemm_0": terms: [{name: "for", formula: "vec(math * s + c * bound + NAN, reset, lambda, int, anchor_pos, joint_pos[\"func\"])"}]
			inputs: "25": terms: [{name: "x", formula: "joint_pos.膝"}]
			action: {output: "out \(_text)", semantics: "raw", offset: "none", scale: 2, channels: "for \(_text)": "target"}
		}`, quoted(hostileText), strings.Join(list, ", ")))
	random := rand.New(rand.NewPCG(1, 0))
	ticks := []tick{{given: randomValues(random, loaded.Controller)}, {given: randomValues(random, loaded.Controller)}}
	// Binding by name shows that each name came through unchanged.
	agree(t, loaded.Controller, lower.Caller{Joints: testkit.Shuffled(random, joints)}, ticks, 1e-5)
}
