package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/language/retime"
	"github.com/lockstep/lockstep/internal/output"
)

func (a *app) retimeCommand() *cobra.Command {
	var out string
	var rate rateFlag
	var round bool
	command := a.contractCommand("retime CONTRACT --hz N", "Move a contract to another control rate", 1, func(loaded *load.Loaded, _ []string) error {
		if rate.hz == nil {
			return errors.New("--hz is required: the new control rate, such as 100 or 100/3")
		}
		moved, err := loaded.At(rate.hz, round)
		if err != nil {
			return err
		}
		wrote := ""
		if out != "" {
			text, err := loaded.RewrittenAt(moved, out)
			if err == nil {
				err = a.writer(loaded).Write(output.Unmarked(out, text))
			}
			if err != nil {
				return err
			}
			wrote = "\nwrote " + out
		}
		table := retime.Compare(loaded.Controller, loaded.Tuned, moved.Contract)
		a.result = table
		a.say("%s%s", table, wrote)
		return nil
	})
	command.Flags().Var(&rate, "hz", "the new control rate")
	command.Flags().BoolVar(&round, "round", false, "round what falls between two ticks, and show the error")
	a.outputFlag(command, &out, "write the contract at that rate to this `file`")
	return command
}
