// Package logs reads a log in the form that its writer chose, and gives it as a trace.
//
// A file is first read as streams: a table, a topic, or the arrays of one length. A stream is columns of numbers over
// time. An entry says which columns hold one key of a trace. Entries come from the user's map or from the columns'
// names, and one that the names leave in doubt is a question. The values that an entry selects are a series, and the
// times of their rows are its clock. The pulse is the series that shows when the policy ran, and each such run is a
// beat. A tick is a beat with a row of every series.
package logs

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Log is a log whose ticks have been found.
type Log struct {
	// Notes say what was taken for what, and what was left out.
	Notes []string

	path     string
	contract *pb.Contract
	header   trace.Header
	series   []*series
	// isTimed is false if the times only count the rows.
	isTimed bool
	// from is the time before which no tick is wanted.
	from float64
	// resets has the times at which the log says that an episode starts. statesResets tells that it has such a key.
	resets       []float64
	statesResets bool
	rhythm       *rhythm
}

// Open reads a log. The contract may be nil, and the map's path empty. It gives nil for a trace that can be read as
// it is, and a *Questions if the user must confirm something.
func Open(path, mapPath string, c *pb.Contract) (*Log, error) {
	l := &Log{path: path, contract: c, isTimed: true}
	l.header.Position = finding.Position{File: path}
	kind := formatOf(path)
	if kind == traceFormat || kind == unknownFormat && mapPath == "" {
		if mapPath != "" {
			return nil, fmt.Errorf("%s is a trace, whose header and keys say what it holds: it takes no --map", path)
		}
		return l.fromTrace(), nil
	}
	given, err := readMap(mapPath)
	if err != nil {
		return nil, err
	}
	var file *contents
	switch kind {
	case npzFormat:
		file, err = l.readArchive()
	case bagFormat:
		file, err = l.readBag(given)
	default:
		file, err = l.readTable()
	}
	if err == nil {
		err = l.bind(file, given)
	}
	if err == nil {
		err = l.findTicks()
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Log) note(format string, args ...any) {
	note := words.OneLine(fmt.Sprintf(format, args...))
	if !slices.Contains(l.Notes, note) {
		l.Notes = append(l.Notes, note)
	}
}

// errorAt takes line 0 for the whole file.
func (l *Log) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %s", finding.Position{File: l.path, Line: line}, words.OneLine(fmt.Sprintf(format, args...)))
}

// find gives the series of a key, or nil.
func (l *Log) find(key string) *series {
	return l.findFunc(func(s *series) bool { return s.key == key })
}

func (l *Log) findFunc(matches func(*series) bool) *series {
	if at := slices.IndexFunc(l.series, matches); at >= 0 {
		return l.series[at]
	}
	return nil
}

func (l *Log) drop(unwanted *series) {
	l.series = slices.DeleteFunc(l.series, func(s *series) bool { return s == unwanted })
}

// contractDt is 0 without a contract.
func (l *Log) contractDt() float64 {
	if l.contract == nil {
		return 0
	}
	return contract.Float(contract.Dt(l.contract))
}
