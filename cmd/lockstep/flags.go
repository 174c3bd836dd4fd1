package main

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/language/load"
)

// contractAction is the work of a command whose first argument is a contract. It is given the other arguments.
type contractAction func(command *cobra.Command, loaded *load.Loaded, args []string) error

// onContract has a command open its contract, with any deployment file, before it acts.
func (a *app) onContract(command *cobra.Command, action contractAction) {
	command.RunE = func(_ *cobra.Command, args []string) error {
		loaded, err := load.Contract(args[0], a.deployment)
		if err != nil {
			return err
		}
		return action(command, loaded, args[1:])
	}
	a.deploymentFlag(command)
}

func (a *app) deploymentFlag(command *cobra.Command) {
	command.Flags().StringVar(&a.deployment, "deployment", "", "a CUE `file` with one robot's deployment")
}

func argumentCount(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", command.UseLine())
		}
		return nil
	}
}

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

// toleranceFlag is nil until it is given.
type toleranceFlag struct{ value *float64 }

func (f *toleranceFlag) String() string { return "" }
func (f *toleranceFlag) Type() string   { return "float" }

func (f *toleranceFlag) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) || value < 0 {
		return errors.New("a tolerance must be a finite number, at least 0")
	}
	f.value = &value
	return nil
}

// replace sets each of the tolerances, if the flag was given.
func (f *toleranceFlag) replace(tolerances ...*float64) {
	if f.value == nil {
		return
	}
	for _, tolerance := range tolerances {
		*tolerance = *f.value
	}
}

// notesFlag gathers a KEY=VALUE from each use.
type notesFlag map[string]string

func (f notesFlag) String() string { return "" }
func (f notesFlag) Type() string   { return "KEY=VALUE" }

func (f notesFlag) Set(text string) error {
	key, value, isPair := strings.Cut(text, "=")
	_, isRepeated := f[key]
	switch {
	case !isPair || key == "":
		return errors.New("a note is KEY=VALUE")
	case !utf8.ValidString(text):
		return errors.New("a note must be UTF-8")
	case isRepeated:
		return fmt.Errorf("the note %q is given twice", key)
	}
	f[key] = value
	return nil
}
