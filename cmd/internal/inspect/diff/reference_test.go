package diff_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestEachChangeOfPlaybackIsNamed(t *testing.T) {
	original := testkit.Ready(t, "gmt")
	for change, want := range map[string]string{
		`align: "heading"`:              "is now aligned",
		`loop: null`:                    "no longer loops",
		`loop: travel: "go_on"`:         "travel jump_back to go_on",
		`velocities: null`:              "no longer computed at its own rate",
		`velocities: average_frames: 9`: "average_frames 19 to 9",
	} {
		changed := testkit.LoadText(t, `extends: "lockstep.cue/contract/gmt.cue", contract: playback: `+change)
		findings := diff.Compare(original, changed)
		if len(findings) != 1 || !strings.Contains(strings.ReplaceAll(findings[0].Message, `"`, ""), want) {
			t.Errorf("%s gives:\n%v", change, findings)
		}
	}
}

func TestAVelocityThatIsLeftUnturnedIsNamed(t *testing.T) {
	original, found := testkit.Ready(t, "gmt"), 0
	for _, kind := range faults.Kinds {
		if kind.ID != finding.Frame {
			continue
		}
		for fault := range kind.Apply(original.Controller) {
			if !strings.Contains(fault.Description, "is not turned") {
				continue
			}
			found++
			findings := diff.Compare(original, &load.Loaded{Controller: fault.Controller})
			if len(findings) != 1 || findings[0].Kind != finding.Frame {
				t.Errorf("%s gives:\n%v", fault.Description, findings)
			}
		}
	}
	if found != 2 {
		t.Errorf("%d faults, for two velocities", found)
	}
}
