package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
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
		tolerance.replace(&options.InputTolerance, &options.OutputTolerance, &options.CommandTolerance)
		options.OwnNetwork = ownNetwork(loaded)
		var answer *explain.Answer
		var onRobot bool
		err := readTrace(command, args[0], func(ticks *trace.Reader) (err error) {
			onRobot = ticks.Header.MotorSpace
			answer, err = explain.Trace(loaded.Controller, ticks, options)
			return err
		})
		if err != nil {
			return err
		}
		a.result = answer
		answer.Omissions = a.withDeployment(answer.Omissions, onRobot)
		a.sayAnswer(args[0], answer)
		if answer.Findings == nil && answer.CutShort {
			return fmt.Errorf("%s: the last line is cut short: remove it to have the rest pass", args[0])
		}
		if out != "" && answer.Findings != nil && !answer.MidEpisode {
			if err := writeFollowed(writer, loaded, answer, out, options, func(use func(*trace.Reader) error) error { return readTrace(command, args[0], use) }); err != nil {
				answer.Notes = append(answer.Notes, out+" was not written: "+words.OneLine(err.Error()))
				a.say("%s", answer.Notes[len(answer.Notes)-1])
			} else {
				a.say("wrote %s, the contract that the log follows", out)
			}
		}
		return nil
	})
	command.Flags().Var(&tolerance, "tolerance", "the largest error allowed besides that of rounding, in place of those of replay")
	a.outputFlag(command, &out, "write the contract that the log follows to this CUE `file`")
	return command
}

func (a *app) sayAnswer(path string, answer *explain.Answer) {
	ticks := "its " + counted(answer.Total, "tick")
	if answer.Explained && answer.Ticks < answer.Total {
		ticks = fmt.Sprintf("%d of %s", answer.Ticks, ticks)
	}
	verdict := "the contract reproduces " + ticks
	switch {
	case !answer.Explained:
		verdict = fmt.Sprintf("no set of up to %d known faults reproduces %s", explain.MaxCauses, ticks)
	case answer.MidEpisode:
		verdict = "only if it starts in mid-episode does the contract reproduce " + ticks
	case len(answer.Findings) == 1:
		verdict = "with this fault, " + verdict
	case len(answer.Findings) > 1:
		verdict = "with these faults, " + verdict
	}
	if answer.Rounding != "" {
		verdict += ", within the log's rounding to " + answer.Rounding
	}
	a.say("%s: %s%s", path, verdict, notCompared(answer.Omissions))
	a.sayFindings(answer.Findings)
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
		if again, err := explain.Trace(written.Controller, ticks, options); err != nil || again.Findings != nil && !again.MidEpisode {
			return errors.Join(err, errors.New("the log does not follow it in full"))
		}
		return writer.Write(output.Of(output.Unedited("explain"), out, text))
	})
}
