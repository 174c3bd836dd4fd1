package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

func (a *app) forceFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.force, "force", false, "replace files that lockstep did not write, or that were edited")
}

// outputFlag adds the flags -o and --force.
func (a *app) outputFlag(command *cobra.Command, value *string, usage string) {
	command.Flags().StringVarP(value, "out", "o", "", usage)
	a.forceFlag(command)
}

// requiredOutputFlag is outputFlag for a command that does nothing but write.
func (a *app) requiredOutputFlag(command *cobra.Command, value *string, usage string) {
	a.outputFlag(command, value, usage)
	command.PreRunE = func(*cobra.Command, []string) error {
		if *value == "" {
			return fmt.Errorf("-o is required; usage: %s", command.UseLine())
		}
		return nil
	}
}

// writer is how every command stores its files. It is told what the command reads: a contract or nil, and other files.
func (a *app) writer(loaded *load.Loaded, inputs ...string) output.Writer {
	w := output.Writer{Force: a.force}
	w.Inputs = append(w.Inputs, inputs...)
	if loaded != nil {
		w.Inputs = append(w.Inputs, loaded.AllFiles()...)
	}
	return w
}
