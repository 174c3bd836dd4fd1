package main

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/formula"
	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/onnxfile"
	"github.com/lockstep/lockstep/internal/stamp"
)

// rateFlag is an exact rate, such as 50 or 100/3.
type rateFlag struct{ hz *big.Rat }

func (f *rateFlag) Type() string   { return "rate" }
func (f *rateFlag) String() string { return "" }

func (f *rateFlag) Set(text string) error {
	expr, err := formula.Parse(text)
	if err != nil || expr.Exact() == nil || expr.Exact().Sign() <= 0 {
		return fmt.Errorf("%q is not a rate such as 50 or 100/3", text)
	}
	f.hz = expr.Exact()
	return nil
}

func (a *app) stampCommand() *cobra.Command {
	var out string
	var trained rateFlag
	command := a.contractCommand("stamp CONTRACT MODEL -o OUT", "Check a model against a contract, and write the contract into its metadata", 2,
		func(loaded *load.Loaded, args []string) error {
			model, err := onnxfile.Read(args[0])
			if err != nil {
				return err
			}
			stamped, err := stamp.Apply(loaded.Controller, model, trained.hz)
			if findings, ok := errors.AsType[finding.List](err); ok {
				return loaded.Sources.Locate(findings)
			} else if err != nil {
				return err
			}
			if err := atomicfile.Write("", []atomicfile.File{{Path: out, Data: stamped}}, append(loaded.Files, model.Path)...); err != nil {
				return err
			}
			fingerprint := contract.Fingerprint(loaded.Contract)
			a.result = map[string]string{"model": out, "fingerprint": fingerprint, "weights_sha256": model.WeightsHash()}
			a.say("wrote %s, fingerprint %s", out, fingerprint)
			return nil
		})
	outputFlag(command, &out, "the stamped model's `file`")
	command.Flags().Var(&trained, "trained-hz", "confirm the control rate that the weights were trained at")
	return command
}
