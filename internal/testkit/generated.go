package testkit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/backend/generate"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/output"
)

// Generate writes a contract's package in a folder, and returns the folder.
func Generate(t testing.TB, dir string, loaded *load.Loaded, packageName string, languages ...string) string {
	t.Helper()
	files, err := generate.Files(loaded.Contract, packageName, languages)
	Must(t, err)
	_, err = generate.Write(output.Writer{}, dir, files)
	Must(t, err)
	return dir
}

// PythonCommand returns a command that can import the packages in a folder.
func PythonCommand(t testing.TB, packages string, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(Python(t), args...)
	command.Env = append(os.Environ(), "PYTHONPATH="+packages, "MYPYPATH="+packages)
	return command
}

// Compile builds a C++ program that includes the headers in a folder, and returns its path.
func Compile(t testing.TB, headers, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	compiler, err := engine.CppCompiler("-I", headers, "-o", program, source)
	SkipForWantOfTool(t, err)
	Output(t, compiler)
	return program
}

// Stamp returns the path of a stamped copy of a model.
func Stamp(t testing.TB, loaded *load.Loaded, file []byte) string {
	t.Helper()
	model, err := onnxfile.Parse(file)
	Must(t, err)
	stamped, err := stamp.Apply(
		loaded.Controller,
		model,
		stamp.Options{TrainedHz: contract.Rat(loaded.Contract.ControlHz)},
	)
	Must(t, err)
	return WriteFile(t, loaded.Contract.Name+".onnx", string(stamped.File.Bytes()))
}

// StampedRealModel returns the path of a stamped copy of RealModel.
func StampedRealModel(t testing.TB, name string) string {
	t.Helper()
	return Stamp(t, Ready(t, name), []byte(ReadFile(t, RealModel(t, name))))
}

// Assorted returns, by a name that suits a package, every ready contract and a few random ones.
func Assorted(t testing.TB) map[string]*load.Loaded {
	t.Helper()
	all := map[string]*load.Loaded{}
	ready, _ := filepath.Glob(Path("contracts", "*.cue"))
	variants, _ := filepath.Glob(Path("contracts", "variants", "*.cue"))
	for _, path := range append(ready, variants...) {
		all[strings.TrimSuffix(filepath.Base(path), ".cue")] = Load(t, path)
	}
	for seed := range uint64(*RandomContracts) {
		all[fmt.Sprint("random", seed)] = LoadText(t, RandomContract(rand.New(rand.NewPCG(seed, 2))))
	}
	return all
}
