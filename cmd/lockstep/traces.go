package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/adopt/logs"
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

// readTrace opens a log of any form for a function. The contract may be nil.
func (a *app) readTrace(command *cobra.Command, c *pb.Contract, path string, use func(*trace.Reader) error) error {
	if a.lastLog.path != path {
		log, err := logs.Open(path, a.logMap, c)
		if questions, isOpen := errors.AsType[*logs.Questions](err); isOpen {
			return fmt.Errorf("%w\n%s", err, a.offerMap(path, questions.Draft))
		} else if err != nil {
			return err
		}
		a.lastLog = openedLog{path, log}
		a.keepLogNotes()
	}
	if a.lastLog.Log != nil {
		return use(a.lastLog.Reader())
	}
	return readLines(command, path, use)
}

// openedLog has no Log if the file is a trace that can be read as it is.
type openedLog struct {
	path string
	*logs.Log
}

func (a *app) keepLogNotes() {
	if a.lastLog.Log == nil {
		return
	}
	for _, note := range a.lastLog.Notes {
		if note := a.lastLog.path + ": " + note; !slices.Contains(a.logNotes, note) {
			a.logNotes = append(a.logNotes, note)
		}
	}
}

// offerMap writes a drafted map to a new file in the working folder, and says what to do next.
func (a *app) offerMap(path, draft string) string {
	if a.logMap != "" {
		return "Add those lines to " + a.logMap + ", as they are or corrected. A key of the trace goes under keys."
	}
	name := filepath.Base(path)
	name = strings.TrimSuffix(name, filepath.Ext(name)) + ".map.yaml"
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return name + " is there already. Give it as --map " + name + ", or remove it to get a new draft."
	}
	if err == nil {
		_, err = file.WriteString(draft)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Sprintf("The draft was not saved (%v). Save this, check it, and give it as --map:\n%s", err, draft)
	}
	return "Those answers are drafted in " + name + ". Check them, and run again with --map " + name
}

// readLines opens a trace for a function, and shows progress through a long one.
func readLines(command *cobra.Command, path string, use func(*trace.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// With so small a heap, the collector would run hundreds of times. It counts this, which is never touched.
	defer runtime.KeepAlive(make([]byte, min(info.Size()/4, 32<<20)))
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
