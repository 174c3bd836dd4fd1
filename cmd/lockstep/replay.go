package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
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
		options.OwnNetwork = ownNetwork(loaded)
		var report *replay.Report
		err = readTrace(command, args[0], func(ticks *trace.Reader) (err error) {
			report, err = replay.Run(loaded.Controller, ticks.Header, ticks.Next, options)
			return err
		})
		if err != nil {
			return err
		}
		a.result = report
		report.Omissions = a.withDeployment(report.Omissions, report.OnRobot)
		if report.Findings == nil {
			a.sayAgreement(args[0], report, options)
		} else {
			a.say("%s: differs from the contract, via %s%s", args[0], options.Via, notCompared(report.Omissions))
			a.sayFindings(report.Findings)
		}
		return nil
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

// withDeployment adds a deployment that the user gave to the omissions, if the trace is not the robot's own.
func (a *app) withDeployment(omissions []string, onRobot bool) []string {
	if a.deployment == "" || onRobot || slices.Contains(omissions, replay.TheDeployment) {
		return omissions
	}
	return append(omissions, replay.TheDeployment)
}

// ownNetwork gives nil unless the contract is a model. Its network is opened when it is first needed.
func ownNetwork(loaded *load.Loaded) func() (*network.Network, error) {
	path := loaded.Files[0]
	if load.IsCUE(path) {
		return nil
	}
	return sync.OnceValues(func() (*network.Network, error) {
		if !strings.EqualFold(filepath.Ext(path), ".onnx") {
			return nil, errors.New("only ONNX can be run")
		}
		return openNetwork(loaded, path)
	})
}

func (a *app) sayAgreement(path string, report *replay.Report, options replay.Options) {
	a.say("%s: %s in %s agree, via %s%s", path, counted(report.Ticks, "tick"), counted(report.Episodes, "episode"), options.Via, notCompared(report.Omissions))
	executor := report.Executor
	if options.Network != nil {
		executor = options.Network.Executor
	}
	if report.InputError != nil {
		a.say("  inputs:   largest error %.2g, allowed %g", *report.InputError, options.InputTolerance)
	}
	if report.OutputError != nil {
		a.say("  outputs:  largest error %.2g, allowed %g (%s)", *report.OutputError, options.OutputTolerance, executor)
	} else if executor != "" {
		a.say("  outputs:  not in the trace, so the network's were used (%s)", executor)
	}
	if report.CommandError != nil {
		a.say("  commands: largest error %.2g, allowed %g", *report.CommandError, options.CommandTolerance)
	}
	if stop := report.FirstStop; stop != nil {
		a.say("  stopped for %s, first on tick %d: %q", counted(report.StoppedTicks, "tick"), stop.Tick, stop.Reason)
	}
	for _, excuse := range report.Excuses() {
		a.say("  %s", excuse)
	}
	if slices.Contains(report.Omissions, replay.TheDeployment) {
		a.say(`  the deployment applies only to a trace with "motor_space": true`)
	}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
