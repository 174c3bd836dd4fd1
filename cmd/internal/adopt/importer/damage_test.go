package importer_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/testkit"
)

// Random bytes seldom get past the YAML parser, so this puts a value of each kind in each place.
func TestAWrongValueAnywhereIsRefusedWithItsFileOrImported(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS("testdata")))
	value := regexp.MustCompile(`\[[^][]*\]|\{[^{}]*\}|-?\b\d[\d.]*`)
	more := []string{
		"rl_sar/biped/base.yaml", "lerobot/diffusion/config.json", "lerobot/smolvla/config.json", "lerobot/pi0/config.json",
	}
	for _, config := range append(more, configs...) {
		path := filepath.Join(dir, config)
		text := testkit.ReadFile(t, path)
		for _, at := range value.FindAllStringIndex(text, -1) {
			for _, wrong := range []string{"null", "[]", "{}", "[[]]", "x", "-1", "0", "1e30", "2000000000", "[2000000000]"} {
				testkit.Must(t, os.WriteFile(path, []byte(text[:at[0]]+wrong+text[at[1]:]), 0o600))
				if _, err := importer.Import(path, importer.Options{Name: "walk"}); err != nil {
					testkit.WantError(t, err, path)
				}
			}
		}
		testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	}
}
