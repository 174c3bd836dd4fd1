package testkit

import (
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/internal/language/load"
)

// Queue is an overlay for Arms that replans every 4 of its 8 rows.
const Queue = `action: chunk: {mode: "queue", replan_ticks: 4, k: null, heaviest: null}`

// ArmsText is act_chunking with two small cameras, of which one is resized, and an overlay on that.
func ArmsText(t testing.TB, overlay string) string {
	t.Helper()
	base := WriteFile(t, "arms.cue", `extends: "lockstep.cue/contract/act_chunking.cue"
		contract: {
			cameras: {top: {width: 50, height: 40}, wrist: {width: 32, height: 24, colors: "bgr"}}
			images: image: {
				stack: ["top", "wrist"]
				size: {width: 32, height: 24}
				resize: "bilinear"
				normalized_by: "controller"
			}
		}`)
	return fmt.Sprintf(`import "lockstep.cue/robot/aloha"
_robot: aloha.#Robot
extends: %q
contract: {%s
}`, base, overlay)
}

// Arms opens ArmsText.
func Arms(t testing.TB, overlay string) *load.Loaded {
	t.Helper()
	return LoadText(t, ArmsText(t, overlay))
}

// Faultable returns contracts among which every kind of fault applies.
func Faultable(t testing.TB) map[string]*load.Loaded {
	t.Helper()
	all := map[string]*load.Loaded{"ensemble": Arms(t, ""), "queue": Arms(t, Queue)}
	others := []string{
		"tracker31", "variants/protomotions_g1_filtered", "variants/protomotions_g1_unified",
		"../examples/balance/contract", "../examples/networks",
	}
	for _, name := range append(others, Recorded...) {
		all[name] = Ready(t, name)
	}
	return all
}

// SeveralNetworks is Edited for a contract with a slow encoder, and two policies that take turns.
func SeveralNetworks(t testing.TB, pairs ...string) string {
	t.Helper()
	return Edited(t, Path("examples", "networks.cue"), pairs...)
}
