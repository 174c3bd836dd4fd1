package stamp_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/testkit"
)

// moveOut has a tensor say that its values are elsewhere. The arguments alternate between keys and values.
func moveOut(tensor *onnxpb.Tensor, stated ...string) {
	tensor.RawData, tensor.DataLocation = nil, new(int32(1))
	for pair := range slices.Chunk(stated, 2) {
		tensor.ExternalData = append(tensor.ExternalData, &onnxpb.Entry{Key: &pair[0], Value: &pair[1]})
	}
}

// starterWeights are 84 finite values that differ.
func starterWeights() []byte {
	var data []byte
	for i := range 21 * 4 {
		data = append(data, 0, 0, byte(i), 0x3d)
	}
	return data
}

// modelWithData writes a model into a folder that has data files and links, and whose parent has a data file too.
func modelWithData(t testing.TB, model []byte) string {
	parent := t.TempDir()
	in := func(name string) string { return filepath.Join(parent, "run", name) }
	testkit.Must(t, os.MkdirAll(in("sub"), 0o700))
	for name, data := range map[string][]byte{
		"model.onnx": model, "w.data": starterWeights(), "../secret.data": starterWeights(),
		"sub/padded.data": slices.Concat([]byte("12345"), starterWeights(), []byte("678")),
	} {
		testkit.Must(t, os.WriteFile(in(name), data, 0o600))
	}
	for link, target := range map[string]string{"inner": "w.data", "outer": "../secret.data", "up": ".."} {
		testkit.Must(t, os.Symlink(target, in(link)))
	}
	return in("model.onnx")
}

func TestExternalDataIsReadOnlyFromTheModelsFolder(t *testing.T) {
	whole := testkit.StarterGraph()
	whole.Initializer[0].RawData = starterWeights()
	var attempts []attempt
	for stated, want := range map[string]string{
		"location w.data offset 0 length 336":         "",
		"location ./inner":                            "",
		"location sub/padded.data offset 5":           "",
		"location ../secret.data":                     "outside the model's own folder",
		"location sub/../../secret.data":              "outside the model's own folder",
		"location /w.data":                            "outside the model's own folder",
		"location outer":                              "outside the model's own folder",
		"location up/secret.data":                     "outside the model's own folder",
		"offset 0":                                    "outside the model's own folder",
		"location sub":                                "not a plain file",
		"location gone.data":                          `"matrix" are in "gone.data", which is missing`,
		"location w.data offset 1":                    `end at byte 337 of "w.data", which has 336`,
		"location w.data offset -4":                   "not a count of bytes",
		"location w.data offset 9223372036854775807":  "not a count of bytes",
		"location w.data length 332":                  "their shape and type take 336",
		"location sub/padded.data offset 0 length 1x": "not a count of bytes",
	} {
		graph := testkit.StarterGraph()
		moveOut(graph.Initializer[0], strings.Fields(stated)...)
		path := modelWithData(t, testkit.Model(t, graph, nil))
		attempts = append(attempts, attempt{path: path, want: want})
		if model, err := onnxfile.Read(path); err == nil && !bytes.Equal(model.Bytes(), testkit.Model(t, whole, nil)) {
			t.Errorf("%s: the model is not as if its weights had been inside", stated)
		}
	}
	try(t, testkit.LoadText(t, testkit.Starter(t)), attempts...)
}

func TestALinkToAModelFindsTheModelsOwnData(t *testing.T) {
	graph := testkit.StarterGraph()
	moveOut(graph.Initializer[0], "location", "w.data")
	link := filepath.Join(filepath.Dir(testkit.WriteFile(t, "w.data", "of another export")), "latest.onnx")
	testkit.Must(t, os.Symlink(modelWithData(t, testkit.Model(t, graph, nil)), link))
	try(t, testkit.LoadText(t, testkit.Starter(t)), attempt{path: link})
}

// everywhere has a tensor in each place that ONNX has for one.
func everywhere(t testing.TB, external bool) []byte {
	tensor := func() *onnxpb.Tensor {
		tensor := testkit.StarterGraph().Initializer[0]
		tensor.RawData = starterWeights()
		if external {
			moveOut(tensor, "location", "w.data")
		}
		return tensor
	}
	sparse := func() *onnxpb.SparseTensor { return &onnxpb.SparseTensor{Values: tensor(), Indices: tensor()} }
	nodes := func(inner *onnxpb.Graph) []*onnxpb.Node {
		return []*onnxpb.Node{{Attribute: []*onnxpb.Attribute{{
			T: tensor(), Tensors: []*onnxpb.Tensor{tensor()}, G: inner, Graphs: []*onnxpb.Graph{inner},
			SparseTensor: sparse(), SparseTensors: []*onnxpb.SparseTensor{sparse()},
		}}}}
	}
	graph := func(inner *onnxpb.Graph) *onnxpb.Graph {
		return &onnxpb.Graph{
			Node: nodes(inner), Initializer: []*onnxpb.Tensor{tensor()}, SparseInitializer: []*onnxpb.SparseTensor{sparse()},
		}
	}
	leaf := graph(&onnxpb.Graph{})
	data, err := proto.Marshal(&onnxpb.Model{
		Graph: graph(leaf), OpsetImport: []*onnxpb.OperatorSet{{Version: new(int64(18))}},
		Functions:    []*onnxpb.Function{{Node: nodes(leaf), AttributeProto: []*onnxpb.Attribute{{T: tensor()}}}},
		TrainingInfo: []*onnxpb.TrainingInfo{{Initialization: leaf, Algorithm: leaf}},
	})
	testkit.Must(t, err)
	return data
}

func TestExternalDataIsFoundEverywhere(t *testing.T) {
	path, want := modelWithData(t, everywhere(t, true)), everywhere(t, false)
	model, err := onnxfile.Read(path)
	testkit.Must(t, err)
	if !bytes.Equal(model.Bytes(), want) {
		t.Error("the model is not as if its weights had been inside")
	}
	_, err = onnxfile.ReadUpTo(path, int64(len(everywhere(t, true)))+1)
	testkit.WantError(t, err, "with its external data the model has")

	packages := testkit.Generate(t, t.TempDir(), testkit.LoadText(t, testkit.Starter(t)), "policy", "python")
	const script = "import sys, policy.model_file as f; sys.stdout.buffer.write(f.read_model(sys.argv[1])[0])"
	if testkit.Output(t, testkit.PythonCommand(t, packages, "-c", script, path)) != string(want) {
		t.Error("in Python, the model is not as if its weights had been inside")
	}
}

func TestAModelPastProtobufsLimitIsRefusedUnread(t *testing.T) {
	graph := testkit.StarterGraph()
	graph.Initializer[0].Dims = []int64{1 << 29}
	moveOut(graph.Initializer[0], "location", "w.data")
	path := modelWithData(t, testkit.Model(t, graph, nil))
	testkit.Must(t, os.Truncate(filepath.Join(filepath.Dir(path), "w.data"), 1<<31))
	try(t, testkit.LoadText(t, testkit.Starter(t)), attempt{path: path, want: "2 GiB or more as one file"})
}

func FuzzExternalData(f *testing.F) {
	f.Add(everywhere(f, true))
	path := modelWithData(f, nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		testkit.Must(t, os.WriteFile(path, data, 0o600))
		if model, err := onnxfile.Read(path); err == nil {
			_, err = onnxfile.Parse(model.Bytes())
			testkit.Must(t, err)
		}
	})
}
