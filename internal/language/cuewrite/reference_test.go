package cuewrite_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestPlaybackAndAlignmentSurviveBeingWritten(t *testing.T) {
	checkRoundTrip(t, testkit.Ready(t, "gmt").Contract)
	checkRoundTrip(t, testkit.LoadText(t, `extends: "lockstep.cue/contract/gmt.cue"
		contract: playback: align: "heading"
		contract: signals: {
			"ref.anchor_lin_vel": {type: "vector", frame: "world", source: "given", per_step: true}
			"ref.anchor_ang_vel": aligned_as: "unchanged"
		}`).Contract)
}
