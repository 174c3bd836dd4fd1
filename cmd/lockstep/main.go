// Command lockstep checks a robot policy's contract, and derives code and metadata from it.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/language/load"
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

	// text is printed after any findings. With --json, the fields of result join them.
	text   string
	result any
	// worded holds findings that text has in its own way. They make the exit code 1 if fails is true.
	worded finding.List
	fails  bool
}

func run(args []string, stdout, stderr io.Writer) int {
	a := &app{}
	root := &cobra.Command{
		Use:   "lockstep",
		Short: "Write a robot policy's contract once, and derive the rest",
		Long: `Write a robot policy's contract once, and derive the rest.

A CONTRACT is a .cue file or a stamped model.
Exit 0: fine. Exit 1: findings. Exit 2: could not run.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON for programs")
	root.AddCommand(
		a.initCommand(), a.importCommand(), a.captureCommand(), a.checkCommand(), a.showCommand(), a.genCommand(), a.stampCommand(), a.bakeCommand(),
		a.replayCommand(), a.explainCommand(), a.reportCommand(), a.vectorsCommand(), a.diffCommand(), a.retimeCommand(), a.motionCommand(), a.dataCommand(),
	)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return a.finish(root.Execute(), stdout, stderr)
}

// release is set when a wheel is built.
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
		code, findings = exitFailed, finding.List{finding.New(finding.CouldNotRun, "", "%v", err)}
		_, _ = fmt.Fprintln(stderr, "lockstep:", err)
	}
	output := a.text
	if a.json {
		output = a.asJSON(append(findings, a.worded...))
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
	text, _ := json.MarshalIndent(fields, "", "  ")
	return string(text) + "\n"
}

func (a *app) say(format string, args ...any) { a.text += fmt.Sprintf(format, args...) + "\n" }

// table says rows whose cells are parted by tabs.
func (a *app) table(rows ...string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(rows, "\n")) // a strings.Builder takes every write
	_ = table.Flush()
	a.text += text.String()
}

// contractCommand returns a command whose first argument is a contract. Its usage line names each argument.
func (a *app) contractCommand(use, short string, arguments int, do func(loaded *load.Loaded, rest []string) error) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: argumentCount(arguments, arguments), RunE: func(_ *cobra.Command, args []string) error {
		loaded, err := load.Contract(args[0], a.deployment)
		if err != nil {
			return err
		}
		return do(loaded, args[1:])
	}}
	a.deploymentFlag(command)
	return command
}

func (a *app) deploymentFlag(command *cobra.Command) {
	command.Flags().StringVar(&a.deployment, "deployment", "", "a CUE `file` with one robot's deployment")
}

func argumentCount(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", command.UseLine())
		}
		return nil
	}
}
