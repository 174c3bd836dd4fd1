package generate_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	lab "github.com/lockstep/lockstep/bench/generated/unitree_lab_g1"
	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/generate"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/testkit"
)

func files(t *testing.T, contract string, languages ...string) []emit.File {
	c := testkit.Load(t, testkit.Path(contract)).Contract
	generated, err := generate.Files(c, c.Name, languages)
	testkit.Must(t, err)
	return generated
}

func TestCheckedInPackagesAreCurrent(t *testing.T) {
	for dir, contract := range map[string]string{
		"examples/balance/policy":         "examples/balance/contract.cue",
		"bench/generated/unitree_lab_g1":  "contracts/unitree_lab_g1.cue",
		"bench/generated/protomotions_g1": "contracts/protomotions_g1.cue",
	} {
		for _, file := range files(t, contract, "go") {
			testkit.Golden(t, testkit.Path(dir, file.Path), string(file.Data))
		}
	}
}

func TestTheSameContractGivesTheSameBytes(t *testing.T) {
	for _, name := range []string{"tracker31", "holosoma_g1_loco", "variants/protomotions_g1_unified"} {
		first := files(t, "contracts/"+name+".cue", generate.Languages()...)
		for range 5 {
			if diff := cmp.Diff(first, files(t, "contracts/"+name+".cue", generate.Languages()...)); diff != "" {
				t.Fatalf("%s:\n%s", name, diff)
			}
		}
	}
}

// stampedFor returns a model with a ready contract's tensors, before and after stamping.
func stampedFor(t testing.TB, name string) (plain, stamped []byte) {
	loaded := testkit.Ready(t, name)
	plain = testkit.Model(t, testkit.Perceptron(loaded, "Elu"), nil)
	model, err := onnxfile.Parse(plain)
	testkit.Must(t, err)
	result, err := stamp.Apply(loaded.Controller, model, stamp.Options{})
	testkit.Must(t, err)
	return plain, result.File.Bytes()
}

func TestTheGeneratedCheckOfAModel(t *testing.T) {
	plain, stamped := stampedFor(t, "unitree_lab_g1")
	_, other := stampedFor(t, "playground_g1")
	testkit.Must(t, lab.CheckModel(stamped))
	testkit.Must(t, lab.CheckMetadata(lab.Metadata()))
	testkit.WantError(t, lab.CheckModel(plain), "not stamped")
	testkit.WantError(t, lab.CheckModel(other), "another contract")
	testkit.WantError(t, lab.CheckModel(stamped[:len(stamped)/2]), "cut short")
	testkit.WantError(t, lab.CheckModel(bytes.Replace(stamped, []byte("weight"), []byte("wright"), 1)), "weights have changed")
}

func FuzzTheGeneratedCheckOfAModel(f *testing.F) {
	plain, stamped := stampedFor(f, "unitree_lab_g1")
	f.Add(plain)
	f.Add(stamped)
	f.Fuzz(func(t *testing.T, data []byte) {
		if lab.CheckModel(data) == nil && !bytes.Contains(data, []byte(lab.Fingerprint)) {
			t.Error("a model without the fingerprint passes")
		}
	})
}

func TestNoFileOutlivesItsContract(t *testing.T) {
	plain, dir := testkit.LoadText(t, testkit.Starter(t)), t.TempDir()
	want, err := generate.Files(plain.Contract, "policy", generate.Languages())
	testkit.Must(t, err)
	for _, name := range []string{"tracker31", "act_chunking", "holosoma_g1_wbt"} {
		testkit.Generate(t, dir, testkit.Ready(t, name), "policy", generate.Languages()...)
		testkit.Generate(t, dir, plain, "policy", generate.Languages()...)
		outer, _ := filepath.Glob(filepath.Join(dir, "*.*"))
		inner, _ := filepath.Glob(filepath.Join(dir, "policy", "*"))
		if len(outer)+len(inner) != len(want) {
			t.Errorf("after %s, the folder has %v %v", name, outer, inner)
		}
	}
}
