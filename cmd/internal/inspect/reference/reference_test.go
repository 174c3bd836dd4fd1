package reference_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/inspect/reference"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestTheManualIsCurrentAndComplete(t *testing.T) {
	page := reference.Markdown()
	testkit.Golden(t, testkit.Path("docs", "reference.md"), page)
	for line := range strings.Lines(page) {
		if strings.HasSuffix(line, "|  |\n") {
			t.Errorf("an entry has no description: %s", line)
		}
	}
}
