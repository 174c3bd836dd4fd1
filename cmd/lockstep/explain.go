package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/explain"
	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/trace"
)

func (a *app) explainCommand() *cobra.Command {
	var command *cobra.Command
	var tolerance toleranceFlag
	command = a.contractCommand("explain CONTRACT TRACE", "Name the faults under which the contract reproduces a log", 2, func(loaded *load.Loaded, args []string) error {
		options := explain.Defaults()
		tolerance.replace(&options.InputTolerance, &options.CommandTolerance)
		var answer *explain.Answer
		err := readTrace(command, args[0], func(ticks *trace.Reader) (err error) {
			answer, err = explain.Trace(loaded.Controller, ticks, options)
			return err
		})
		if err != nil {
			return err
		}
		a.result = answer
		a.sayAnswer(args[0], answer)
		return answer.Findings.Err()
	})
	command.Flags().Var(&tolerance, "tolerance", "the largest error allowed besides that of rounding, in place of those of replay")
	return command
}

func (a *app) sayAnswer(path string, answer *explain.Answer) {
	switch ticks := counted(answer.Ticks, "tick"); {
	case !answer.Explained:
		a.say("%s: no set of up to %d known faults reproduces its %s", path, explain.MaxCauses, ticks)
	case answer.Findings == nil:
		a.say("%s: the contract reproduces its %s", path, ticks)
	default:
		a.say("%s: with %s, the contract reproduces its %s", path, map[bool]string{true: "this fault", false: "these faults"}[len(answer.Findings) == 1], ticks)
	}
	if answer.TooStill {
		a.say("  the log is too still to tell much: record one in which the robot moves, turns and resets")
	}
	if len(answer.Unseen) > 0 {
		a.say("  faults that this log would not show: %s", strings.Join(answer.Unseen, ", "))
	}
	for _, note := range answer.Notes {
		a.say("  %s", note)
	}
}
