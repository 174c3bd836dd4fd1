package resolve

import (
	"maps"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// tensorSections are the parts of a contract that each of several networks states for itself.
var tensorSections = []string{"inputs", "images", "outputs", "recurrent"}

// networks resolves the networks and their switches. It returns what holds the tensorSections: the root or, with
// several networks, a struct that has the tensors of all under their full names.
func (r *resolver) networks(root *node) *node {
	for _, source := range sorted(root.Get("switches")) {
		group := &pb.Switch{Name: source.Key}
		for _, alternative := range source.Items() {
			network := alternative.Get("network").String()
			group.Cases = append(group.Cases, &pb.Case{Network: network, When: r.condition(alternative.Get("when"))})
		}
		r.c.Switches = append(r.c.Switches, group)
	}
	networks := sorted(root.Get("networks"))
	if len(networks) == 0 {
		return root
	}
	for _, source := range networks {
		network := &pb.Network{
			Name:        source.Key,
			Description: source.Get("description").String(),
			When:        r.condition(source.Get("when")),
		}
		if every := source.Get("every_ticks").Int(); every > 1 {
			network.EveryTicks = every
		}
		r.c.Networks = append(r.c.Networks, network)
	}
	tensors := &node{Kind: cuetree.Struct}
	for _, key := range tensorSections {
		if shared := root.Get(key); len(shared.Items()) > 0 {
			r.refuse(shared, finding.Invalid, "there are several networks, so whose are these?").
				WithHint("move them to networks.NAME." + key)
		}
		tensors.Children = append(tensors.Children, underFullNames(networks, key))
	}
	return tensors
}

func (r *resolver) condition(source *node) string {
	if source == nil {
		return ""
	}
	return r.formula(source).String()
}

// underFullNames gathers one section of each network.
func underFullNames(networks []*node, key string) *node {
	section := &node{Kind: cuetree.Struct, Key: key, Path: key}
	for _, network := range networks {
		for _, tensor := range network.Get(key).Items() {
			renamed := *tensor
			renamed.Key = contract.TensorName(network.Key, tensor.Key)
			section.Children = append(section.Children, &renamed)
		}
	}
	return section
}

// recordTensors files the sources of each network's tensors under their paths in the resolved contract too.
func (r *resolver) recordTensors(tensors *node) {
	if r.c.Networks == nil {
		return
	}
	resolved := map[string]string{}
	for _, section := range tensors.Children {
		for _, tensor := range section.Children {
			resolved[tensor.Path] = finding.Path(section.Key, tensor.Key)
		}
	}
	for path, source := range maps.Clone(r.sources) {
		tensor := path
		for tensor != "" && resolved[tensor] == "" {
			tensor = tensor[:max(0, strings.LastIndexAny(tensor, ".["))]
		}
		if tensor != "" {
			r.sources[resolved[tensor]+path[len(tensor):]] = source
		}
	}
}
