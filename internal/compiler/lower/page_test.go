package lower_test

import (
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/lockstep/lockstep/internal/testkit"
)

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// Each block of the page has a comment that names its source. A line of three dots stands for lines that are left out.
func TestThePageOnTheCompilerQuotesRealOutput(t *testing.T) {
	path := testkit.Path("examples", "balance", "contract.cue")
	loaded := testkit.Load(t, path)
	resolved, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(loaded.Contract)
	testkit.Must(t, err)
	dir := t.TempDir()
	testkit.Generate(t, dir, loaded, "policy", "go", "python")
	sources := map[string]string{
		"contract": testkit.ReadFile(t, path),
		"library":  testkit.ReadFile(t, testkit.Path("schema", "cue", "term", "term.cue")),
		"resolved": string(resolved),
		"ir":       loaded.Program.String(),
		"go":       testkit.ReadFile(t, filepath.Join(dir, "controller.go")),
		"numpy":    testkit.ReadFile(t, filepath.Join(dir, "policy", "numpy_controller.py")),
	}

	page := testkit.ReadFile(t, testkit.Path("docs", "compiler.md"))
	blocks := testkit.Step.FindAllStringSubmatch(page, -1)
	if fenced := strings.Count(page, "```") / 2; len(blocks) != fenced || fenced == 0 {
		t.Errorf("%d of the page's %d blocks name their source", len(blocks), fenced)
	}
	for _, block := range blocks {
		source, excerpt := block[1], block[2]
		rest := withoutSpace(sources[source])
		for part := range strings.SplitSeq(excerpt, "...\n") {
			var found bool
			_, rest, found = strings.Cut(rest, withoutSpace(part))
			if !found {
				t.Errorf("the page quotes\n%s\nbut the source %q is\n%s", part, source, sources[source])
				break
			}
		}
	}
}
