package replay_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
)

// goEngines run inside the test, and so need no other tool.
var goEngines = []string{"interpreter", "policy"}

func networkOf(t *testing.T, loaded *load.Loaded, path string) *network.Network {
	model, err := onnxfile.Read(path)
	testkit.Must(t, err)
	n, err := stamp.Network(loaded.Controller, model, network.Options{})
	testkit.Must(t, err)
	return n
}

func TestTheLampsModelReplaysItsTrainersTrace(t *testing.T) {
	loaded := testkit.Load(t, testkit.LampModel())
	text := testkit.ReadFile(t, testkit.LampTrace())
	options := replay.Defaults()
	options.Network = networkOf(t, loaded, testkit.LampModel())
	for _, options.Via = range goEngines {
		report, err := replayText(loaded, text, options)
		testkit.Must(t, err)
		if report.Findings != nil || report.Ticks != 80 || report.Gaps != nil || report.OutputError == nil {
			t.Errorf("via %s: %+v", options.Via, report)
		}
	}
	untrained := testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Elu", 8), nil))
	options.Network = networkOf(t, loaded, untrained)
	report, err := replayText(loaded, text, options)
	testkit.Must(t, err)
	testkit.WantError(t, report.Findings.Err(), "and the network gives")
}

func TestTheWalkersOwnControllerReplays(t *testing.T) {
	loaded := testkit.Walker(t)
	text := testkit.ReadFile(t, testkit.WalkerTrace())
	options := replay.Defaults()
	for _, options.Via = range goEngines {
		report, err := replayText(loaded, text, options)
		testkit.Must(t, err)
		if report.Findings != nil || report.Ticks != 60 || report.Episodes != 2 || len(report.Omissions) > 0 {
			t.Errorf("via %s: %+v", options.Via, report)
		}
	}
}

func TestADifferenceNamesItsTickTermAndJoint(t *testing.T) {
	text := testkit.ReadFile(t, testkit.WalkerTrace())
	for _, c := range []struct{ old, new, want string }{
		{`stage: "raw"`, `stage: "raw", age: 2`, `^tick 1: obs\[\d+\], term previous_action, \w+_(hip|knee)`},
		{"scale: [2, 2, 0.25]", "scale: [2, 2, 1]", `^tick 0: obs\[20\], term command, `},
		{`".*_knee": 25`, `rl_knee: 30, otherwise: 25`, `^tick 0: kp, rl_knee: the trace has 25, and the contract gives 30`},
	} {
		loaded := testkit.LoadText(t, testkit.Edited(t, testkit.WalkerContract(), c.old, c.new))
		report, err := replayText(loaded, text, replay.Defaults())
		testkit.Must(t, err)
		if len(report.Findings) != 1 || !regexp.MustCompile(c.want).MatchString(report.Findings[0].Message) {
			t.Errorf("with %s: %v", c.new, report.Findings)
		}
	}
}

func TestImagesAreCompared(t *testing.T) {
	loaded := testkit.Arms(t, testkit.Queue)
	text, err := vectors.Make(loaded.Controller, vectors.Options{})
	testkit.Must(t, err)
	report, err := replayText(loaded, string(text), replay.Defaults())
	testkit.Must(t, err)
	testkit.Must(t, report.Findings.Err())

	report, err = replayText(testkit.Arms(t, testkit.Queue+`, cameras: wrist: colors: "rgb", images: image: colors: "bgr"`), string(text), replay.Defaults())
	testkit.Must(t, err)
	testkit.WantError(t, report.Findings.Err(), "term image, camera ")

	report, err = replayText(loaded, strings.Replace(string(text), `"wrist"`, `"hand"`, 1), replay.Defaults())
	testkit.Must(t, err)
	testkit.WantError(t, report.Findings.Err(), `"wrist" (camera-order)`)
}
