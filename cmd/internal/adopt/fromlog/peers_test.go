package fromlog

import (
	"cmp"
	"flag"
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/testkit"
)

// peers gives the share of each recording's columns that must be identified, in percent.
var peers = []struct {
	name, file, robot string
	least             int
	// variant takes out of the ready contract what the recording never shows.
	variant string
	// integrates tells that the action is summed, so that a shuffled log reaches limits which the recording does not.
	integrates bool
	// startsBlank tells that the first ticks are all zeros, so that a log which lacks some of them cannot show it.
	startsBlank bool
}{
	{name: "unitree_lab_g1", least: 100},
	{name: "unitree_gym_g1", least: 100},
	{name: "playground_g1", least: 100},
	{name: "playground_go1", least: 100},
	{name: "holosoma_g1_loco", least: 100},
	{name: "booster_t1", file: "trace_policy.jsonl", least: 95, variant: "action: command: null"},
	{name: "groot_wbc_g1", least: 100},
	{name: "tron1_wheelfoot", least: 100, variant: "action: limit_by_effort: null"},
	{name: "host_g1_getup", least: 100, startsBlank: true},
	{name: "amo", least: 95},
	{name: "extreme_parkour_a1", least: 94},
	{name: "asap_mimic", least: 100},
	{name: "gmt", least: 97},
	{name: "protomotions_g1", robot: "g1", least: 100},
	{name: "hora_allegro", least: 85, integrates: true},
}

var allForms = flag.Bool("forms", false, "also try each recording rounded, cut and without its outputs")

func TestRecordings(t *testing.T) {
	for _, peer := range peers {
		t.Run(peer.name, func(t *testing.T) {
			t.Parallel()
			whole := open(t, testkit.Shared(t, "peers", peer.name, cmp.Or(peer.file, "trace.jsonl")))
			text := fmt.Sprintf("extends: \"lockstep.cue/contract/%s.cue\"\ncontract: {%s}", peer.name, peer.variant)
			truth := testkit.LoadText(t, text).Controller
			try := func(form string, log, seen *recording, least int) {
				found := log.recover(t, readyRobot(peer.robot))
				t.Logf("%s: %d of %d, %d holes", form, found.Identified, found.Columns, len(found.Holes))
				if 100*found.Identified < least*found.Columns {
					t.Errorf("%s: only %d of %d columns are identified", form, found.Identified, found.Columns)
				}
				wrong := found.misplaced(truth)
				if !peer.integrates {
					wrong = append(wrong, found.wrong(t, truth, seen)...)
				}
				if wrong != nil {
					t.Errorf("%s: wrong: %s", form, finding.Some(wrong, 8))
				}
			}
			try("as recorded", whole, whole, peer.least)
			if *allForms {
				late, short := whole.between(5, len(whole.ticks)), whole.between(5, 5+shortestLog)
				first := whole.between(0, shortestLog)
				try("4 decimals", whole.rounded(4), whole, 0)
				if !peer.startsBlank {
					try("from mid-episode", late, late, 0)
				}
				try("no reset", short, short, 0)
				try("the first ticks", first, first, 0)
				try("no outputs", whole.without("outputs"), whole, 0)
			}
		})
	}
}
