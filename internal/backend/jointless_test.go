package backend_test

import (
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestARobotWithNoJoints(t *testing.T) {
	t.Parallel()
	loaded := testkit.Load(t, testkit.Path("cmd", "internal", "inspect", "diff", "testdata", "whole_jointless.cue"))
	testkit.EachEngine(t, func(t *testing.T, via string) {
		rig := testkit.Start(t, via, loaded.Controller, lower.Caller{})
		for _, step := range []tick{
			{given: values{"tip": {1, 2}, "act": {1, 1, 2, 3}}, want: values{"goal": {2, 3}}},
			{given: values{"tip": {9, 9}}, want: values{"goal": {3, 5}}},
		} {
			got, refusal := step.play(t, rig)
			if diff := gocmp.Diff(step.want["goal"], got["goal"]); diff != "" || refusal != "" || got["position"] != nil {
				t.Errorf("got %v and the refusal %q, want %v", got, refusal, step.want)
			}
		}
	})
}
