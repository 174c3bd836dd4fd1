package cuetree

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// CUE's evaluator cannot be interrupted, and Go cannot recover from an allocation that fails.
// So a user's file is evaluated in a child process, which is this program started again.

// Limits on the evaluation of one file, with all that it imports.
const (
	MaxTime   = 10 * time.Second
	MaxMemory = 1 << 30
)

// childFlag starts the child. The file's name and the time limit follow it, and the file's text is on standard input.
const childFlag = "--evaluate-cue-in-child"

// The exit codes of a child that has passed a limit. Go's runtime exits with 2.
const (
	exitOutOfTime   = 3
	exitOutOfMemory = 4
)

// answer is what the child writes to standard output.
type answer struct {
	Root     *Node
	Findings finding.List
	// Failure is an error that is no finding, such as an imported file that cannot be read.
	Failure string
}

// Any program that links this package can be the child, and so can its tests.
func init() {
	if len(os.Args) != 4 || os.Args[1] != childFlag {
		return
	}
	if err := runChild(os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runChild(name, timeLimit string) error {
	limit, err := time.ParseDuration(timeLimit)
	if err != nil {
		return err
	}
	// An ordinary file needs no collection at all, and garbage must not count towards the limit.
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(MaxMemory * 3 / 4)
	go watch(limit)
	source, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var result answer
	root, err := evaluate(name, source)
	if findings, ok := errors.AsType[finding.List](err); ok {
		result.Findings = findings
	} else if err != nil {
		result.Failure = err.Error()
	} else {
		result.Root = root
	}
	return gob.NewEncoder(os.Stdout).Encode(result)
}

// watch ends the child at a limit. It keeps the time too, in case the parent has been killed.
func watch(timeLimit time.Duration) {
	start := time.Now()
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(20 * time.Millisecond) {
		metrics.Read(memory)
		if memory[0].Value.Uint64()-memory[1].Value.Uint64() > MaxMemory {
			os.Exit(exitOutOfMemory)
		}
		if time.Since(start) > timeLimit {
			os.Exit(exitOutOfTime)
		}
	}
}

// evaluateInChild is evaluate, within the limits.
func evaluateInChild(name string, source []byte, timeLimit time.Duration) (*Node, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, notStarted(name, err)
	}
	ctx, stop := context.WithTimeout(context.Background(), timeLimit)
	defer stop()
	var stderr strings.Builder
	child := exec.CommandContext(ctx, self, childFlag, name, timeLimit.String())
	child.Stdin, child.Stderr = bytes.NewReader(source), &stderr
	stdout, err := child.StdoutPipe()
	if err != nil {
		return nil, notStarted(name, err)
	}
	if err := child.Start(); err != nil {
		return nil, notStarted(name, err)
	}
	var result answer
	if err := gob.NewDecoder(bufio.NewReader(stdout)).Decode(&result); err != nil {
		_ = child.Wait() // its state says more than this error
		return nil, whyItEnded(name, child.ProcessState, stderr.String(), ctx.Err() != nil).Err()
	}
	// The answer is whole, so nothing need wait for the system to free the child's memory.
	go func() { _ = child.Wait() }()
	if result.Failure != "" {
		return nil, errors.New(result.Failure)
	}
	return result.Root, result.Findings.Err()
}

// notStarted does not wrap the cause, which a caller could take for that of a missing contract.
func notStarted(name string, cause error) error {
	return fmt.Errorf("cannot start the process that evaluates %s: %s", name, cause.Error())
}

// whyItEnded words the end of a child that gave no answer. Go's stack dump is of no use to the file's author.
func whyItEnded(name string, state *os.ProcessState, stderr string, timedOut bool) *finding.Finding {
	tooLarge := func(format string, args ...any) *finding.Finding {
		return finding.New(finding.TooLarge, "", format, args...).At(finding.Position{File: name}).
			WithHint("look for a range, a repeat or a comprehension that is too long, here or in what the file imports")
	}
	firstLine, _, _ := strings.Cut(stderr, "\n")
	// The system may refuse an allocation before the child has seen it.
	refused := strings.Contains(stderr, "out of memory") || strings.Contains(stderr, "cannot allocate memory") ||
		strings.Contains(stderr, "stack overflow") || strings.Contains(stderr, "len out of range")
	switch {
	case state.ExitCode() == exitOutOfMemory || refused:
		return tooLarge("the file ran out of memory: CUE may use at most %d GiB to evaluate it", MaxMemory>>30)
	case state.ExitCode() == exitOutOfTime || timedOut:
		return tooLarge("the file ran out of time: CUE may take at most %g s to evaluate it", MaxTime.Seconds())
	case firstLine == "":
		firstLine = state.String()
	}
	cause := strings.TrimPrefix(strings.TrimPrefix(firstLine, "panic: "), "fatal error: ")
	return finding.New(finding.Invalid, "", "CUE could not evaluate the file: %.200s", cause).
		At(finding.Position{File: name})
}
