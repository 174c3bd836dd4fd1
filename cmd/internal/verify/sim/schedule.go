package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/motion"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// schedule is the operator's commands. Each holds from its time until the next.
type schedule struct {
	names    []string
	times    []float64
	commands [][]float64
}

// newSchedule takes nil for a policy that reads no command, and gives one without elements.
func newSchedule(signal *pb.Signal, options Options) (*schedule, error) {
	if signal == nil && (options.Command != nil || options.Schedule != "") {
		return nil, errors.New("the policy reads no command, so one has no use")
	}
	s := &schedule{names: elementNames(signal), times: []float64{0}}
	// Zero asks a robot to stand. Of any other command, nobody can say what it asks.
	isOther := func(name string) bool { return !slices.Contains(contract.VelocityCommand, name) }
	isVelocity := !slices.ContainsFunc(s.names, isOther)
	switch {
	case options.Schedule != "":
		return s, s.read(options.Schedule)
	case options.Command == nil && isVelocity:
		s.commands = [][]float64{make([]float64, len(s.names))}
	case len(options.Command) != len(s.names):
		return nil, fmt.Errorf("--command needs %d numbers for this policy: %s", len(s.names), strings.Join(s.names, ","))
	default:
		s.commands = [][]float64{options.Command}
	}
	return s, nil
}

func elementNames(signal *pb.Signal) (names []string) {
	if signal == nil || len(signal.Names) > 0 {
		return signal.GetNames()
	}
	for i := range contract.Size(signal.Shape) {
		names = append(names, fmt.Sprint("command_", i))
	}
	return names
}

func (s *schedule) read(path string) error {
	series, err := motion.ReadSeries(path)
	if err != nil {
		return err
	}
	refuse := func(line int, format string, args ...any) error {
		return finding.New(finding.Invalid, "", format, args...).At(finding.Position{File: path, Line: line}).Err()
	}
	columns := contract.Positions(lists.Map(series.Names, words.Snake))
	isMissing := func(name string) bool {
		_, isThere := columns[words.Snake(name)]
		return !isThere
	}
	if len(series.Names) != len(s.names) || slices.ContainsFunc(s.names, isMissing) {
		return refuse(
			series.Lines[0]-1,
			"beside t, it has the columns %q, and the policy's command has %q",
			series.Names,
			s.names,
		)
	}
	s.times = series.Times
	for row, seconds := range s.times {
		if row == 0 && seconds != 0 || row > 0 && seconds <= s.times[row-1] {
			return refuse(series.Lines[row], "t is %g, but it must start at 0 and rise from row to row", seconds)
		}
		value := func(name string) float64 { return series.Columns[columns[words.Snake(name)]][row] }
		s.commands = append(s.commands, lists.Map(s.names, value))
	}
	return nil
}

func (s *schedule) at(seconds float64) []float64 {
	const rounding = 1e-9
	next, _ := slices.BinarySearch(s.times, seconds+rounding)
	return s.commands[max(next-1, 0)]
}

// LastCommandTime is when the schedule's last command begins.
func (w *World) LastCommandTime() float64 { return slices.Max(w.commands.times) }
