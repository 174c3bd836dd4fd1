package scaffold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueload "cuelang.org/go/cue/load"

	"github.com/lockstep/lockstep/cmd/internal/adopt/scaffold"
	"github.com/lockstep/lockstep/internal/output"
	"github.com/lockstep/lockstep/internal/testkit"
)

// lockstep checks contracts itself, but editors and the cue command use the schema that init writes out.
func TestCUEItselfAgreesWithTheCheck(t *testing.T) {
	vet := func(dir string) error {
		instance := cueload.Instances([]string{scaffold.ContractFile}, &cueload.Config{Dir: dir})[0]
		if instance.Err != nil {
			return instance.Err
		}
		return cuecontext.New().BuildInstance(instance).Validate(cue.Concrete(true))
	}
	for _, template := range scaffold.Templates() {
		dir := t.TempDir()
		testkit.Must(t, scaffold.Write(output.Writer{}, dir, template))
		if err := vet(dir); err != nil {
			t.Errorf("%s: %v", template, err)
		}
		path := filepath.Join(dir, scaffold.ContractFile)
		testkit.Must(t, os.WriteFile(path, []byte(strings.Replace(testkit.ReadFile(t, path), "semantics:", "semantic:", 1)), 0o600))
		testkit.WantError(t, vet(dir), "field not allowed")
	}
}
