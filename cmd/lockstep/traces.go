package main

import (
	"errors"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// toleranceFlag is nil until it is given.
type toleranceFlag struct{ value *float64 }

func (f *toleranceFlag) String() string { return "" }
func (f *toleranceFlag) Type() string   { return "float" }

func (f *toleranceFlag) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if f.value = &value; err != nil || !(value >= 0) || math.IsInf(value, 0) {
		return errors.New("--tolerance must be a finite number, at least 0")
	}
	return nil
}

func (f *toleranceFlag) replace(tolerances ...*float64) {
	for i := 0; f.value != nil && i < len(tolerances); i++ {
		*tolerances[i] = *f.value
	}
}

// notCompared ends the first line of a verdict.
func notCompared(omissions []string) string {
	if len(omissions) == 0 {
		return ""
	}
	return "; not compared: " + words.OneLine(strings.Join(omissions, ", "))
}

// sayFindings says findings after a verdict, which has to be the first line.
func (a *app) sayFindings(findings finding.List) {
	if findings != nil {
		a.say("%s", findings.Error())
		a.worded, a.fails = findings, true
	}
}

// progress returns a function that prints to the standard error, but not before work has gone on for a while, and not often.
func progress(command *cobra.Command) func(format string, args ...any) {
	last := time.Now()
	return func(format string, args ...any) {
		if time.Since(last) > 2*time.Second {
			last = time.Now()
			command.PrintErrf(format+"\n", args...)
		}
	}
}

// countingReader tells how much has been read.
type countingReader struct {
	io.Reader
	done int64
	tell func(done int64)
}

func (r *countingReader) Read(buffer []byte) (int, error) {
	count, err := r.Reader.Read(buffer)
	r.done += int64(count)
	r.tell(r.done)
	return count, err
}

// readTrace opens a trace for a function, and shows progress through a long one.
func readTrace(command *cobra.Command, path string, use func(*trace.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	show := progress(command)
	ticks, err := trace.NewReader(&countingReader{Reader: file, tell: func(done int64) { show("%s: read %d of %d MB", path, done/1e6, info.Size()/1e6) }}, path)
	if err != nil {
		return err
	}
	return use(ticks)
}
