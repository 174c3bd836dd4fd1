package testkit

import (
	"testing"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// Perceptrons returns a file for each of a contract's networks, by its name. No two have the same weights.
func Perceptrons(t testing.TB, loaded *load.Loaded, hidden ...int) map[string]string {
	t.Helper()
	expected := stamp.Expect(loaded.Controller)
	paths := map[string]string{}
	for i, name := range expected.Networks {
		graph := perceptron(expected.Of(name), uint64(i+1), "Tanh", hidden)
		paths[name] = WriteFile(t, name+".onnx", string(Model(t, graph, nil)))
	}
	return paths
}

// Join returns the path of the stamped model of some files, which go by their networks' names.
func Join(t testing.TB, loaded *load.Loaded, paths map[string]string) string {
	t.Helper()
	models := map[string]*onnxfile.Model{}
	for name, path := range paths {
		model, err := onnxfile.Read(path)
		Must(t, err)
		models[name] = model
	}
	stamped, err := stamp.Join(
		loaded.Controller,
		models,
		stamp.Options{TrainedHz: contract.Rat(loaded.Contract.ControlHz)},
	)
	Must(t, err)
	return WriteFile(t, loaded.Contract.Name+".onnx", string(stamped.File.Bytes()))
}

// JoinedModel returns the path of a stamped model with seeded weights, for a contract of one network or of several.
func JoinedModel(t testing.TB, loaded *load.Loaded) string {
	t.Helper()
	const hidden = 8
	if len(loaded.Contract.Networks) == 0 {
		return Stamp(t, loaded, Model(t, Perceptron(loaded, "Tanh", hidden), nil))
	}
	return Join(t, loaded, Perceptrons(t, loaded, hidden))
}

// JoinedPeer returns the path of the stamped model of the networks that come with a recording.
func JoinedPeer(t testing.TB, loaded *load.Loaded, name string) string {
	t.Helper()
	paths := map[string]string{}
	for _, network := range loaded.Contract.Networks {
		paths[network.Name] = Shared(t, "peers", name, network.Name+".onnx")
	}
	return Join(t, loaded, paths)
}

// Several returns a contract with three networks, typed inputs and a random one. Each pair of texts is an edit to it.
func Several(t testing.TB, pairs ...string) *load.Loaded {
	t.Helper()
	return LoadText(t, Edited(t, sample("several.cue"), pairs...))
}

// WarmingUp is the edit to Several after which an episode needs two readings from before it.
var WarmingUp = []string{
	`frames: 2, layout: "per_term", order: "oldest_first", fill: "first_frame"`,
	`frames: 3, layout: "per_term", order: "oldest_first", fill: "before_reset"`,
}

// PeerTrace is the trace that a recording's own networks made.
type PeerTrace struct {
	File string
	// FreeTicks is for how many ticks a controller that is fed its own actions can follow it.
	FreeTicks int
}

// PeersWithNetworks has the recordings that come with several networks.
var PeersWithNetworks = map[string]PeerTrace{
	"amo":                {"trace.jsonl", 44},
	"extreme_parkour_a1": {"trace.jsonl", 60},
	"groot_wbc_g1":       {"trace.jsonl", 60},
	// These networks amplify their own last action, so that one rounding grows past any tolerance within an episode.
	"tron1_wheelfoot": {"trace_stand_in.jsonl", 6},
}
