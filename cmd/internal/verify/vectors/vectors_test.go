package vectors_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func prove(t *testing.T, controller *lower.Controller, options vectors.Options) ([]byte, *vectors.Proof) {
	t.Helper()
	text, err := vectors.Make(controller, options)
	testkit.Must(t, err)
	proof, err := vectors.Prove(controller, text, math.MaxInt)
	testkit.Must(t, err)
	return text, proof
}

func replays(t *testing.T, controller *lower.Controller, text []byte, via string) {
	t.Helper()
	ticks, err := trace.NewReader(bytes.NewReader(text), "vectors")
	testkit.Must(t, err)
	options := replay.Defaults()
	options.Via = via
	report, err := replay.Run(controller, ticks.Header, ticks.Next, options)
	testkit.SkipForWantOfTool(t, err)
	testkit.Must(t, err)
	if report.Findings != nil || report.Gaps != nil {
		t.Errorf("the contract does not replay all of its own vectors: %v %v", report.Findings, report.Gaps)
	}
}

func TestVectorsExposeEveryFaultThatApplies(t *testing.T) {
	exposed := map[string]int{}
	contracts := maps.Clone(testkit.Faultable(t))
	contracts["angles"] = testkit.LoadText(t, testkit.Starter(t, "term.#Command", `{name: "tilt", formula: "rpy(root_quat)"}`))
	for name, loaded := range contracts {
		controller := loaded.Controller
		for seed := range uint64(2) {
			text, proof := prove(t, controller, vectors.Options{Seed: seed, MotorSpace: seed == 1 && len(controller.Contract.Deployment.Motors) > 0})
			replays(t, controller, text, "interpreter")
			// Each network that runs on a condition has an episode of its own.
			if len(proof.Hidden) > 0 || proof.Ticks > 40+5*len(controller.Contract.Networks) {
				t.Errorf("%s: %d ticks hide %q", name, proof.Ticks, proof.Hidden)
			}
			for kind, count := range proof.Exposed {
				exposed[kind] += count
			}
		}
	}
	for _, kind := range faults.Kinds {
		if exposed[string(kind.ID)] == 0 {
			t.Errorf("%s was never exposed", kind.ID)
		}
	}
}

func TestAStandingRobotHidesFaults(t *testing.T) {
	controller := testkit.Ready(t, "unitree_lab_g1").Controller
	text, _ := prove(t, controller, vectors.Options{})
	proof, err := vectors.Prove(controller, bytes.Join(bytes.SplitAfterN(text, []byte("\n"), 3)[:2], nil), math.MaxInt)
	testkit.Must(t, err)
	for _, kind := range []string{"history-order", "frame", "clip", "stale-reset", "delay", "filter"} {
		if !slices.ContainsFunc(proof.Hidden, func(fault string) bool { return strings.HasPrefix(fault, kind) }) {
			t.Errorf("one standing tick should not expose %s", kind)
		}
	}
}

func TestEveryBackEndReplaysTheVectors(t *testing.T) {
	for _, loaded := range []*load.Loaded{testkit.Ready(t, "holosoma_g1_loco"), testkit.Ready(t, "variants/protomotions_g1_filtered"), testkit.Arms(t, testkit.Queue)} {
		controller := loaded.Controller
		text, err := vectors.Make(controller, vectors.Options{})
		testkit.Must(t, err)
		testkit.EachEngine(t, func(t *testing.T, via string) { replays(t, controller, text, via) })
	}
}

func TestVectorsPassEachClip(t *testing.T) {
	loaded := testkit.LoadText(t, testkit.Starter(t,
		"inputs: obs: terms", "inputs: obs: clip: 100, inputs: obs: terms", "term.#Command", `{name: "c", formula: "clip(command, -30, 40)"}`,
		"scale: 0.25}\n", "scale: 0.25, clip: 90, target_clip: right_hip: 20}\n"))
	if _, proof := prove(t, loaded.Controller, vectors.Options{}); len(proof.Hidden) > 0 || proof.Exposed["clip"] != 6 {
		t.Errorf("exposed %v, and hid %q", proof.Exposed, proof.Hidden)
	}
}

func TestVectorsPassEachThreshold(t *testing.T) {
	contact := func(force int) *lower.Controller {
		term := fmt.Sprintf(`{name: "c", formula: "command > %d"}`, force)
		return testkit.LoadText(t, testkit.Starter(t, "term.#Command", term)).Controller
	}
	text, err := vectors.Make(contact(130), vectors.Options{})
	testkit.Must(t, err)
	if findingsOf(t, contact(130), text) != nil || findingsOf(t, contact(1300), text) == nil {
		t.Error("the vectors do not tell a threshold of 130 from one of 1300")
	}
}

func TestAChannelMayHaveANameThatATraceUses(t *testing.T) {
	withChannels := func(factor int) *lower.Controller {
		channels := fmt.Sprintf(`scale: 0.25, channels: {command: "%d * command", reset: "1", target_vel: "2"}}`, factor)
		return testkit.LoadText(t, testkit.Starter(t, "scale: 0.25}\n", channels+"\n")).Controller
	}
	text, err := vectors.Make(withChannels(2), vectors.Options{})
	testkit.Must(t, err)
	replays(t, withChannels(2), text, "interpreter")
	testkit.WantError(t, findingsOf(t, withChannels(3), text), "channels/command")
}

func TestVectorsGrowInProportionToTheMemory(t *testing.T) {
	for name, edit := range map[string][2]string{
		"history": {"inputs: obs: terms", `inputs: obs: history: {frames: %d, layout: "per_term", order: "oldest_first", fill: "first_frame"}, inputs: obs: terms`},
		"delay":   {"term.#Command", "term.#Command & {delay: %d}"},
		"age":     {`stage: "raw"`, `stage: "raw", age: %d`},
	} {
		var sizes []int
		for _, ticks := range []int{100, 400} {
			controller := testkit.LoadText(t, testkit.Starter(t, edit[0], fmt.Sprintf(edit[1], ticks))).Controller
			text, proof := prove(t, controller, vectors.Options{})
			if len(proof.Hidden) > 0 || proof.Ticks <= ticks {
				t.Errorf("a %s of %d: %d ticks hide %q", name, ticks, proof.Ticks, proof.Hidden)
			}
			// Only a full memory shows a port whose own is a tick short.
			shorter := testkit.LoadText(t, testkit.Starter(t, edit[0], fmt.Sprintf(edit[1], ticks-1))).Controller
			if findingsOf(t, controller, text) != nil || findingsOf(t, shorter, text) == nil {
				t.Errorf("the vectors do not tell a %s of %d from a shorter one", name, ticks)
			}
			sizes = append(sizes, len(text))
		}
		if sizes[1] > 4*sizes[0]+sizes[0]/4 {
			t.Errorf("four times the %s gives %d bytes, from %d", name, sizes[1], sizes[0])
		}
	}
}

func findingsOf(t *testing.T, controller *lower.Controller, text []byte) error {
	ticks, err := trace.NewReader(bytes.NewReader(text), "vectors")
	testkit.Must(t, err)
	report, err := replay.Run(controller, ticks.Header, ticks.Next, replay.Defaults())
	testkit.Must(t, err)
	return report.Findings.Err()
}

func TestVectorsAreSeeded(t *testing.T) {
	controller := testkit.Ready(t, "tracker31").Controller
	texts := make([][]byte, 3)
	for i := range texts {
		texts[i], _ = vectors.Make(controller, vectors.Options{Seed: uint64(i / 2)})
	}
	if !bytes.Equal(texts[0], texts[1]) || bytes.Equal(texts[0][len(texts[0])/2:], texts[2][len(texts[2])/2:]) {
		t.Error("the trace must depend on the seed, and on nothing else")
	}
}

// In a random contract, some faults change nothing: a clip may be out of reach, or hide a term whole.
// What the vectors miss must be what many more of them miss too.
func TestVectorsOfRandomContracts(t *testing.T) {
	tried, missed := 0, 0
	for seed := range uint64(*testkit.RandomContracts) {
		controller := testkit.LoadText(t, testkit.RandomContract(rand.New(rand.NewPCG(seed, 1)))).Controller
		text, proof := prove(t, controller, vectors.Options{})
		replays(t, controller, text, "interpreter")
		for _, count := range proof.Exposed {
			tried += count
		}
		for other := uint64(1); other < 12 && len(proof.Hidden) > 0; other++ {
			more, _ := vectors.Make(controller, vectors.Options{Seed: other})
			_, ticks, _ := bytes.Cut(more, []byte("\n"))
			text = append(text, ticks...)
		}
		longer, err := vectors.Prove(controller, text, math.MaxInt)
		testkit.Must(t, err)
		missed += len(proof.Hidden) - len(longer.Hidden)
		if len(proof.Hidden) > len(longer.Hidden) {
			t.Log(seed, cmp.Diff(longer.Hidden, proof.Hidden))
		}
	}
	summary := fmt.Sprintf("the vectors missed %d of %d faults that twelve sets of them expose", missed, tried+missed)
	if tried == 0 || 100*missed > tried {
		t.Error(summary)
	} else {
		t.Log(summary)
	}
}

func TestTheCatalogueHasEveryKind(t *testing.T) {
	var listed, catalogued []string
	for _, match := range regexp.MustCompile("(?m)^\\| `([a-z0-9-]+)` ").FindAllStringSubmatch(testkit.ReadFile(t, testkit.Shared(t, "faults.md")), -1) {
		listed = append(listed, match[1])
	}
	for _, kind := range faults.Kinds {
		catalogued = append(catalogued, string(kind.ID))
	}
	// That list is of a policy with one network, and lacks two kinds that public reports have.
	listed = slices.Insert(listed, slices.Index(listed, "chunk-weights"), "network-choice", "network-timing")
	listed = append(listed, "history-shift", "angle-range")
	if diff := cmp.Diff(listed, catalogued); diff != "" {
		t.Error(diff)
	}
}
