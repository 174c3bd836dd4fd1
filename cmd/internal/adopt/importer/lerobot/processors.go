package lerobot

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/source"
)

// processor is what a checkpoint does before its network, or after it.
type processor struct {
	name string
	// file is nil for a checkpoint that has no processors.
	file  *source.Node
	steps []*step
	// normalizer is the step that has the statistics, or nil.
	normalizer *step
	tensors    map[string][]float64
	epsilon    float64
	files      []string
}

// step is one step of a processor. It becomes a hole unless some part of the import has understood it.
type step struct {
	kind           string
	node, settings *source.Node
	position       int
	isUnderstood   bool
}

// readProcessor takes the statistics from the state of a pipeline's step.
// A checkpoint without pipelines has them among its weights.
func readProcessor(config *source.Node, name, normalizer string) (p processor, err error) {
	p = processor{name: name, epsilon: 1e-8}
	dir := filepath.Dir(config.Position.File)
	state := filepath.Join(dir, "model.safetensors")
	pipeline := filepath.Join(dir, "policy_"+name+".json")
	if exists(pipeline) {
		if err := p.readSteps(pipeline); err != nil {
			return p, err
		}
		p.normalizer = p.take(normalizer)
		if p.normalizer == nil || !p.normalizer.node.Has("state_file") {
			return p, p.err()
		}
		state = filepath.Join(dir, filepath.Base(p.normalizer.node.Get("state_file").Text()))
		p.epsilon = p.normalizer.settings.Get("eps").Float()
	}
	if p.err() != nil || !exists(state) {
		return p, p.err()
	}
	p.files = append(p.files, state)
	p.tensors, err = source.ReadSmallTensors(state, isStatistic)
	return p, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (p *processor) readSteps(path string) (err error) {
	p.file, err = source.ReadYAML(path)
	if err != nil {
		return err
	}
	p.files = []string{path}
	for i, node := range p.file.Get("steps").Items() {
		kind := node.Get("class").OptionalText()
		if kind == "" {
			kind = node.Get("registry_name").Text()
		}
		changesNoValue := kind == "to_batch_processor" || kind == "device_processor"
		p.steps = append(p.steps, &step{kind, node, node.Get("config"), i, changesNoValue})
	}
	return p.err()
}

func (p *processor) err() error {
	if p.file == nil {
		return nil
	}
	return p.file.Err()
}

// take returns the first step that has one of some names, or nil. That step counts as understood.
func (p *processor) take(kinds ...string) *step {
	for _, s := range p.steps {
		if slices.Contains(kinds, s.kind) {
			s.isUnderstood = true
			return s
		}
	}
	return nil
}

func (r *reader) unreadSteps() {
	for _, p := range []processor{r.before, r.after} {
		if p.file == nil {
			continue
		}
		for _, s := range p.steps {
			if !s.isUnderstood || s == p.normalizer && !r.agreesWithConfig(s.settings, p.name == r.before.name) {
				r.Unread("the " + p.name + "'s step " + s.kind)
			}
		}
		for _, key := range p.file.Unread("name") {
			r.Unread("the " + p.name + "'s " + key)
		}
	}
}

// agreesWithConfig reports whether a normalizer does just what the policy's config implies. LeRobot obeys the step.
func (r *reader) agreesWithConfig(settings *source.Node, seesInputs bool) bool {
	kinds := []string{visualType, stateType, actionType}
	listed := settings.Get("features")
	for _, feature := range r.features().Fields() {
		kind := featureType(feature)
		kinds = append(kinds, kind)
		if seesInputs && listed.Stated() && !listed.Has(feature.Key) && r.mode(kind) != identityMode {
			return false
		}
	}
	differs := func(kind string) bool { return modeIn(settings.Get("norm_map"), kind) != r.mode(kind) }
	return !slices.ContainsFunc(kinds, differs) && settings.Unread("eps") == nil
}

func featureType(feature *source.Node) string {
	return cmp.Or(strings.ToUpper(feature.Get("type").OptionalText()), stateType)
}
