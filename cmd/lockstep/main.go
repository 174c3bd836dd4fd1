// Command lockstep checks a robot policy's contract, and derives code and metadata from it.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/scratch"
)

// The exit codes.
const (
	exitFine     = 0
	exitFindings = 1
	exitFailed   = 2
)

func main() {
	scratch.RemoveOnInterrupt()
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

// app holds the flags that commands share, and what a command has to say.
type app struct {
	json       bool
	force      bool
	deployment string
	logMap     string

	// text is printed after any findings. With --json, the fields of result join them.
	text   string
	result any
	// reported holds findings that are in text already. They make the exit code 1 if fails is true.
	reported finding.List
	fails    bool

	// logNotes say how logs were read. They follow the text, whose first line is the verdict.
	logNotes []string
	lastLog  openedLog
}

func run(args []string, stdout, stderr io.Writer) int {
	a := &app{}
	root := &cobra.Command{
		Use:   "lockstep",
		Short: "Keep a robot policy's training and deployment the same",
		Long: `Keep a robot policy's training and deployment the same.

A contract states what surrounds the network: joint order, observations, action scale, gains and rate.
lockstep generates controllers from it, writes it into the model, and checks logs against it.

A CONTRACT is a .cue file, or a model that lockstep has stamped. A TRACE is a log: JSON Lines, CSV, npz or a bag.
The exit code is 0 if all is well, 1 if something is wrong with the input, and 2 if the command could not run.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON for programs")
	root.AddCommand(
		a.initCommand(),
		a.importCommand(),
		a.captureCommand(),
		a.checkCommand(),
		a.showCommand(),
		a.genCommand(),
		a.stampCommand(),
		a.bakeCommand(),
		a.simCommand(),
		a.runCommand(),
		a.replayCommand(),
		a.explainCommand(),
		a.reportCommand(),
		a.vectorsCommand(),
		a.diffCommand(),
		a.retimeCommand(),
		a.motionCommand(),
		a.dataCommand(),
	)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return a.finish(root.Execute(), stdout, stderr)
}

// release is set by tools/release, and when a wheel is built.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func (a *app) finish(err error, stdout, stderr io.Writer) int {
	code := exitFine
	findings, found := errors.AsType[finding.List](err)
	if found || a.fails {
		code = exitFindings
	} else if err != nil {
		code = exitFailed
		findings = finding.List{finding.New(finding.CouldNotRun, "", "%v", err)}
		_, _ = fmt.Fprintln(stderr, "lockstep:", err)
	}
	a.sayNotes(a.logNotes)
	output := a.text
	if a.json {
		output = a.asJSON(append(findings, a.reported...))
	} else if found {
		output = findings.Error() + "\n" + a.text
	}
	if _, err := io.WriteString(stdout, output); err != nil {
		return exitFailed
	}
	return code
}

func (a *app) asJSON(findings finding.List) string {
	// Results are plain structures of finite numbers and text, which always encode.
	fields := map[string]json.RawMessage{}
	if a.result != nil {
		result, _ := json.Marshal(a.result)
		_ = json.Unmarshal(result, &fields)
	}
	fields["findings"], _ = json.Marshal(append(finding.List{}, findings...))
	if a.logNotes != nil {
		fields["log_notes"], _ = json.Marshal(a.logNotes)
	}
	text, _ := json.MarshalIndent(fields, "", "  ")
	return string(text) + "\n"
}
