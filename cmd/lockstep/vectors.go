package main

import (
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

// faultsPerKind keeps the command quick on a contract with very many terms.
const faultsPerKind = 24

// vectorsJob is one use of the command.
type vectorsJob struct {
	*app
	out, model string
	options    vectors.Options
}

func (a *app) vectorsCommand() *cobra.Command {
	job := &vectorsJob{app: a}
	command := &cobra.Command{
		Use:     "vectors CONTRACT -o TRACE",
		Short:   "Write test inputs and expected results for a controller that was written by hand",
		Example: "  lockstep vectors walk.cue -o vectors.jsonl",
		Args:    argumentCount(1, 1),
	}
	a.onContract(command, job.run)
	a.requiredOutputFlag(command, &job.out, "the trace's `file`")
	flags := command.Flags()
	flags.StringVar(&job.model, "model", "", "take the outputs from this ONNX `file`, in place of random ones")
	flags.Uint64Var(&job.options.Seed, "seed", 0, "the seed of the random values")
	flags.BoolVar(&job.options.MotorSpace, "motor-space", false,
		"write the values as the motors have them, with the deployment's order, signs and zeros")
	return command
}

func (job *vectorsJob) run(_ *cobra.Command, loaded *load.Loaded, _ []string) (err error) {
	writer, kind := job.writer(loaded, job.model), output.Trace("vectors")
	if err := writer.Check(kind, job.out); err != nil {
		return err
	}
	job.options.Network, err = openNetwork(loaded, job.model)
	if err != nil {
		return err
	}
	text, err := vectors.Make(loaded.Controller, job.options)
	if err != nil {
		return err
	}
	proof, err := vectors.Prove(loaded.Controller, text, faultsPerKind)
	if err != nil {
		return err
	}
	if err := writer.Write(output.Of(kind, job.out, text)); err != nil {
		return err
	}
	job.sayProof(proof)
	return nil
}

func (job *vectorsJob) sayProof(proof *vectors.Proof) {
	job.result = struct {
		Trace string `json:"trace"`
		*vectors.Proof
	}{job.out, proof}
	exposed := 0
	for _, count := range proof.Exposed {
		exposed += count
	}
	job.say("wrote %s: %d ticks, which expose %d of %d faults tried, of %d kinds",
		job.out, proof.Ticks, exposed, exposed+len(proof.Hidden), len(proof.Exposed))
	for _, hidden := range proof.Hidden {
		job.say("  not exposed: %q", hidden)
	}
}
