package diff_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestWhatAWholeContractLeavesUnknownIsNotCalledAChangeOfTheMotion(t *testing.T) {
	const mayDiffer = "It runs, but moves differently or cannot be compared (behavior)"
	// A robot with motors must state its quaternion order.
	text := regexp.MustCompile(`motors: \[.*\]`).ReplaceAllString(testkit.Starter(t), "")
	stated := testkit.LoadText(t, text)
	for _, c := range []struct{ from, to, want string }{
		{`quaternion: "wxyz"`, `quaternion: "unknown"`, "quaternion wxyz to unknown: the two cannot be compared (metadata-gap)"},
		{`"pelvis"`, `"base"`, "not known whether that is another body or only another name (metadata-gap)"},
		{"effort: 80", `effort: "unknown"`, mayDiffer},
		{"effort: 80", "effort: 60", "It runs, but moves differently (behavior)"},
	} {
		edited := testkit.LoadText(t, strings.ReplaceAll(text, c.from, c.to))
		if got := report(t, stated, edited).Text(); !strings.Contains(got, c.want) {
			t.Errorf("%s gives:\n%s", c.to, got)
		}
	}
}
