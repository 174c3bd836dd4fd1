package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/sim"
)

func parseNumbers(text string) (numbers []float64, _ error) {
	for part := range strings.SplitSeq(text, ",") {
		number, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || !(math.Abs(number) <= math.MaxFloat32) {
			return nil, fmt.Errorf("%q is not a number", part)
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}

// numbersFlag is a list with commas.
type numbersFlag []float64

func (f *numbersFlag) String() string { return "" }
func (f *numbersFlag) Type() string   { return "numbers" }

func (f *numbersFlag) Set(text string) (err error) {
	*f, err = parseNumbers(text)
	return err
}

// signalsFlag gathers a NAME=NUMBERS from each use.
type signalsFlag map[string][]float64

func (f signalsFlag) String() string { return "" }
func (f signalsFlag) Type() string   { return "NAME=NUMBERS" }

func (f signalsFlag) Set(text string) (err error) {
	name, numbers, isPair := strings.Cut(text, "=")
	if !isPair {
		return errors.New("write NAME=NUMBERS")
	}
	f[name], err = parseNumbers(numbers)
	return err
}

// errorsFlag gathers an ERROR=SIZE from each use.
type errorsFlag sim.Errors

func (f errorsFlag) String() string { return "" }
func (f errorsFlag) Type() string   { return "ERROR=SIZE" }

func (f errorsFlag) Set(text string) error {
	id, size, _ := strings.Cut(text, "=")
	kind, err := sim.FindKind(id)
	if err != nil {
		return err
	}
	if strings.Contains(size, ",") {
		return errors.New("give one error to each --with, and repeat the flag")
	}
	if _, isRepeated := f[kind]; isRepeated {
		return fmt.Errorf("%s is given twice", id)
	}
	if f[kind], err = strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(size, kind.Unit)), 64); err != nil {
		return fmt.Errorf("write %s=%g for %s", id, kind.Levels[0], kind.Text(kind.Levels[0]))
	}
	return kind.Check(f[kind])
}

// optionalFlag leaves a number nil until it is given.
type optionalFlag struct{ value **float64 }

func (f optionalFlag) String() string { return "" }
func (f optionalFlag) Type() string   { return "float" }

func (f optionalFlag) Set(text string) error {
	numbers, err := parseNumbers(text)
	if err != nil || len(numbers) != 1 || numbers[0] < 0 {
		return errors.New("it must be one number, at least 0")
	}
	*f.value = &numbers[0]
	return nil
}
