//go:build unix

package atomicfile_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/lockstep/lockstep/internal/base/atomicfile"
	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/testkit"
)

// stall says that a write is under way, and never lets it end.
type stall struct{}

func (stall) Read(buffer []byte) (int, error) {
	fmt.Println("writing")
	return os.Stdin.Read(buffer)
}

func TestMain(m *testing.M) {
	dir := os.Getenv("STALL_IN")
	if dir == "" {
		os.Exit(m.Run())
	}
	scratch.RemoveOnInterrupt()
	if os.Getenv("WITH_SCRATCH") == "true" {
		folder, _ := scratch.Dir()
		_ = os.WriteFile(filepath.Join(folder, "driver"), nil, 0o600)
		_, _ = scratch.Create(dir, ".cue")
	}
	_ = atomicfile.Write(dir, []atomicfile.File{{Path: "new"}, {Path: "old", Data: []byte("half"), More: stall{}}})
}

func wantOnlyTheOldFile(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testkit.Must(t, err)
	if old := testkit.ReadFile(t, filepath.Join(dir, "old")); len(entries) != 1 || old != "whole" {
		t.Errorf("the folder holds %v, and the old file %q", entries, old)
	}
}

func TestAnInterruptedWriteLeavesNothing(t *testing.T) {
	// A child would go on ignoring what this process ignores, as under nohup.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGHUP)
	defer signal.Reset()
	signals := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}
	if runtime.GOOS == "linux" {
		signals = append(signals, syscall.SIGKILL)
	}
	for _, sent := range signals {
		t.Run(sent.String(), func(t *testing.T) {
			dir := filepath.Dir(testkit.WriteFile(t, "old", "whole"))
			child := exec.Command(os.Args[0])
			child.Env = append(os.Environ(), "STALL_IN="+dir, "TMPDIR="+dir)
			child.Env = append(child.Env, fmt.Sprint("WITH_SCRATCH=", sent != syscall.SIGKILL))
			_, err := child.StdinPipe()
			testkit.Must(t, err)
			said, err := child.StdoutPipe()
			testkit.Must(t, err)
			testkit.Must(t, child.Start())
			_, err = bufio.NewReader(said).ReadString('\n')
			testkit.Must(t, errors.Join(err, child.Process.Signal(sent)))
			testkit.WantError(t, child.Wait(), "signal: "+sent.String())
			wantOnlyTheOldFile(t, dir)
		})
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	dir := filepath.Dir(testkit.WriteFile(t, "old", "whole"))
	files := []atomicfile.File{{Path: "old"}, {Path: "new", More: iotest.ErrReader(errors.New("unplugged"))}}
	testkit.WantError(t, atomicfile.Write(dir, files), "new: unplugged")
	wantOnlyTheOldFile(t, dir)

	testkit.Must(t, atomicfile.Write(dir, []atomicfile.File{{Path: "old", Data: []byte("who"), More: strings.NewReader("le")}}))
	wantOnlyTheOldFile(t, dir)
}
