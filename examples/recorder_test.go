package examples

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestAnotherTrainerIsRecorded(t *testing.T) {
	loaded, source := testkit.LoadText(t, testkit.Starter(t)), testkit.ReadFile(t, "recorder/record.py")
	packages := testkit.Generate(t, t.TempDir(), loaded, "walk", "python")
	for kind, text := range map[string]string{"": source, "term-scale": strings.Replace(source, "0.05 * self.dof_vel", "0.1 * self.dof_vel", 1)} {
		script := testkit.WriteFile(t, "record.py", text)
		testkit.Output(t, testkit.PythonCommand(t, packages, script, filepath.Join(filepath.Dir(script), "trace.jsonl")))
		answer, err := explain.Trace(loaded.Controller, openTrace(t, filepath.Dir(script)), explain.Defaults())
		testkit.Must(t, err)
		if !answer.Explained || answer.TooStill || (kind == "") != (answer.Findings == nil) || kind != "" && answer.Findings[0].Kind != kind {
			t.Errorf("want %q: %+v", kind, answer)
		}
	}
}
