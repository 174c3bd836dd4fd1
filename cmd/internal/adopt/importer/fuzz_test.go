package importer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/testkit"
)

// fuzz lays each input over one file of the samples. It must be refused, or give well-formed CUE with every hole placed.
func fuzz(f *testing.F, name string, seeds ...string) {
	dir := f.TempDir()
	testkit.Must(f, os.CopyFS(dir, os.DirFS("testdata")))
	for _, seed := range seeds {
		f.Add([]byte(testkit.ReadFile(f, seed)), true)
		f.Add([]byte(testkit.ReadFile(f, seed)), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, withRobot bool) {
		path, robot := filepath.Join(dir, name), ""
		if withRobot {
			robot = biped
		}
		testkit.Must(t, os.WriteFile(path, data, 0o600))
		result, err := importer.Import(path, importer.Options{Name: "walk", Robot: robot})
		if err != nil {
			if strings.Contains(err.Error(), "cannot write the draft") {
				t.Fatal(err)
			}
			return
		}
		for _, h := range result.Holes {
			if h.Line == 0 || !hole.MatchString(strings.Split(string(result.Text), "\n")[h.Line-1]) {
				t.Fatalf("%v is not on its line:\n%s", h, result.Text)
			}
		}
	})
}

func FuzzURDF(f *testing.F) { fuzz(f, "robot.urdf", biped) }
func FuzzMJCF(f *testing.F) { fuzz(f, "robot.xml", "testdata/awkward.xml") }

func FuzzConfig(f *testing.F) {
	var seeds []string
	for _, config := range configs {
		seeds = append(seeds, filepath.Join("testdata", config))
	}
	fuzz(f, "rl_sar/biped/walk/config.yaml", append(seeds, "testdata/rl_sar/biped/base.yaml")...)
}

func FuzzMetadata(f *testing.F) {
	paths := models(f)
	fuzz(f, "policy.onnx", paths["holosoma"], paths["beyondmimic"], paths["mjlab"])
}
