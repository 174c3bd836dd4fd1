package main

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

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
		a.reported = findings
		a.fails = true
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

// logFlags adds the flags of a command that calls readTrace.
func (a *app) logFlags(command *cobra.Command) {
	command.Flags().StringVar(&a.logMap, "map", "", "a YAML `file` that says what the log's columns or topics hold")
}

// readTrace opens a log for a function, and shows progress through a long one. The contract may be nil.
func (a *app) readTrace(command *cobra.Command, _ *pb.Contract, path string, use func(*trace.Reader) error) error {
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
	tell := func(done int64) {
		show("%s: read %.1f of %.1f MB", path, float64(done)/1e6, float64(info.Size())/1e6)
	}
	ticks, err := trace.NewReader(&countingReader{Reader: file, tell: tell}, path)
	if err != nil {
		return err
	}
	return use(ticks)
}
