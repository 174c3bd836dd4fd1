package importer_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/testkit"
)

const lerobotConfig = "testdata/lerobot/config.json"

func safetensors(header string, values ...float32) []byte {
	data, _ := binary.Append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), binary.LittleEndian, values)
	return data
}

const stateMean = `{"normalize_inputs.buffer_observation_state.mean": {"dtype": "F32", "data_offsets": [4, 12]}}`

func importBeside(t testing.TB, weights []byte) (*importer.Result, error) {
	config := testkit.WriteFile(t, "config.json", testkit.ReadFile(t, lerobotConfig))
	testkit.Must(t, os.WriteFile(filepath.Join(filepath.Dir(config), "model.safetensors"), weights, 0o600))
	return importer.Import(config, importer.Options{Name: "arm"})
}

func TestLeRobotsStatisticsAmongItsWeights(t *testing.T) {
	result, err := importBeside(t, safetensors(stateMean, 9, 0.5, -2))
	testkit.Must(t, err)
	for _, want := range []string{"mean: [0.5, -2]", `k: 0.5, heaviest: "newest"`} {
		if !strings.Contains(string(result.Text), want) {
			t.Errorf("no %s in:\n%s", want, result.Text)
		}
	}
	_, err = importBeside(t, safetensors(strings.Replace(stateMean, "[4", "[0", 1), 9, 0.5, -2))
	testkit.WantError(t, err, "has 2 values, but the checkpoint's mean of it has 3")
	_, err = importBeside(t, safetensors(stateMean, 9))
	testkit.WantError(t, err, "not a whole safetensors file")
}

func FuzzLeRobot(f *testing.F) {
	fuzz(f, "lerobot/pi0/config.json", lerobotConfig, "testdata/lerobot/pi0/config.json",
		"testdata/lerobot/diffusion/config.json", "testdata/lerobot/smolvla/config.json")
}

func FuzzSafetensors(f *testing.F) {
	f.Add(safetensors(stateMean, 9, 0.5, -2))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := importBeside(t, data); err != nil && strings.Contains(err.Error(), "cannot write the draft") {
			t.Fatal(err)
		}
	})
}

func TestProcessorsThatDepartFromLeRobotsConfigLeaveAHole(t *testing.T) {
	const same = `"norm_map": {"STATE": "MEAN_STD", "ACTION": "MEAN_STD"}`
	for _, c := range []struct {
		file, step, settings string
		hole                 bool
	}{
		{"pre", "normalizer", same, false}, {"post", "unnormalizer", same, false}, {"pre", "rename_observations", `"rename_map": {}`, false},
		{"pre", "rename_observations", `"rename_map": {"a": "b"}`, true}, {"post", "unnormalizer", `"norm_map": {"STATE": "MEAN_STD"}`, true}, {"post", "absolute_actions", `"enabled": true`, true},
	} {
		config := testkit.WriteFile(t, "config.json", testkit.ReadFile(t, lerobotConfig))
		pipeline := `{"steps": [{"registry_name": "` + c.step + `_processor", "config": {` + c.settings + "}}]}"
		testkit.Must(t, os.WriteFile(filepath.Join(filepath.Dir(config), "policy_"+c.file+"processor.json"), []byte(pipeline), 0o600))
		result, err := importer.Import(config, importer.Options{Name: "arm"})
		testkit.Must(t, err)
		if strings.Contains(string(result.Text), "does not understand") != c.hole {
			t.Errorf("%s gives %v", pipeline, result.Holes)
		}
	}
}
