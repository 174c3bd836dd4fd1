package lerobot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/importer/source"
)

// checkpoint is what the files beside config.json hold.
type checkpoint struct {
	tensors map[string][]float64
	epsilon float64
	files   []string
}

// harmlessSteps change no number.
var harmlessSteps = []string{"to_batch_processor", "device_processor", "rename_observations_processor"}

// readCheckpoint takes the statistics from the preprocessor's state. A checkpoint without a preprocessor has them among its weights.
func readCheckpoint(dir string, c *draft.Contract) (found checkpoint, err error) {
	found.epsilon = 1e-8
	state, pipeline := filepath.Join(dir, "model.safetensors"), filepath.Join(dir, "policy_preprocessor.json")
	if _, err := os.Stat(pipeline); err == nil {
		file, err := source.ReadYAML(pipeline)
		if err != nil {
			return found, err
		}
		for _, step := range file.Get("steps").Items() {
			if name := step.Get("registry_name").Text(); name == "normalizer_processor" && step.Has("state_file") {
				state, found.epsilon = filepath.Join(dir, filepath.Base(step.Get("state_file").Text())), step.Get("config").Get("eps").Float()
				c.Unread(step.Get("config").Unread("features", "norm_map")...)
			} else if name != "normalizer_processor" && !slices.Contains(harmlessSteps, name) {
				c.Unread("the preprocessor's step " + name)
			}
		}
		if found.files = []string{pipeline}; file.Err() != nil {
			return found, file.Err()
		}
	}
	if _, err := os.Stat(state); err != nil {
		return found, nil
	}
	found.files = append(found.files, state)
	found.tensors, err = source.ReadSmallTensors(state, func(name string) bool { return strings.HasSuffix(name, ".mean") || strings.HasSuffix(name, ".std") })
	return found, err
}

// statistics gives a feature's mean and std, or holes.
func (k checkpoint) statistics(feature *source.Node, width int, remedy string) (fields draft.Struct) {
	buffer := "buffer_" + strings.ReplaceAll(feature.Key, ".", "_")
	for _, which := range []string{"mean", "std"} {
		var value any = draft.Holef("no file beside the config has the %s of %s: import it from its checkpoint's folder, or %s", which, feature.Key, remedy)
		for _, name := range []string{feature.Key, "normalize_inputs." + buffer, "unnormalize_outputs." + buffer} {
			if values := k.tensors[name+"."+which]; values != nil && len(values) != width {
				feature.Fail("has %d values, but the checkpoint's %s of it has %d", width, which, len(values))
			} else if values != nil {
				value = values
			}
		}
		fields = fields.With(which, value)
	}
	return fields
}
