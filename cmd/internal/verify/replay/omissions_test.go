package replay_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestOmissionsAreWorded(t *testing.T) {
	starter := testkit.LoadText(t, testkit.Starter(t))
	signed := testkit.LoadText(t, testkit.Starter(t, "training: gamma: 0.99", "deployment: sign: left_hip: -1"))
	whole := strings.ReplaceAll(run, `"target"`, `"kd": [4, 4, 9, 2, 2], "target"`)
	onSecond := func(member string) string { return strings.Replace(whole, `"t": 0.02`, `"t": 0.02, `+member, 1) }
	for want, texts := range map[string][]string{
		"":                                   {whole, onSecond(`"dropped": 0`), onSecond(`"dropped": false`), onSecond(`"dropped": null`)},
		"the ticks after dropped ones (1)":   {onSecond(`"dropped": 3`), onSecond(`"dropped": true`)},
		"the gains":                          {run},
		"inputs.obs; the network":            {strings.ReplaceAll(whole, `"inputs"`, `"other"`)},
		"target on 1 of 2 ticks":             {strings.Replace(whole, `-0.15]}`, `-0.15], "target": null}`, 1)},
		"the ticks from 1 on":                {strings.Replace(whole, `-0.15]}`, `-0.15], "command": null}`, 1)},
		"inputs.obs on 1 of 2 ticks; target": {strings.NewReplacer(`"target"`, `"x"`, `-0.15]}`, `-0.15], "inputs": {}}`).Replace(whole)},
	} {
		for _, text := range texts {
			report, err := replayText(starter, text, replay.Defaults())
			testkit.Must(t, err)
			if got := strings.Join(report.Omissions, "; "); got != want {
				t.Errorf("want %q, got %q", want, got)
			}
		}
	}
	report, err := replayText(signed, whole, replay.Defaults())
	testkit.Must(t, err)
	if diff := cmp.Diff([]string{"the deployment"}, report.Omissions); diff != "" {
		t.Error(diff)
	}
	for _, count := range []string{"-1", "0.5", `"none"`} {
		_, err := replayText(starter, onSecond(`"dropped": `+count), replay.Defaults())
		testkit.WantError(t, err, `run.jsonl:3: "dropped" must be a count of ticks`)
	}
	_, err = replayText(starter, strings.NewReplacer(`"inputs"`, `"x"`, `"target"`, `"y"`).Replace(whole), replay.Defaults())
	testkit.WantError(t, err, "there is nothing to compare")
}

func TestTheContractsOwnNetworkChecksALogWithoutInputs(t *testing.T) {
	loaded := testkit.LoadText(t, testkit.Starter(t))
	model, err := onnxfile.Read(testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Elu", 8), nil)))
	testkit.Must(t, err)
	n, err := stamp.Network(loaded.Controller, model, network.Options{})
	testkit.Must(t, err)
	options := replay.Defaults()
	options.OwnNetwork = func() (*network.Network, error) { return n, nil }
	for scale, agrees := range map[string]bool{"scale: 0.05}": true, "scale: 0.5}": false} {
		text, err := vectors.Make(testkit.LoadText(t, testkit.Starter(t, "scale: 0.05}", scale)).Controller, vectors.Options{Network: n})
		testkit.Must(t, err)
		report, err := replayText(loaded, strings.ReplaceAll(string(text), `"inputs"`, `"other"`), options)
		testkit.Must(t, err)
		if (report.Findings == nil) != agrees || !cmp.Equal(report.Omissions, []string{"inputs.obs"}) {
			t.Errorf("with %s: %+v", scale, report)
		}
	}
}
