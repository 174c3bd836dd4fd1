package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

// step matches a block of the tutorial under a comment that says what to do with it: run, output, or a file's name.
var step = regexp.MustCompile("(?s)<!-- (\\S+) -->\n```\\w*\n(.*?)```")

func TestTheTutorialWorksAsWritten(t *testing.T) {
	dir, output, steps := t.TempDir(), "", 0
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "policy.onnx"), testkit.Model(t, testkit.StarterGraph(), nil), 0o600))
	for _, match := range step.FindAllStringSubmatch(testkit.ReadFile(t, testkit.Path("docs", "tutorial.md")), -1) {
		switch kind, text := match[1], match[2]; kind {
		case "run":
			shell := exec.Command("sh", "-ec", text)
			shell.Dir = dir
			output = testkit.Output(t, shell)
		case "output":
			if !strings.Contains(output, text) {
				t.Errorf("the tutorial shows:\n%s\nbut the output is:\n%s", text, output)
			}
		default:
			testkit.Must(t, os.WriteFile(filepath.Join(dir, kind), []byte(text), 0o600))
		}
		steps++
	}
	if steps < 8 {
		t.Errorf("only %d steps were found", steps)
	}
}
