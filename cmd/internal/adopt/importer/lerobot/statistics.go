package lerobot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// processor is what a checkpoint does before its network, or after it.
type processor struct {
	tensors map[string][]float64
	epsilon float64
	files   []string
}

// readProcessor takes the statistics from the state of a pipeline's step.
// A checkpoint without pipelines has them among its weights.
func readProcessor(config *source.Node, name, normalizer string, c *draft.Contract) (found processor, err error) {
	found.epsilon = 1e-8
	dir := filepath.Dir(config.Position.File)
	state := filepath.Join(dir, "model.safetensors")
	pipeline := filepath.Join(dir, "policy_"+name+".json")
	if _, err := os.Stat(pipeline); err == nil {
		file, err := source.ReadYAML(pipeline)
		if err != nil {
			return found, err
		}
		state = ""
		for _, step := range file.Get("steps").Items() {
			kind, settings := step.Get("registry_name").Text(), step.Get("config")
			if kind == normalizer && step.Has("state_file") {
				state = filepath.Join(dir, filepath.Base(step.Get("state_file").Text()))
				found.epsilon = settings.Get("eps").Float()
			}
			if !understood(kind, normalizer, settings, config) {
				c.Unread("the " + name + "'s step " + kind)
			}
		}
		for _, key := range file.Unread("name") {
			c.Unread("the " + name + "'s " + key)
		}
		found.files = []string{pipeline}
		if file.Err() != nil {
			return found, file.Err()
		}
	}
	if _, err := os.Stat(state); err != nil {
		return found, nil
	}
	found.files = append(found.files, state)
	isStatistic := func(name string) bool { return strings.HasSuffix(name, ".mean") || strings.HasSuffix(name, ".std") }
	found.tensors, err = source.ReadSmallTensors(state, isStatistic)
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

// statistics are a feature's. Each is nil if no file has it.
type statistics struct{ mean, std []float64 }

// identity changes no value.
func identity(width int) statistics {
	return statistics{mean: make([]float64, width), std: slices.Repeat([]float64{1}, width)}
}

func (p processor) statistics(feature *source.Node, width int) statistics {
	buffer := "buffer_" + strings.ReplaceAll(feature.Key, ".", "_")
	find := func(which string) (found []float64) {
		for _, name := range []string{feature.Key, "normalize_inputs." + buffer, "unnormalize_outputs." + buffer} {
			values := p.tensors[name+"."+which]
			if len(values) == width {
				found = slices.Clone(values)
			} else if values != nil {
				feature.Fail("has %d values, but the checkpoint's %s of it has %d", width, which, len(values))
			}
		}
		return found
	}
	return statistics{find("mean"), find("std")}
}

// holes has one under "mean" or "std" if that is missing.
func (s statistics) holes(feature *source.Node, remedy string) map[string]draft.Hole {
	holes := map[string]draft.Hole{}
	for which, values := range map[string][]float64{"mean": s.mean, "std": s.std} {
		if values == nil {
			holes[which] = draft.Holef("no file beside the config has the %s of %s: "+
				"import it from its checkpoint's folder, or %s", which, feature.Key, remedy)
		}
	}
	return holes
}

// messages has zeros for what is missing.
func (s statistics) messages(joints []string) (all []*pb.Statistics) {
	for i, joint := range joints {
		statistics := &pb.Statistics{Name: joint}
		if s.mean != nil {
			statistics.Mean = s.mean[i]
		}
		if s.std != nil {
			statistics.Std = s.std[i]
		}
		all = append(all, statistics)
	}
	return all
}
