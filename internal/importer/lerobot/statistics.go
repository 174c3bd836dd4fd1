package lerobot

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/importer/source"
)

// processor is what a checkpoint does before its network, or after it.
type processor struct {
	tensors map[string][]float64
	epsilon float64
	files   []string
}

// readProcessor takes the statistics from the state of a pipeline's step. A checkpoint without pipelines has them among its weights.
func readProcessor(config *source.Node, name, normalizer string, c *draft.Contract) (found processor, err error) {
	found.epsilon = 1e-8
	dir := filepath.Dir(config.Position.File)
	state, pipeline := filepath.Join(dir, "model.safetensors"), filepath.Join(dir, "policy_"+name+".json")
	if _, err := os.Stat(pipeline); err == nil {
		file, err := source.ReadYAML(pipeline)
		if err != nil {
			return found, err
		}
		state = ""
		for _, step := range file.Get("steps").Items() {
			kind, settings := step.Get("registry_name").Text(), step.Get("config")
			if kind == normalizer && step.Has("state_file") {
				state, found.epsilon = filepath.Join(dir, filepath.Base(step.Get("state_file").Text())), settings.Get("eps").Float()
			}
			if !understood(kind, normalizer, settings, config) {
				c.Unread("the " + name + "'s step " + kind)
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

// understood reports whether a step does just what the policy's config implies. LeRobot obeys the step.
func understood(kind, normalizer string, settings, config *source.Node) bool {
	switch kind {
	case "to_batch_processor", "device_processor":
		return true
	case "rename_observations_processor":
		return settings.Unread() == nil
	case normalizer:
		for _, feature := range []string{"VISUAL", "STATE", "ACTION"} {
			if mode(settings.Get("norm_map"), feature) != mode(config.Get("normalization_mapping"), feature) {
				return false
			}
		}
		return settings.Unread("features", "eps") == nil
	}
	return false
}

func mode(mapping *source.Node, feature string) string {
	if !mapping.Get(feature).Stated() {
		return "IDENTITY"
	}
	return mapping.Get(feature).Text()
}

// statistics gives a feature's mean, and its std plus something, or holes.
func (p processor) statistics(feature *source.Node, width int, plus float64, remedy string) (fields draft.Struct) {
	buffer := "buffer_" + strings.ReplaceAll(feature.Key, ".", "_")
	for _, which := range []string{"mean", "std"} {
		var value any = draft.Holef("no file beside the config has the %s of %s: import it from its checkpoint's folder, or %s", which, feature.Key, remedy)
		for _, name := range []string{feature.Key, "normalize_inputs." + buffer, "unnormalize_outputs." + buffer} {
			values := p.tensors[name+"."+which]
			for i := 0; which == "std" && i < len(values); i++ {
				values[i] = float64(float32(values[i] + plus))
			}
			if values != nil && len(values) != width {
				feature.Fail("has %d values, but the checkpoint's %s of it has %d", width, which, len(values))
			} else if values != nil {
				value = values
			}
		}
		fields = fields.With(which, value)
	}
	return fields
}
