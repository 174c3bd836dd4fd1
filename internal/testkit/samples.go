package testkit

import (
	"testing"

	"github.com/lockstep/lockstep/internal/language/load"
)

// The samples are a model and two traces of our own, so tests that use them need only Go. testdata/make.py makes them.

// LampContract returns the path of the contract of examples/tracker: a desk lamp that follows a clip.
func LampContract() string { return Path("examples", "tracker", "lamp.cue") }

// LampModel returns the path of the lamp's trained and stamped model.
func LampModel() string { return sample("lamp.onnx") }

// LampClip returns the path of the clip that the lamp was trained on.
func LampClip() string { return sample("lamp_clip.csv") }

// LampTrace returns the path of the trainer's recording of that model, on the start of that clip.
func LampTrace() string { return sample("lamp.jsonl") }

// Lamp opens LampContract.
func Lamp(t testing.TB) *load.Loaded {
	t.Helper()
	return Load(t, LampContract())
}

// WalkerContract returns the path of the contract of a small quadruped, which has a history and a gait clock.
func WalkerContract() string { return sample("walker.cue") }

// WalkerTrace returns the path of two episodes of that quadruped in MuJoCo, under a controller written by hand.
func WalkerTrace() string { return sample("walker.jsonl") }

// Walker opens WalkerContract.
func Walker(t testing.TB) *load.Loaded {
	t.Helper()
	return Load(t, WalkerContract())
}

func sample(name string) string { return Path("internal", "testkit", "testdata", name) }
