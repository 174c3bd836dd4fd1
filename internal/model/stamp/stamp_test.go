package stamp_test

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/backend/bake"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
)

func apply(loaded *load.Loaded, data []byte, trainedHz *big.Rat) ([]byte, error) {
	model, err := onnxfile.Parse(data)
	if err != nil {
		return nil, err
	}
	stamped, err := stamp.Apply(loaded.Controller, model, stamp.Options{TrainedHz: trainedHz})
	return stamped.File.Bytes(), err
}

func stampedStarter(t testing.TB) (*load.Loaded, []byte) {
	starter := testkit.LoadText(t, testkit.Starter(t))
	stamped, err := apply(starter, testkit.Model(t, testkit.StarterGraph(), map[string]string{"author": "me"}), nil)
	testkit.Must(t, err)
	return starter, stamped
}

func open(t testing.TB, data []byte) (*load.Loaded, error) {
	return load.Contract(testkit.WriteFile(t, "model.onnx", string(data)), "")
}

func TestAStampKeepsTheFileAndCarriesTheContract(t *testing.T) {
	starter, stamped := stampedStarter(t)
	if !bytes.HasPrefix(stamped, testkit.Model(t, testkit.StarterGraph(), map[string]string{"author": "me"})) {
		t.Error("the original bytes have changed")
	}
	if loaded, err := open(t, stamped); err != nil || !proto.Equal(loaded.Contract, starter.Contract) {
		t.Errorf("the contract does not come back whole: %v", err)
	}
	if again, err := apply(starter, stamped, nil); err != nil || !bytes.Equal(again, stamped) {
		t.Errorf("stamping twice changes the file: %v", err)
	}
}

func TestPlainKeys(t *testing.T) {
	entries, err := stamp.Metadata(testkit.Ready(t, "variants/protomotions_g1_unified").Controller)
	testkit.Must(t, err)
	got := map[string]string{}
	want := map[string]string{
		"joint_names": `["left_hip_pitch_joint","left_hip_roll_joint",`, "quaternion_order": "xyzw", "robot_quaternion_order": "wxyz", "anchor": "torso_link",
		"control_dt": "0.02", "future_steps": "[1,2,4,8]", "kp": "[40.179238471,99.098427777,", "kd": "[2.557889765,", "effort_limits": "[88,139,88,",
		"q0": "[-0.312,0,0,0.669,", "action_scale": "[2.19018", "output_semantics": "target", "action_output": "joint_pos_targets",
		"previous_action_stage": "filtered", "previous_action_age": "1", "format_version": "1",
	}
	for _, entry := range entries {
		if key := strings.TrimPrefix(entry.Key, stamp.Prefix); want[key] != "" {
			got[key] = entry.Value[:min(len(entry.Value), len(want[key]))]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTensorsThatDisagree(t *testing.T) {
	starter := testkit.LoadText(t, testkit.Starter(t))
	const float64Type = 11
	var attempts []attempt
	for want, change := range map[string]func(*onnxpb.Graph){
		`has no input "obs"`:                   func(g *onnxpb.Graph) { g.Input[0].Name = new("observation") },
		`has no output "actions"`:              func(g *onnxpb.Graph) { g.Output = nil },
		`needs the input "h_in" [1, 64]`:       func(g *onnxpb.Graph) { g.Input = append(g.Input, testkit.Tensor("h_in", testkit.Float32, 1, 64)) },
		"[any, 22] in the model, but [1, 21]":  func(g *onnxpb.Graph) { g.Input[0] = testkit.Tensor("obs", testkit.Float32, -1, 22) },
		"[4] in the model, but [1, 4]":         func(g *onnxpb.Graph) { g.Output[0] = testkit.Tensor("actions", testkit.Float32, 4) },
		"is float64 in the model, but float32": func(g *onnxpb.Graph) { g.Input[0] = testkit.Tensor("obs", float64Type, 1, 21) },
		"": func(g *onnxpb.Graph) {
			g.Input = append(g.Input, testkit.Tensor("matrix", testkit.Float32, 21, 4))
			g.Node = append(g.Node, node("Neg", "value", "actions"))
			g.Output = append(g.Output, testkit.Tensor("value", testkit.Float32, 1, 4))
		},
	} {
		graph := testkit.StarterGraph()
		change(graph)
		attempts = append(attempts, attempt{model: testkit.Model(t, graph, nil), want: want})
	}
	_, stamped := stampedStarter(t)
	try(t, starter, append(attempts, attempt{model: stamped}, attempt{model: stamped[:len(stamped)/2], want: "cut short"})...)
}

func TestWeightsThatAreNotFinite(t *testing.T) {
	starter := testkit.LoadText(t, testkit.Starter(t))
	var attempts []attempt
	for _, c := range []struct {
		value      float64
		user, want string
	}{
		{math.NaN(), "Min", `"odd" hold NaN`},
		{math.Inf(1), "Add", `"odd" hold +Inf`},
		{math.Inf(1), "Min", ""},
		{math.Inf(-1), "Add", `"odd" hold -Inf`},
	} {
		graph := testkit.Perceptron(starter, c.user, 4)
		graph.Node[3].Input = append(graph.Node[3].Input, "odd")
		graph.Initializer = append(graph.Initializer, &onnxpb.Tensor{Name: new("odd"), DataType: new(int32(testkit.Float32)), FloatData: []float32{float32(c.value)}})
		attempts = append(attempts, attempt{model: testkit.Model(t, graph, nil), want: c.want})
	}
	for first, want := range map[float64]string{math.Inf(-1): "", math.Inf(1): `"mask" hold +Inf`} {
		graph := testkit.Perceptron(starter, "Relu", 4)
		last := graph.Node[len(graph.Node)-1]
		graph.Node = append(graph.Node, node("Add", "masked", "scores", "mask"), node("Softmax", last.Output[0], "masked"))
		last.Output = []string{"scores"}
		mask := []float32{float32(first), 0, -0.5, -1}
		graph.Initializer = append(graph.Initializer, &onnxpb.Tensor{Name: new("mask"), DataType: new(int32(testkit.Float32)), Dims: []int64{4}, FloatData: mask})
		attempts = append(attempts, attempt{model: testkit.Model(t, graph, nil), want: want})
	}
	try(t, starter, attempts...)
}

func node(kind, output string, inputs ...string) *onnxpb.Node {
	return &onnxpb.Node{OpType: &kind, Input: inputs, Output: []string{output}}
}

// triedNetworks have the starter's tensors, and show what is wrong with them only when they are run.
func triedNetworks(t *testing.T) []attempt {
	// The product is zero, and each extent of the tensors is open.
	with := func(want string, rows, columns int64, nodes ...*onnxpb.Node) attempt {
		graph := testkit.StarterGraph()
		graph.Input[0] = testkit.Tensor("obs", testkit.Float32, -1, -1)
		graph.Input[0].Type.TensorType.Shape.Dim[1].DimParam = new("width")
		graph.Output[0].Type.TensorType.Shape = nil
		graph.Initializer[0].Dims, graph.Initializer[0].RawData = []int64{rows, columns}, make([]byte, 4*rows*columns)
		graph.Node = append([]*onnxpb.Node{node("MatMul", "zero", "obs", "matrix")}, nodes...)
		return attempt{model: testkit.Model(t, graph, nil), want: want}
	}
	unknown := node("Mystery", "actions", "zero")
	unknown.Domain = new("com.example")
	custom := with("", 21, 4, unknown)
	imports, err := proto.Marshal(&onnxpb.Model{OpsetImport: []*onnxpb.OperatorSet{{Domain: unknown.Domain, Version: new(int64(1))}}})
	testkit.Must(t, err)
	custom.model = append(custom.model, imports...)
	return []attempt{
		with("", 21, 4, node("Neg", "actions", "zero")),
		custom,
		with("", 21, 4, node("Mystery", "actions", "zero")),
		with("does not run with the contract's tensors", 22, 4, node("Neg", "actions", "zero")),
		with("does not run with the contract's tensors", 22, 4, node("Softsign", "actions", "zero")),
		with("does not run with the contract's tensors", 21, 5, node("Neg", "actions", "zero")),
		with("does not run with the contract's tensors", 21, 4, node("Add", "actions", "zero", "obs")),
		with(`nothing gives "actions"`, 21, 4),
		with("no finite answer to ordinary inputs: actions[0] is NaN", 21, 4, node("Div", "actions", "zero", "zero")),
		with("no finite answer to ordinary inputs: actions[0] is -Inf", 21, 4, node("Log", "actions", "zero")),
	}
}

func TestNetworksThatDoNotFitOrGiveNoFiniteAnswer(t *testing.T) {
	starter, attempts := testkit.LoadText(t, testkit.Starter(t)), triedNetworks(t)
	for _, a := range attempts {
		model, err := onnxfile.Parse(a.model)
		testkit.Must(t, err)
		if a.want != "" {
			_, err = bake.Model(starter.Controller, model, lower.Caller{Joints: starter.Contract.PolicyJoints}, stamp.Options{})
			testkit.WantError(t, err, a.want)
		}
	}
	try(t, starter, attempts...)

	t.Setenv(network.LibraryVariable, testkit.Library(t, "onnxruntime/capi/libonnxruntime.so.*"))
	try(t, starter, attempts...)
}

func TestTheExportersOwnMetadata(t *testing.T) {
	starter := testkit.LoadText(t, testkit.Starter(t, "scale: 0.25}\n", "scale: 0.0745}\n"))
	_, stamped := stampedStarter(t)
	attempts := []attempt{{model: stamped, want: "stamped with another contract"}}
	for _, c := range []struct{ key, value, want string }{
		{"joint_names", "left_hip,right_hip,left_knee,right_knee", ""},
		{"dof_names", `["left_hip", "right_hip", "tail", "left_knee", "right_knee"]`, ""},
		{"dof_names", "['left_hip', 'left_knee', 'right_hip', 'right_knee']", `joint 1 is "left_knee" in the model's metadata "dof_names", but "right_hip"`},
		{"joint_names", "left_hip,right_hip,left_knee", `lacks the contract's joint "right_knee"`},
		{"kp", "[100.0, 1.0e2, 150, 150.0001]", ""},
		{"kp", "[100.0, 100.0, 150.0, 150.001]", "gives 150.001 for right_knee, but the contract's kp is 150"},
		{"joint_stiffness", "100.000,150.000,100.000,150.000", "2 of 4 joints differ (gains)"},
		{"joint_damping", "0.000,0.000,0.000,0.000", "(gains)"},
		{"kd", "[2, 2]", "has 2 values, for 4 joints"},
		{"kd", "soft", "gives soft for left_hip"},
		{"kd", "null", ""},
		{"default_joint_pos", "-0.1,-0.2,0.3,0.3", "(default-pose)"},
		{"default_joint_pos", "0,0,0,0", "4 of 4 joints differ"},
		{"default_joint_pos", "-0.15,-0.15,0.30000001192092896,0.3", ""},
		{"kp", "1e2,1e2,2e2,2e2", "(gains)"},
		{"default_joint_pos", "-0.150,-0.149,0.300,0.300", "(default-pose)"},
		{"action_scale", "0.075,0.074,0.075,0.075", ""},
		{"action_scale", "0.075,0.075,0.075,0.076", "1 of 4 joints differ"},
		{"action_scale", "0.075,0.075,0.075,0.0745", "3 of 4 joints differ"},
		{"action_scale", "0.07,0.07,0.07,0.07", "(action-scale)"},
		{"action_scale", "[0.075, 0.075, 0.075, 0.075]", "(action-scale)"},
		{"action_scale", "0.075", "(action-scale)"},
		{"action_scale", "0.1", "(action-scale)"},
		{"action_scale", "0.0745", ""},
		{"action_scale", "0.0750", "(action-scale)"},
	} {
		attempts = append(attempts, attempt{model: testkit.Model(t, testkit.StarterGraph(), map[string]string{c.key: c.value}), want: c.want})
	}
	try(t, starter, attempts...)
}

func TestARetimedContractNeedsTheTrainedRate(t *testing.T) {
	faster, model := testkit.LoadText(t, testkit.Starter(t, "control_hz: 50", "control_hz: 100")), testkit.Model(t, testkit.StarterGraph(), nil)
	try(t, faster,
		attempt{model: model, want: "--trained-hz 100"},
		attempt{model: model, trainedHz: big.NewRat(50, 1), want: "trained at 50 Hz, but the contract runs them at 100 Hz"},
		attempt{model: model, trainedHz: big.NewRat(100, 1)})
}

func TestStampsThatCannotBeTrusted(t *testing.T) {
	_, stamped := stampedStarter(t)
	model, err := onnxfile.Parse(stamped)
	testkit.Must(t, err)
	edited := func(key, old, replacement string) []byte {
		entries := append([]onnxfile.Entry{}, model.Metadata...)
		for i, entry := range entries {
			if entry.Key == key {
				entries[i].Value = strings.Replace(entry.Value, old, replacement, 1)
			}
		}
		data, err := model.WithMetadata(entries)
		testkit.Must(t, err)
		return data.Bytes()
	}
	for want, data := range map[string][]byte{
		"is not stamped":                       testkit.Model(t, testkit.StarterGraph(), nil),
		"the weights have changed":             bytes.Replace(stamped, []byte("weight"), []byte("wright"), 1),
		`has format "2"`:                       edited(stamp.VersionKey, "1", "2"),
		"does not have its stated fingerprint": edited(stamp.ContractKey, `"kp":100`, `"kp":400`),
		"does not know":                        edited(stamp.ContractKey, `"sign":1`, `"gear":1`),
		"cannot be read":                       edited(stamp.ContractKey, `"mode":"POSITION"`, `"mode":77`),
	} {
		_, err := open(t, data)
		testkit.WantError(t, err, want)
	}
	// A later release may add to the training section without shutting this one out.
	_, err = open(t, edited(stamp.ContractKey, `"gamma"`, `"entropy":0.01,"gamma"`))
	testkit.Must(t, err)
}

func TestAModelCutShortAnywhereIsRefused(t *testing.T) {
	_, stamped := stampedStarter(t)
	for length := range len(stamped) {
		model, err := onnxfile.Parse(stamped[:length])
		if err != nil {
			testkit.WantError(t, err, "cut short")
		} else if _, refusal := stamp.Read(model); refusal == nil {
			t.Errorf("%d of %d bytes pass for a stamped model", length, len(stamped))
		}
	}
}

// testdata/format1.onnx is never rewritten: it stands for the models that users have stored.
func TestAModelOfFormat1StillOpens(t *testing.T) {
	c := testkit.Load(t, "testdata/format1.onnx").Contract
	if c.Name != "walk" || c.Training.GetGamma() != 0.99 || len(c.Deployment.Motors) != 4 {
		t.Errorf("got %v", c)
	}
}

func FuzzModel(f *testing.F) {
	starter, stamped := stampedStarter(f)
	f.Add(stamped)
	f.Add(testkit.Model(f, testkit.StarterGraph(), map[string]string{"kp": "[100, 1e2]", "joint_names": "a,b"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		restamped, err := apply(starter, data, nil)
		if err != nil {
			return
		}
		model, err := onnxfile.Parse(restamped)
		testkit.Must(t, err)
		if _, refusal := stamp.Read(model); refusal != nil {
			t.Errorf("a fresh stamp is refused: %v", refusal)
		}
	})
}

// A stamp's author can compute its fingerprints too, so whatever is inside must be safe to lower.
func FuzzStampedContract(f *testing.F) {
	for _, text := range []string{testkit.Starter(f), testkit.ReadFile(f, testkit.Path("contracts", "unitree_gym_g1.cue"))} {
		data, err := contract.Encode(testkit.LoadText(f, text).Contract)
		testkit.Must(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := contract.Decode(data)
		if err != nil || contract.Validate(c) != nil {
			return
		}
		if controller, findings := lower.Lower(c, lower.ForLoops); (controller == nil) == (findings == nil) {
			t.Errorf("got %v and %v", controller, findings)
		}
	})
}
