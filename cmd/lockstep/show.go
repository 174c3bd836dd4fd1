package main

import (
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/inspect/show"
	"github.com/lockstep/lockstep/internal/language/load"
)

func (a *app) showCommand() *cobra.Command {
	var everyIndex, asCUE bool
	command := &cobra.Command{
		Use:     "show CONTRACT",
		Short:   "Print a contract in full: joints, timing, derived values and the layout of the inputs",
		Example: "  lockstep show walk.onnx --indices\n  lockstep show walk.onnx --cue > walk.cue",
		Args:    argumentCount(1, 1),
	}
	a.onContract(command, func(command *cobra.Command, loaded *load.Loaded, _ []string) (err error) {
		switch {
		case asCUE:
			return a.showCUE(command, loaded)
		case a.json:
			a.result, err = show.JSON(loaded)
		default:
			a.text = show.Text(loaded, everyIndex)
		}
		return err
	})
	command.Flags().BoolVar(&everyIndex, "indices", false, "list every element of every input")
	command.Flags().BoolVar(&asCUE, "cue", false, "print a CUE file that you can edit, with the same fingerprints")
	command.MarkFlagsMutuallyExclusive("indices", "cue")
	return command
}

// showCUE keeps findings off the standard output, which is likely to become a file.
func (a *app) showCUE(command *cobra.Command, loaded *load.Loaded) error {
	text, err := show.CUE(loaded)
	if err != nil {
		return err
	}
	a.text = text
	a.result = map[string]string{"cue": text}
	if findings := loaded.Senseless(); findings != nil {
		command.PrintErrf("check will refuse this contract until you correct it:\n%v\n", findings)
		a.reported = findings
		a.fails = true
	}
	return nil
}
