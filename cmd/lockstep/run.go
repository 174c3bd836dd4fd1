package main

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/operate"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/language/load"
)

// runJob is one use of the command.
type runJob struct {
	*app
	command                  *cobra.Command
	options                  operate.Options
	check, noTrace, standsBy bool
}

func (a *app) runCommand() *cobra.Command {
	job := &runJob{app: a}
	job.options.Signals, job.options.MaxCommand = map[string][]float64{}, []float64{0.5, 0.3, 0.5}
	job.command = &cobra.Command{
		Use:   "run MODEL... --interface NAME",
		Short: "Run a stamped model on a robot, over Unitree's bus or ROS 2",
		Example: "  lockstep run walk.onnx --interface eth0 --check\n" +
			"  lockstep run walk.onnx --interface eth0 --dry-run\n" +
			"  lockstep run walk.onnx dance.onnx --interface eth0 --deployment robot7.cue",
		Args: argumentCount(1, math.MaxInt),
		RunE: job.run,
	}
	flags, options := job.command.Flags(), &job.options
	flags.StringVar(&options.Interface, "interface", "", "the `name` of the network interface that leads to the robot")
	flags.IntVar(&options.Domain, "domain", 0, "the DDS domain. A Unitree robot has 0, and unitree_mujoco 1")
	flags.BoolVar(&job.check, "check", false, "send nothing, and check each motor and the IMU as you move them by hand")
	flags.BoolVar(&options.DryRun, "dry-run", false, "read the robot and run the network, and send nothing")
	flags.BoolVar(&options.Release, "release", false, "turn off Unitree's built-in controller. The robot must hang or lie")
	flags.BoolVar(&options.Simulator, "simulator", false, "take the states of unitree_mujoco, on loopback only")
	flags.BoolVar(&options.Keyboard, "keyboard", false, "operate with the keyboard, in place of the remote or the Twist")
	flags.Var((*numbersFlag)(&options.MaxCommand), "max-command",
		"the largest forward speed, sideways speed and rate of turning (default 0.5,0.3,0.5)")
	flags.Var((*numbersFlag)(&options.Command), "command", "a command that is not only a velocity. The sticks add to it")
	flags.Var(signalsFlag(options.Signals), "signal", "a constant for another signal of the policy. It may be repeated")
	flags.StringVar(&options.Clip, "clip", "", "the motion's CSV `file`, for a policy that tracks one")
	flags.StringVar(&options.Trace, "trace", "", "the trace's `file` (default run-DATE-TIME.jsonl)")
	flags.BoolVar(&job.noTrace, "no-trace", false, "record no trace")
	flags.BoolVar(&job.standsBy, "stand-by", false, "be the process that sends the stop if its parent cannot")
	flags.Lookup("stand-by").Hidden = true
	a.deploymentFlag(job.command)
	return job.command
}

func (job *runJob) checkFlags() error {
	options := &job.options
	switch {
	case options.Interface == "":
		return errors.New("--interface is required, as there is no safe default: name the one that leads to the robot")
	case len(options.MaxCommand) != 3 || slices.Min(options.MaxCommand) < 0:
		return errors.New("--max-command needs three numbers of at least 0, as in 0.5,0.3,0.5")
	case options.Release && (options.DryRun || job.check):
		return errors.New("--release lets the robot go limp, so it does not go with --dry-run or --check, which send nothing")
	case options.Trace != "" && (job.noTrace || job.check):
		return errors.New("--trace does not go with --no-trace or --check, which record nothing")
	case options.Trace == "" && !job.noTrace:
		options.Trace = time.Now().Format("run-20060102-150405.jsonl")
	}
	return nil
}

func (job *runJob) run(command *cobra.Command, paths []string) error {
	if err := job.checkFlags(); err != nil {
		return err
	}
	var models []*load.Loaded
	for _, path := range paths {
		loaded, err := job.stampedModel(path)
		if err != nil {
			return err
		}
		models = append(models, loaded)
	}
	session, err := operate.Open(models, job.options)
	if err != nil {
		return asFindings(err)
	}
	defer session.Close()
	switch {
	case job.standsBy:
		job.json = false
		hasSent, err := session.StandBy(command.Context(), os.Stdin, command.OutOrStdout())
		if hasSent {
			command.PrintErrln("lockstep run was killed or has hung, so its watchdog has sent the stop.")
		}
		return err
	case job.check:
		return job.bringUp(session, models[0])
	}
	return job.drive(session)
}

func (job *runJob) drive(session *operate.Session) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	args := slices.Insert(slices.Clone(os.Args), slices.Index(os.Args, "run")+1, "--stand-by")
	watchdog := exec.Command(program, args[1:]...)
	watchdog.Stderr = job.command.ErrOrStderr()
	outcome, err := session.Drive(job.command.Context(), os.Stdin, job.command.ErrOrStderr(), watchdog)
	if err != nil {
		return err
	}
	job.result, job.fails = outcome, len(outcome.Faults) > 0
	job.say("%s, from reading to command in %.3f ms at the median and %.3f ms at p99",
		counted(int(outcome.Steps), "step"), 1000*outcome.MedianLatency, 1000*outcome.P99Latency)
	for _, fault := range outcome.Faults {
		job.say("it was stopped: %s", words.OneLine(fault))
	}
	if len(outcome.Traces) > 0 {
		job.say("wrote %s", strings.Join(outcome.Traces, ", "))
	}
	return nil
}

func (job *runJob) bringUp(session *operate.Session, loaded *load.Loaded) error {
	checked, err := session.Check(job.command.Context(), os.Stdin, job.command.ErrOrStderr())
	if err != nil {
		return err
	}
	job.result, job.fails = checked, checked.Skipped > 0
	if len(checked.Findings) > 0 {
		job.sayFindings(loaded.Sources.Locate(checked.Findings))
	}
	job.say("%d right, %d wrong and %d not checked", len(checked.Agree), len(checked.Findings), len(checked.Unchecked))
	for _, what := range checked.Unchecked {
		job.say("  not checked: %s", words.OneLine(what))
	}
	return nil
}
