package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/retime"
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
		if _, err := os.Lstat(out); err == nil {
			return fmt.Errorf("%s exists, and may be a contract that cannot be made again: remove it, or choose another path", out)
		} else if out != "" {
			text, err := loaded.RewrittenAt(moved, out)
			if err == nil {
				err = writeOutput(out, ".cue", text, loaded.Files)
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
	command.Flags().StringVarP(&out, "out", "o", "", "write the contract at that rate to this `file`")
	return command
}
