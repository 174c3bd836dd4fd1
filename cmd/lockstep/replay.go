package main

import (
	"errors"
	"fmt"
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

// replayJob is one use of the command.
type replayJob struct {
	*app
	options                   replay.Options
	tolerance, imageTolerance toleranceFlag
	model                     string
}

func (a *app) replayCommand() *cobra.Command {
	job := &replayJob{app: a, options: replay.Defaults()}
	command := &cobra.Command{
		Use:     "replay CONTRACT TRACE",
		Short:   "Recompute a log from the contract, and compare its inputs and commands",
		Example: "  lockstep replay walk.cue run.jsonl --via cpp",
		Args:    argumentCount(2, 2),
	}
	a.onContract(command, job.run)
	a.logFlags(command)
	flags := command.Flags()
	flags.StringVar(&job.options.Via, "via", job.options.Via,
		"the back end: one of "+strings.Join(engine.Names(), ", ")+" (policy is the Go runtime)")
	flags.StringVar(&job.model, "model", "", "also check the recorded outputs against this ONNX `file`")
	flags.Var(&job.tolerance, "tolerance", fmt.Sprintf(
		"the largest error allowed, in place of %g for inputs and %g for outputs and commands",
		job.options.InputTolerance, job.options.CommandTolerance))
	flags.Var(&job.imageTolerance, "image-tolerance", "the largest error allowed in image tensors alone")
	return command
}

func (job *replayJob) run(command *cobra.Command, loaded *load.Loaded, args []string) (err error) {
	path, options := args[0], job.options
	job.tolerance.replace(&options.InputTolerance, &options.OutputTolerance, &options.CommandTolerance)
	options.ImageTolerance = job.imageTolerance.value
	options.Network, err = openNetwork(loaded, job.model)
	if err != nil {
		return err
	}
	options.OwnNetwork = ownNetwork(loaded)
	var report *replay.Report
	err = job.readTrace(command, loaded.Contract, path, func(ticks *trace.Reader) (err error) {
		report, err = replay.Run(loaded.Controller, ticks.Header, ticks.Next, options)
		return err
	})
	if err != nil {
		return err
	}
	if lack := report.Lack(); lack != nil && len(report.Findings) == 1 {
		return lack
	}
	report.Omissions = job.withDeployment(report.Omissions, report.OnRobot)
	job.result = report
	if report.Findings == nil {
		job.sayAgreement(path, report, options)
		return nil
	}
	job.say("%s: differs from the contract, via %s%s", path, options.Via, notCompared(report.Omissions))
	job.sayFindings(report.Findings)
	return nil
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
		if !load.IsONNX(path) {
			return nil, errors.New("only ONNX can be run")
		}
		return openNetwork(loaded, path)
	})
}

func (a *app) sayAgreement(path string, report *replay.Report, options replay.Options) {
	ticks, episodes := counted(report.Ticks, "tick"), counted(report.Episodes, "episode")
	a.say("%s: %s in %s agree, via %s%s", path, ticks, episodes, options.Via, notCompared(report.Omissions))
	executor := report.Executor
	if options.Network != nil {
		executor = options.Network.Executor
	}
	if report.InputError != nil {
		a.say("  inputs:   largest error %.2g, allowed %g", *report.InputError, options.InputTolerance)
	}
	if report.ImageError != nil {
		a.say("  images:   largest error %.2g, allowed %g", *report.ImageError, *options.ImageTolerance)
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
		a.say(`  to check the deployment too, replay a robot's log, whose header says "motor_space": true`)
	}
}
