package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/language/retime"
	"github.com/lockstep/lockstep/internal/output"
)

// retimeJob is one use of the command.
type retimeJob struct {
	*app
	out   string
	rate  rateFlag
	round bool
}

func (a *app) retimeCommand() *cobra.Command {
	job := &retimeJob{app: a}
	command := &cobra.Command{
		Use:     "retime CONTRACT --hz N",
		Short:   "Convert a contract to another control rate",
		Example: "  lockstep retime walk.cue --hz 100 -o walk100.cue",
		Args:    argumentCount(1, 1),
	}
	a.onContract(command, job.run)
	command.Flags().Var(&job.rate, "hz", "the new control rate")
	command.Flags().BoolVar(&job.round, "round", false, "round what falls between two ticks, and show the error")
	a.outputFlag(command, &job.out, "write the contract at that rate to this `file`")
	return command
}

func (job *retimeJob) run(_ *cobra.Command, loaded *load.Loaded, _ []string) error {
	if job.rate.hz == nil {
		return errors.New("--hz is required: the new control rate, such as 100 or 100/3")
	}
	moved, err := loaded.At(job.rate.hz, job.round)
	if err != nil {
		return err
	}
	if job.out != "" {
		text, err := loaded.RewrittenAt(moved, job.out)
		if err != nil {
			return err
		}
		if err := job.writer(loaded).Write(output.Unmarked(job.out, text)); err != nil {
			return err
		}
	}
	table := retime.Compare(loaded.Controller, loaded.Tuned, moved.Contract)
	job.result = table
	job.say("%s", table)
	if job.out != "" {
		job.say("wrote %s", job.out)
	}
	return nil
}
