package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/report"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestTheTrainedLampFollowsItsClip(t *testing.T) {
	ticks, err := trace.NewReader(strings.NewReader(testkit.ReadFile(t, testkit.LampTrace())), "lamp.jsonl")
	testkit.Must(t, err)
	r := report.New(testkit.Lamp(t).Contract)
	testkit.Must(t, r.Add(ticks))
	// The trainer measures about 7 mm over the whole clip, and 70 mm without a policy.
	if got := r.Runs[0].Figures["local_error_mm"]; !(got > 1 && got < 20) {
		t.Errorf("the tracking error is %g mm", got)
	}
	isTicks := func(row []string) bool { return slices.Equal(row, []string{"ticks", "80"}) }
	if tables := r.Tables(); len(tables) != 1 || !slices.ContainsFunc(tables[0].Rows, isTicks) {
		t.Error(tables)
	}
	page, err := r.Page()
	testkit.Must(t, err)
	if !report.IsPage(page) || !strings.Contains(string(page), "Local tracking error") || strings.Contains(string(page), "NaN") {
		t.Errorf("the page lacks its plots:\n%s", page)
	}
}
