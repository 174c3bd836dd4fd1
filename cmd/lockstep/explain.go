package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/gen"
	"github.com/lockstep/lockstep/internal/explain"
	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/output"
	"github.com/lockstep/lockstep/internal/trace"
)

func (a *app) explainCommand() *cobra.Command {
	var command *cobra.Command
	var tolerance toleranceFlag
	var out string
	command = a.contractCommand("explain CONTRACT TRACE", "Name the faults under which the contract reproduces a log", 2, func(loaded *load.Loaded, args []string) error {
		if out != "" && (!load.IsCUE(out) || !load.IsCUE(loaded.Files[0])) {
			return errors.New("-o writes a .cue file that extends the contract, which must be a .cue file too")
		}
		writer := a.writer(loaded, args[0])
		if err := writer.Check(output.Unedited("explain"), out); err != nil {
			return err
		}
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
		if a.sayAnswer(args[0], answer); out != "" && answer.Findings != nil {
			if err := writeFollowed(writer, loaded, answer, out, options, func(use func(*trace.Reader) error) error { return readTrace(command, args[0], use) }); err != nil {
				answer.Notes = append(answer.Notes, out+" was not written: "+gen.OneLine(err.Error()))
				a.say("%s", answer.Notes[len(answer.Notes)-1])
			} else {
				a.say("wrote %s, the contract that the log follows", out)
			}
		}
		return answer.Findings.Err()
	})
	command.Flags().Var(&tolerance, "tolerance", "the largest error allowed besides that of rounding, in place of those of replay")
	a.outputFlag(command, &out, "write the contract that the log follows to this CUE `file`")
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

// writeFollowed writes nothing unless the log is clean under what it would write.
func writeFollowed(writer output.Writer, loaded *load.Loaded, answer *explain.Answer, out string, options explain.Options, read func(func(*trace.Reader) error) error) error {
	if answer.Followed == nil {
		return errors.New("the log is not explained in full, or no contract can state its faults")
	}
	base, err := pathFrom(out, loaded.Files[0])
	if err != nil {
		return err
	}
	text, err := explain.Overlay(base, loaded, answer.Followed)
	if err != nil {
		return err
	}
	written, err := load.As(out, text)
	if err != nil {
		return err
	}
	return read(func(ticks *trace.Reader) error {
		if again, err := explain.Trace(written.Controller, ticks, options); err != nil || again.Findings != nil {
			return errors.Join(err, errors.New("the log does not follow it in full"))
		}
		return writer.Write(output.Of(output.Unedited("explain"), out, text))
	})
}
