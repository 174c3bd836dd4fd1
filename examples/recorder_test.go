package examples

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestAnotherTrainerIsRecorded(t *testing.T) {
	loaded, source := testkit.LoadText(t, testkit.Starter(t)), testkit.ReadFile(t, "recorder/record.py")
	packages := testkit.Generate(t, t.TempDir(), loaded, "walk", "python")
	for kind, text := range map[finding.Kind]string{"": source, "term-scale": strings.Replace(source, "0.05 * self.dof_vel", "0.1 * self.dof_vel", 1)} {
		script := testkit.WriteFile(t, "record.py", text)
		log := filepath.Join(filepath.Dir(script), "trace.jsonl")
		testkit.Output(t, testkit.PythonCommand(t, packages, script, log))
		var answer struct {
			Explained bool
			TooStill  bool `json:"too_still"`
		}
		findings := testkit.Lockstep(t, &answer, "explain", loaded.Files[0], log)
		if !answer.Explained || answer.TooStill || (kind == "") != (findings == nil) || kind != "" && findings[0].Kind != kind {
			t.Errorf("want %q: %+v, %v", kind, answer, findings)
		}
	}
}
