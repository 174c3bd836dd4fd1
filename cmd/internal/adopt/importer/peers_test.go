package importer_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestEverySampleImportsWithTheseHoles(t *testing.T) {
	peers := testkit.Shared(t, "peers")
	samples := []string{"holosoma_g1_loco/ppo_g1_29dof.onnx", "holosoma_g1_wbt/fastsac_g1_29dof_dancing.onnx", "protomotions_g1/unified_pipeline.yaml"}
	testkit.Must(t, fs.WalkDir(os.DirFS(peers), "formats", func(path string, _ fs.DirEntry, err error) error {
		if extension := filepath.Ext(path); extension == ".yaml" || extension == ".onnx" {
			samples = append(samples, path)
		}
		return err
	}))
	listing := ""
	for _, sample := range samples {
		t.Run(sample, func(t *testing.T) {
			robot := ""
			if strings.Contains(sample, "g1") && !strings.Contains(sample, "wbt") {
				robot = filepath.Join(peers, "robots", "g1_29dof_rev_1_0.urdf")
			}
			result := imported(t, filepath.Join(peers, sample), robot)
			listing += sample + "\n"
			for _, h := range result.Holes {
				listing += fmt.Sprintf("\t%s\n", h.Field)
			}
			wantSameHoles(t, result)
			testkit.LoadText(t, filled(result))
		})
	}
	testkit.Golden(t, "testdata/want/holes.txt", listing)
}

func TestLeRobotsConfigs(t *testing.T) {
	for name, want := range map[string]string{
		"queue": `chunk: {horizon: 100, mode: "queue", replan_ticks: 100}`, "ensemble": `chunk: {horizon: 100, mode: "ensemble", k: 0.01, heaviest: "oldest"}`,
	} {
		result := imported(t, testkit.Shared(t, "peers", "act_chunking", "lerobot_"+name, "config.json"), "")
		wantSameHoles(t, result)
		for _, want := range []string{want, `top: {width: 640, height: 480, colors: "rgb"}`, "has the std of observation.state"} {
			if !strings.Contains(string(result.Text), want) {
				t.Errorf("no %s in:\n%s", want, result.Text)
			}
		}
	}
}
