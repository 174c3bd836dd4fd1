package main

import (
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

// faultsPerKind keeps the command quick on a contract with very many terms.
const faultsPerKind = 24

func (a *app) vectorsCommand() *cobra.Command {
	var out, model string
	var options vectors.Options
	command := a.contractCommand("vectors CONTRACT -o TRACE", "Write test vectors that expose each kind of fault that applies", 1, func(loaded *load.Loaded, _ []string) error {
		writer, kind := a.writer(loaded, model), output.Trace("vectors")
		if err := writer.Check(kind, out); err != nil {
			return err
		}
		var err error
		if options.Network, err = openNetwork(loaded, model); err != nil {
			return err
		}
		text, err := vectors.Make(loaded.Controller, options)
		if err != nil {
			return err
		}
		proof, err := vectors.Prove(loaded.Controller, text, faultsPerKind)
		if err != nil {
			return err
		}
		if err := writer.Write(output.Of(kind, out, text)); err != nil {
			return err
		}
		a.result = struct {
			Trace string `json:"trace"`
			*vectors.Proof
		}{out, proof}
		exposed := 0
		for _, count := range proof.Exposed {
			exposed += count
		}
		a.say("wrote %s: %d ticks, which expose %d of %d faults tried, of %d kinds", out, proof.Ticks, exposed, exposed+len(proof.Hidden), len(proof.Exposed))
		for _, hidden := range proof.Hidden {
			a.say("  not exposed: %q", hidden)
		}
		return nil
	})
	a.requiredOutputFlag(command, &out, "the trace's `file`")
	command.Flags().StringVar(&model, "model", "", "take the outputs from this ONNX `file`, in place of random ones")
	command.Flags().Uint64Var(&options.Seed, "seed", 0, "the seed of the random values")
	command.Flags().BoolVar(&options.MotorSpace, "motor-space", false, "use the hardware's own values, with the deployment layer applied")
	return command
}
