package cuewrite_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestEachFieldOfTheActionSurvivesBeingWritten(t *testing.T) {
	for _, file := range []string{"whole_action.cue", "whole_jointless.cue"} {
		path := testkit.Path("cmd", "internal", "inspect", "diff", "testdata", file)
		t.Run(file, func(t *testing.T) { checkRoundTrip(t, testkit.Load(t, path).Contract) })
	}
}
