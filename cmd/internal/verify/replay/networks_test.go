package replay_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
)

type object = map[string]any

// withEachTick edits every tick of a trace.
func withEachTick(t *testing.T, text string, edit func(tick object)) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i := 1; i < len(lines); i++ {
		var tick object
		testkit.Must(t, json.Unmarshal([]byte(lines[i]), &tick))
		edit(tick)
		line, err := json.Marshal(tick)
		testkit.Must(t, err)
		lines[i] = string(line)
	}
	return strings.Join(lines, "\n")
}

// withBareNames takes the networks' names out of those of a tick's tensors.
func withBareNames(tick object) {
	for _, section := range []string{"inputs", "outputs"} {
		bare := object{}
		for name, value := range tick[section].(object) {
			bare[name[strings.Index(name, "/")+1:]] = value
		}
		tick[section] = bare
	}
}

func TestTracesOfSeveralNetworks(t *testing.T) {
	loaded := testkit.LoadText(t, testkit.SeveralNetworks(t))
	model, err := onnxfile.Read(testkit.JoinedModel(t, loaded))
	testkit.Must(t, err)
	joined, err := stamp.Network(loaded.Controller, model, network.Options{})
	testkit.Must(t, err)
	made, err := vectors.Make(loaded.Controller, vectors.Options{Network: joined})
	testkit.Must(t, err)
	unnamed := func(tick object) {
		withBareNames(tick)
		delete(tick, "network")
	}
	isEncoded := func(tick object) bool { return tick["outputs"].(object)["encoder/latent"] != nil }
	const threshold, otherThreshold = "< 0.1", "< 0.9"
	for name, c := range map[string]struct {
		edit     func(tick object)
		contract []string
		// A model is given apart from the contract, or else the contract is that model's.
		withModel, asModel bool
		want, omissions    string
	}{
		"as made":                      {withModel: true},
		"bare names":                   {edit: withBareNames},
		"no case named":                {edit: unnamed, omissions: "which network the switch gait ran"},
		"no case named, but the model": {edit: unnamed, withModel: true},
		"another condition":            {contract: []string{threshold, otherThreshold}, want: "the trace ran walk, and the contract runs stand"},
		"another condition, shown by the names": {
			contract: []string{threshold, otherThreshold}, edit: func(tick object) { delete(tick, "network") },
			want: "the trace ran walk, and the contract runs stand",
		},
		"another condition, shown by a tensor's size": {
			contract: []string{threshold, otherThreshold}, edit: unnamed, want: "inputs.stand/obs has 37 values",
		},
		"another interval":   {contract: []string{"every_ticks: 3", "every_ticks: 2"}, want: "tick 2: the contract runs encoder on this tick"},
		"an unknown network": {edit: func(tick object) { tick["network"] = "wlak" }, want: `did you mean "walk"`},
		"no latent": {
			edit: func(tick object) { delete(tick["outputs"].(object), "encoder/latent") }, want: "give --model",
		},
		"no latent, but the model": {
			edit: func(tick object) { delete(tick["outputs"].(object), "encoder/latent") }, withModel: true,
			omissions: "the outputs of encoder",
		},
		"no latent, and actions that are not the model's": {
			edit: func(tick object) {
				outputs := tick["outputs"].(object)
				delete(outputs, "encoder/latent")
				delete(tick, "target")
				for _, values := range outputs {
					values.([]any)[0] = 9
				}
			},
			asModel: true, want: "and the network gives",
		},
		"a run of a case that is not chosen": {
			edit: func(tick object) {
				if tick["t"] == 0.0 {
					tick["inputs"].(object)["walk/obs"] = []int{9}
					tick["outputs"].(object)["walk/actions"] = []int{9}
				}
			},
			omissions: "the runs of walk that the contract does not have (1)",
		},
		"signals only where they are read": {edit: func(tick object) {
			delete(tick, "noise")
			if !isEncoded(tick) {
				delete(tick, "scan")
			}
		}},
		"a signal that is read": {edit: func(tick object) {
			delete(tick, "scan")
			delete(tick["inputs"].(object), "encoder/heights")
		}, want: "tick 0: the trace has no scan"},
	} {
		t.Run(name, func(t *testing.T) {
			text := string(made)
			if c.edit != nil {
				text = withEachTick(t, text, c.edit)
			}
			options := replay.Defaults()
			if c.withModel {
				options.Network = joined
			}
			if c.asModel {
				// Test vectors are not held to a model.
				text = strings.Replace(text, trace.VectorsSource, "a robot", 1)
				options.OwnNetwork = func() (*network.Network, error) { return joined, nil }
			}
			report, err := replayText(testkit.LoadText(t, testkit.SeveralNetworks(t, c.contract...)), text, options)
			testkit.Must(t, err)
			if c.want != "" {
				testkit.WantError(t, report.Findings.Err(), c.want)
				return
			}
			testkit.Must(t, report.Findings.Err())
			omissions := slices.DeleteFunc(report.Omissions, func(what string) bool { return what == replay.TheDeployment })
			if got := strings.Join(omissions, ", "); got != c.omissions {
				t.Errorf("not compared: %q, want %q", got, c.omissions)
			}
		})
	}
}

func TestAWrongSwitchFailsTheRecording(t *testing.T) {
	text := testkit.ReadFile(t, testkit.Shared(t, "peers", "groot_wbc_g1", "trace.jsonl"))
	wrong := testkit.Edited(t, testkit.Path("contracts", "groot_wbc_g1.cue"), "<= 0.05", "== 0")
	report, err := replayText(testkit.LoadText(t, wrong), text, replay.Defaults())
	testkit.Must(t, err)
	testkit.WantError(t, report.Findings.Err(), "tick 24: the trace ran balance, and the contract runs walk")

	// Both networks have the same tensors, so without their names only the model can tell.
	model, err := onnxfile.Read(testkit.JoinedPeer(t, testkit.Ready(t, "groot_wbc_g1"), "groot_wbc_g1"))
	testkit.Must(t, err)
	options := replay.Defaults()
	options.Network, err = stamp.Network(testkit.Ready(t, "groot_wbc_g1").Controller, model, network.Options{})
	testkit.Must(t, err)
	text = withEachTick(t, text, func(tick object) { delete(tick, "network") })
	report, err = replayText(testkit.LoadText(t, wrong), text, options)
	testkit.Must(t, err)
	testkit.WantError(t, report.Findings.Err(), "tick 24: outputs.walk/actions")
}
