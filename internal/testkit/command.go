package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// Only packages under cmd can import what the command does. The tests of other packages run it, as users do.

// commandDir holds the command while a package's tests run.
var commandDir string

// Main is the TestMain of a package whose tests run the command.
func Main(m *testing.M) {
	var err error
	commandDir, err = os.MkdirTemp("", "lockstep-command-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(commandDir) // the system clears its temporary files in the end
	os.Exit(code)
}

var buildCommand = sync.OnceValues(func() (string, error) {
	// Tests that run in an emulator cannot start Go, and are given the command.
	if path := os.Getenv("LOCKSTEP_COMMAND"); path != "" {
		return path, nil
	}
	if commandDir == "" {
		return "", errors.New("the package's TestMain must call testkit.Main")
	}
	path := filepath.Join(commandDir, "lockstep.exe")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/lockstep")
	build.Dir = Path()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})

// Command returns the path of the lockstep command.
func Command(t testing.TB) string {
	t.Helper()
	path, err := buildCommand()
	Must(t, err)
	return path
}

// Lockstep runs the command with --json, decodes its result unless that is nil, and returns its findings.
// The test ends if the command could not run.
func Lockstep(t testing.TB, result any, args ...string) finding.List {
	t.Helper()
	output, err := exec.Command(Command(t), append(args, "--json")...).Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Must(t, err)
	}
	var answer struct{ Findings finding.List }
	Must(t, json.Unmarshal(output, &answer))
	if len(answer.Findings) > 0 && answer.Findings[0].Kind == finding.CouldNotRun {
		message := answer.Findings[0].Message
		if strings.Contains(message, "is not on the PATH: install") || strings.Contains(message, "lacks the package") {
			Missing(t, message)
		}
		t.Fatalf("lockstep %s: %s", args[0], message)
	}
	if result != nil {
		Must(t, json.Unmarshal(output, result))
	}
	if len(answer.Findings) == 0 {
		return nil
	}
	return answer.Findings
}

// Replayed is what lockstep replay says of a trace.
type Replayed struct {
	Ticks, Episodes int
	CommandError    *float64                 `json:"largest_command_error"`
	Skipped         int                      `json:"ticks_after_a_gap"`
	StoppedTicks    int                      `json:"stopped_ticks"`
	FirstStop       *struct{ Reason string } `json:"first_stop"`
	Gaps            []struct{ Key string }   `json:"not_compared"`
	Findings        finding.List             `json:"-"`
}

// Replay runs lockstep replay.
func Replay(t testing.TB, args ...string) *Replayed {
	t.Helper()
	replayed := &Replayed{}
	replayed.Findings = Lockstep(t, replayed, append([]string{"replay"}, args...)...)
	return replayed
}
