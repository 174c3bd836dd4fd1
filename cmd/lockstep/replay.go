package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/engine"
	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/network"
	"github.com/lockstep/lockstep/internal/onnxfile"
	"github.com/lockstep/lockstep/internal/replay"
	"github.com/lockstep/lockstep/internal/stamp"
	"github.com/lockstep/lockstep/internal/trace"
)

func (a *app) replayCommand() *cobra.Command {
	options := replay.Defaults()
	var tolerance toleranceFlag
	var model string
	var command *cobra.Command
	command = a.contractCommand("replay CONTRACT TRACE", "Recompute a trace, and compare its inputs and commands", 2, func(loaded *load.Loaded, args []string) error {
		tolerance.replace(&options.InputTolerance, &options.OutputTolerance, &options.CommandTolerance)
		var err error
		if options.Network, err = openNetwork(loaded, model); err != nil {
			return err
		}
		var report *replay.Report
		err = readTrace(command, args[0], func(ticks *trace.Reader) (err error) {
			report, err = replay.Run(loaded.Controller, ticks.Header, ticks.Next, options)
			return err
		})
		if err != nil {
			return err
		}
		if a.result = report; report.Findings == nil {
			a.sayAgreement(args[0], report, options)
		}
		return report.Findings.Err()
	})
	command.Flags().StringVar(&options.Via, "via", options.Via, "the back end: one of "+strings.Join(engine.Names(), ", "))
	command.Flags().StringVar(&model, "model", "", "also check the recorded outputs against this ONNX `file`")
	command.Flags().Var(&tolerance, "tolerance", fmt.Sprintf("the largest error allowed, in place of %g for inputs and %g for outputs and commands", options.InputTolerance, options.CommandTolerance))
	return command
}

// openNetwork gives nil if there is no path.
func openNetwork(loaded *load.Loaded, path string) (*network.Network, error) {
	if path == "" {
		return nil, nil
	}
	model, err := onnxfile.Read(path)
	if err != nil {
		return nil, err
	}
	return stamp.Network(loaded.Controller, model, network.Options{})
}

func (a *app) sayAgreement(path string, report *replay.Report, options replay.Options) {
	a.say("%s: %s in %s agree, via %s", path, counted(report.Ticks, "tick"), counted(report.Episodes, "episode"), options.Via)
	executor := ""
	if options.Network != nil {
		executor = " (" + options.Network.Executor + ")"
	}
	if report.InputError != nil {
		a.say("  inputs:   largest error %.2g, allowed %g", *report.InputError, options.InputTolerance)
	}
	if report.OutputError != nil {
		a.say("  outputs:  largest error %.2g, allowed %g%s", *report.OutputError, options.OutputTolerance, executor)
	} else if options.Network != nil {
		a.say("  outputs:  not in the trace, so the network's were used%s", executor)
	}
	if report.CommandError != nil {
		a.say("  commands: largest error %.2g, allowed %g", *report.CommandError, options.CommandTolerance)
	}
	if stop := report.FirstStop; stop != nil {
		a.say("  stopped for %s, first on tick %d: %q", counted(report.StoppedTicks, "tick"), stop.Tick, stop.Reason)
	}
	if report.Skipped > 0 {
		a.say("  not compared: %d more, as the recorder dropped ticks earlier in their episode", report.Skipped)
	}
	for _, gap := range report.Gaps {
		if gap.Ticks == 0 {
			a.say("  not compared: %s, which is not in the trace", gap.Key)
		} else {
			a.say("  compared on only %d of %d ticks: %s", gap.Ticks, report.Ticks, gap.Key)
		}
	}
	if a.deployment != "" && !report.OnRobot {
		a.say(`  not compared: the deployment, which applies only to a trace with "motor_space": true`)
	}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
