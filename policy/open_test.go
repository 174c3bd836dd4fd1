package policy_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

// restamped gives a graph the stamp of a good model, as stamp itself would refuse to, and lets edit change that.
func restamped(t testing.TB, good string, graph *onnxpb.Graph, edit func(map[string]string)) string {
	model, err := onnxfile.Read(good)
	testkit.Must(t, err)
	changed, err := onnxfile.Parse(testkit.Model(t, graph, nil))
	testkit.Must(t, err)
	entries := map[string]string{}
	for _, entry := range model.Metadata {
		entries[entry.Key] = entry.Value
	}
	if entries[stamp.WeightsKey] = changed.WeightsHash(); edit != nil {
		edit(entries)
	}
	return testkit.WriteFile(t, "model.onnx", string(testkit.Model(t, graph, entries)))
}

func packageOf(t *testing.T, loaded *load.Loaded) map[string]string {
	entries, err := stamp.Metadata(loaded.Controller)
	testkit.Must(t, err)
	metadata := map[string]string{}
	for _, entry := range entries {
		metadata[entry.Key] = entry.Value
	}
	return metadata
}

func wantRefusal(t *testing.T, path string, setup policy.Setup, kind, text string) {
	t.Helper()
	controller, err := policy.Open(path, setup)
	testkit.WantError(t, err, text)
	if refusal, ok := errors.AsType[*policy.Refusal](err); controller != nil || !ok || refusal.Kind != kind || !strings.Contains(err.Error(), path) {
		t.Errorf("want the kind %s and the path, got: %#v", kind, err)
	}
}

func TestModelsThatAreRefused(t *testing.T) {
	loaded := biped(t, "")
	good := modelOf(t, loaded)
	graph := func(change func(*onnxpb.Graph)) string {
		g := testkit.Perceptron(loaded, "Relu", 8)
		change(g)
		return restamped(t, good, g, nil)
	}
	stamped := func(edit func(map[string]string)) string {
		return restamped(t, good, testkit.Perceptron(loaded, "Relu", 8), edit)
	}
	set := func(key, value string) string { return stamped(func(s map[string]string) { s[key] = value }) }
	without := func(key string) string { return stamped(func(s map[string]string) { delete(s, key) }) }
	weights := func(g *onnxpb.Graph) []float32 { return g.Initializer[3].FloatData }
	for _, c := range []struct{ path, kind, text string }{
		{filepath.Join(t.TempDir(), "none.onnx"), "invalid", "none.onnx"},
		{t.TempDir(), "invalid", "must be a plain file"},
		{testkit.WriteFile(t, "text.onnx", "version https://git-lfs.github.com/spec/v1"), "invalid", "not a whole ONNX model"},
		{stamped(func(s map[string]string) { clear(s) }), "metadata-gap", "not stamped"},
		{set(stamp.VersionKey, "2"), "metadata-gap", `format "2"`},
		{without(stamp.WeightsKey), "metadata-gap", "nothing vouches for the weights"},
		{set(stamp.WeightsKey, "00"), "metadata-gap", "weights have changed"},
		{stamped(func(s map[string]string) {
			s[stamp.ContractKey] = strings.Replace(s[stamp.ContractKey], "150", "15", 1)
		}), "metadata-gap", "it was edited"},
		{set(stamp.BakedKey, "robot"), "metadata-gap", "baked already"},
		{without(stamp.VectorsKey), "invalid", "no test vectors"},
		{set(stamp.VectorsKey, "[]"), "invalid", "cannot be read"},
		{set(stamp.VectorsKey, `[{"scale": 1}]`), "invalid", "has 0 values"},
		{graph(func(g *onnxpb.Graph) { g.Input[1] = testkit.Tensor("obs", testkit.Float32, 1, 64) }), "term-set", "[1, 64] in the model, but [1, 63]"},
		{graph(func(g *onnxpb.Graph) { weights(g)[5] = float32(math.NaN()) }), "precision", `"weights3" hold NaN at index 5`},
		{graph(func(g *onnxpb.Graph) { weights(g)[5] = float32(math.Inf(-1)) }), "precision", "-Inf"},
		// To the stamp, this is an executor that takes Relu for Elu.
		{restamped(t, good, testkit.Perceptron(loaded, "Elu", 8), nil), "invalid", "fails the stamp's test vector"},
		{modelOf(t, biped(t, "deployment: {stop: null, guards: null}")), "metadata-gap", "deployment.stop: not stated"},
	} {
		wantRefusal(t, c.path, setup(), c.kind, c.text)
	}
	_, err := policy.Open("none.onnx", setup())
	wantIs(t, err, fs.ErrNotExist)
}

func TestRobotsThatAreRefused(t *testing.T) {
	good := modelOf(t, biped(t, ""))
	tracker := modelOf(t, biped(t, `robot: anchor: "pelvis", time: future_steps: [1], inputs: goal: terms: [{name: "goal", formula: "rot6d(ref.anchor_quat, xy_rows)"}]`))
	placed := modelOf(t, biped(t, `signals: root_pos: source: "estimated", inputs: place: terms: [{name: "place", formula: "root_pos"}]`))
	simulated := modelOf(t, biped(t, "robot: motors: null, deployment: {sign: null, zero: null}"))
	for _, c := range []struct {
		path       string
		change     func(*policy.Setup)
		kind, text string
	}{
		{good, func(s *policy.Setup) { s.Fingerprint = "0123" }, "metadata-gap", "another contract"},
		{good, func(s *policy.Setup) { s.Package = packageOf(t, biped(t, "action: scale: 1")) }, "metadata-gap", "another contract"},
		{good, func(s *policy.Setup) { s.Package = map[string]string{} }, "metadata-gap", "Setup.Package"},
		{good, func(s *policy.Setup) { s.Joints = s.Joints[1:] }, "joint-order", `"left_hip" is missing`},
		{good, func(s *policy.Setup) { s.Joints[0] = "LeftHip" }, "joint-order", `no joint "LeftHip"`},
		{good, func(s *policy.Setup) { s.Joints[0] = "left_knee" }, "joint-order", "listed twice"},
		{good, func(s *policy.Setup) { slices.Reverse(s.Joints) }, "joint-order", `motor 0 is "right_knee" on this robot, but "left_hip"`},
		{simulated, func(*policy.Setup) {}, "joint-order", "for simulators alone"},
		{good, func(s *policy.Setup) { s.Quaternion = "" }, "quat-order", "not stated"},
		{good, func(s *policy.Setup) { s.Quaternion = policy.XYZW }, "quat-order", "this robot gives xyzw"},
		{good, func(s *policy.Setup) { s.ControlHz = 100 }, "rate", "runs at 50 Hz, and this program at 100 Hz"},
		{good, func(s *policy.Setup) { s.StateHz = 30 }, "rate", "new only at 30 Hz"},
		{placed, func(*policy.Setup) {}, "privileged-signal", "needs root_pos, which this robot does not supply"},
		{tracker, func(s *policy.Setup) { s.Signals, s.Anchor = append(s.Signals, "ref.anchor_quat"), "torso" }, "anchor", `reference of "pelvis", and this robot's is of "torso"`},
	} {
		changed := setup()
		c.change(&changed)
		wantRefusal(t, c.path, changed, c.kind, c.text)
	}
}

func firstCommand(t *testing.T, path string, setup policy.Setup) (*policy.Controller, *policy.Command) {
	controller, err := policy.Open(path, setup)
	testkit.Must(t, err)
	sway(controller.State(), 0)
	command, err := controller.Tick(policy.Timing{})
	testkit.Must(t, errors.Join(err, controller.Stopped()))
	return controller, command
}

func TestAPackagesDeploymentReplacesTheStampedOne(t *testing.T) {
	recalibrated := setup()
	recalibrated.Package = packageOf(t, biped(t, "deployment: {kd: left_knee: 9, zero: left_hip: 0.5}"))
	controller, command := firstCommand(t, modelOf(t, biped(t, "deployment: {stop: null, guards: null}")), recalibrated)
	if !slices.Equal(command.Kd, []float32{2, 9, 2, 2}) || !slices.Equal(controller.DefaultPose(), []float32{0.35, 0.3, -0.15, -0.3}) {
		t.Errorf("Kd is %v, and the default pose %v", command.Kd, controller.DefaultPose())
	}
}

func TestAnotherOperatorRunsInONNXRuntime(t *testing.T) {
	loaded := biped(t, "")
	t.Setenv(network.LibraryVariable, testkit.Library(t, "onnxruntime/capi/libonnxruntime.so.*"))
	path := testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Celu", 8), nil))
	controller, got := firstCommand(t, path, setup())
	// With its usual alpha, Celu is Elu.
	builtIn, want := firstCommand(t, testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Elu", 8), nil)), setup())
	if !slices.EqualFunc(got.Position, want.Position, func(a, b float32) bool { return max(a-b, b-a) < 1e-6 }) ||
		controller.Executor() != "ONNX Runtime" || !strings.HasPrefix(builtIn.Executor(), "built-in") {
		t.Errorf("%s gives %v, and %s %v", controller.Executor(), got.Position, builtIn.Executor(), want.Position)
	}
	// One that is dropped unclosed does no harm.
	firstCommand(t, path, setup())
	runtime.GC()
	runtime.GC()
	controller.Close()
	controller.Close()
	sway(controller.State(), 0)
	_, _ = controller.Tick(policy.Timing{})
	testkit.WantError(t, controller.Stopped(), "the model is closed")
	wantRefusal(t, restamped(t, path, testkit.Perceptron(loaded, "Nonesuch", 8), nil), setup(), "invalid", `lacks the operator "Nonesuch". Nor can ONNX Runtime`)
}

func TestWithoutONNXRuntimeTheErrorNamesTheOperator(t *testing.T) {
	loaded, lacking := biped(t, ""), setup()
	lacking.ONNXRuntime = filepath.Join(t.TempDir(), "libonnxruntime.so")
	wantRefusal(t, restamped(t, modelOf(t, loaded), testkit.Perceptron(loaded, "Celu", 8), nil), lacking, "invalid", `it lacks the operator "Celu". ONNX Runtime could not be loaded`)
}

func TestDamagedAndOversizedFilesAreRefusedInLittleMemory(t *testing.T) {
	loaded, limited := biped(t, ""), setup()
	limited.ONNXRuntime = "none"
	good := modelOf(t, loaded)
	whole := testkit.ReadFile(t, good)
	huge := testkit.WriteFile(t, "huge.onnx", whole)
	testkit.Must(t, os.Truncate(huge, policy.DefaultMaxBytes+1))
	const graphField = 7
	emptyNodes := protowire.AppendBytes(protowire.AppendTag([]byte(whole), graphField, protowire.BytesType), bytes.Repeat([]byte{0x0a, 0}, 4<<20))
	swelling := func(kind string, operands ...string) string {
		g := testkit.Perceptron(loaded, "Relu", 8)
		g.Initializer = append(g.Initializer,
			&onnxpb.Tensor{Name: new("shape"), DataType: new(int32(onnxfile.Int64)), Dims: []int64{2}, Int64Data: []int64{1 << 24, 63}},
			&onnxpb.Tensor{Name: new("claimed"), DataType: new(int32(onnxfile.Float32)), Dims: []int64{63, 1 << 40}})
		g.Node = slices.Insert(g.Node, 0, &onnxpb.Node{OpType: &kind, Input: operands, Output: []string{"swollen"}})
		g.Node[2].Input[0] = "swollen"
		return restamped(t, good, g, nil)
	}
	files := map[string]string{
		huge: "the limit is 268435456",
		testkit.WriteFile(t, "nodes.onnx", string(emptyNodes)): "over 1048576 nodes",
		swelling("Expand", "obs", "shape"):                     "too large",
		swelling("Gemm", "obs", "claimed"):                     "stores 0 values",
		restamped(t, good, testkit.Perceptron(loaded, "Relu", 8), func(s map[string]string) {
			s[stamp.ContractKey] = `{"robot":{"joints":[` + strings.Repeat("{},", 2<<20) + "{}]}}"
		}): "cannot be read",
	}
	for cut := 0; cut < len(whole); cut += 1 + len(whole)/200 {
		files[testkit.WriteFile(t, "cut.onnx", whole[:cut])] = "model"
	}
	for path, want := range files {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := policy.Open(path, limited)
		runtime.ReadMemStats(&after)
		if testkit.WantError(t, err, want); after.TotalAlloc-before.TotalAlloc > 32<<20 {
			t.Errorf("%v: that took %d MiB", err, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}

// FuzzOpen mends the hash, so that a damaged graph gets as far as the executor.
func FuzzOpen(f *testing.F) {
	loaded, limited := biped(f, ""), setup()
	limited.ONNXRuntime = "none"
	good, err := onnxfile.Read(modelOf(f, loaded))
	testkit.Must(f, err)
	f.Add(good.Bytes())
	for _, activation := range []string{"Sigmoid", "Transpose", "Squeeze", "ReduceMean"} {
		f.Add(testkit.Model(f, testkit.Perceptron(loaded, activation, 2), nil))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		model, err := onnxfile.Parse(data)
		if err != nil {
			return
		}
		_, _ = policy.OpenModel(model, limited)
		mended, err := stamp.Write(model, good.Metadata[1:])
		testkit.Must(t, err)
		if model, err = onnxfile.Parse(mended.Bytes()); err != nil {
			return
		}
		if controller, err := policy.OpenModel(model, limited); err == nil {
			sway(controller.State(), 0)
			if command, err := controller.Tick(policy.Timing{}); err != nil || math.IsNaN(float64(slices.Max(command.Position))) {
				t.Errorf("got %+v, %v", command, err)
			}
		}
	})
}

func TestItLinksNeitherCUENorCgoAndCrossCompiles(t *testing.T) {
	for _, platform := range []string{"linux/amd64", "linux/arm64"} {
		system, architecture, _ := strings.Cut(platform, "/")
		run := func(args ...string) string {
			command := exec.Command("go", args...)
			command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
			return testkit.Output(t, command)
		}
		run("build", "-o", filepath.Join(t.TempDir(), "walk"), "../examples/library")
		run("build", "./...")
		if found := regexp.MustCompile(`(?m)^(cuelang\.org.*|runtime/cgo)$`).FindString(run("list", "-deps", "./...")); found != "" {
			t.Errorf("%s links %s", platform, found)
		}
	}
}
