// Package demos reads recorded demonstrations one episode at a time, and measures them.
package demos

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Limits on a dataset. MaxValues is for one column of one episode.
const (
	MaxEpisodes = 1 << 20
	MaxValues   = 1 << 24
)

// Episode has a row for each frame. Time is nil if it was not recorded.
type Episode struct {
	ID            string
	State, Action [][]float64
	Time          []float64
}

// Columns names what to read.
type Columns struct{ State, Action, Time string }

// Dataset is a folder of episodes.
type Dataset struct {
	Path, Format string
	Columns      Columns
	IDs          []string
	// Hz is 0 if the dataset does not record it.
	Hz float64
	// StateNames and ActionNames are the contract's, or else the dataset's own, or nil.
	StateNames, ActionNames []string
	// Notes tells what was assumed or left out.
	Notes []string
	// Progress, unless it is nil, is told of each episode that has been read.
	Progress func(done, all int)

	contract *pb.Contract
	noted    []string
	read     func(ids []string, visit func(*Episode) error) error
}

const usualTime = "timestamp"

// Open lists the episodes in a folder. c may be nil.
func Open(path string, c *pb.Contract) (*Dataset, error) {
	data := c.GetTraining().GetData()
	columns := Columns{State: data.GetStateColumn(), Action: data.GetActionColumn(), Time: data.GetTimeColumn()}
	d := &Dataset{Path: path, Columns: columns, contract: c}
	open := d.openALOHA
	if _, err := os.Stat(filepath.Join(path, infoFile)); err == nil {
		open = d.openLeRobot
	}
	if err := open(); err != nil {
		return nil, err
	}
	if len(d.IDs) == 0 {
		return nil, fmt.Errorf("%s holds no episodes: give a folder of .hdf5 files, "+
			"or the root of a LeRobot dataset, which has %s", path, infoFile)
	}
	if c == nil {
		return d, nil
	}
	state, action := contract.DataJoints(c)
	err := cmp.Or(
		d.checkRate(d.Path, d.Hz, 1e-3),
		d.checkNames(d.Columns.State, d.StateNames, state),
		d.checkNames(d.Columns.Action, d.ActionNames, action),
	)
	if err != nil {
		return nil, err
	}
	d.StateNames, d.ActionNames = state, action
	d.Hz = contract.Float(contract.Rat(c.ControlHz))
	return d, nil
}

// note keeps the first of each sort.
func (d *Dataset) note(format string, args ...any) {
	if !slices.Contains(d.noted, format) {
		d.noted = append(d.noted, format)
		d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
	}
}

func refuse(file string, kind finding.Kind, hint, format string, args ...any) error {
	return finding.New(kind, "", format, args...).At(finding.Position{File: file}).WithHint(hint).Err()
}

func (d *Dataset) checkRate(place string, hz, slack float64) error {
	if d.contract == nil || hz == 0 {
		return nil
	}
	wanted := contract.Float(contract.Rat(d.contract.ControlHz))
	if !(math.Abs(hz-wanted) <= slack*wanted) {
		return refuse(place, finding.Rate, "a policy moves at the speed of its demonstrations only at their rate",
			"it was collected at %.4g Hz, and the contract runs at %.4g Hz", hz, wanted)
	}
	return nil
}

// checkNames refuses a column that has one of the contract's joints in another place. Other names say nothing.
func (d *Dataset) checkNames(column string, recorded, stated []string) error {
	places := contract.Positions(stated)
	for i, name := range recorded {
		place, known := places[strings.TrimSuffix(name, ".pos")]
		if !known {
			// The column is in the format, so that each column gets its note.
			d.note("the dataset's names, such as %q in "+strings.ReplaceAll(column, "%", "%%")+
				", are not the contract's, so its elements are taken in the contract's order: check that", name)
		} else if place != i {
			return refuse(d.Path, finding.JointOrder, "state the dataset's order in training.data.joints",
				"element %d of %s is %q, which the contract expects as element %d", i, column, name, place)
		}
	}
	return nil
}

// Visit reads and checks some episodes, and no others.
func (d *Dataset) Visit(ids []string, visit func(*Episode)) error {
	stateWidth, actionWidth := len(d.StateNames), len(d.ActionNames)
	done := 0
	return d.read(ids, func(e *Episode) error {
		place := d.Path + ", " + e.ID
		if len(e.State) == 0 || len(e.State) != len(e.Action) || e.Time != nil && len(e.Time) != len(e.State) {
			return refuse(place, finding.Invalid, "", "it has no frames, or columns of unequal length: "+
				"%d states and %d actions", len(e.State), len(e.Action))
		}
		// Without names, the first episode gives the widths.
		stateWidth = cmp.Or(stateWidth, len(e.State[0]))
		actionWidth = cmp.Or(actionWidth, len(e.Action[0]))
		err := cmp.Or(
			checkColumn(place, d.Columns.State, e.State, stateWidth),
			checkColumn(place, d.Columns.Action, e.Action, actionWidth),
		)
		if err != nil {
			return err
		}
		d.dropPadding(e)
		err = cmp.Or(
			d.checkUnits(place, d.Columns.State, d.StateNames, e.State),
			d.checkUnits(place, d.Columns.Action, d.ActionNames, e.Action),
			d.checkTime(place, e),
		)
		if err != nil {
			return err
		}
		visit(e)
		done++
		if d.Progress != nil {
			d.Progress(done, len(ids))
		}
		return nil
	})
}

func checkColumn(place, column string, rows [][]float64, width int) error {
	if len(rows[0]) != width {
		return refuse(place, finding.TermSet, "training.data.joints names the elements of both columns",
			"%s has %d values in a frame, and not %d", column, len(rows[0]), width)
	}
	if frame := slices.IndexFunc(rows, notFinite); frame >= 0 {
		return refuse(place, finding.Invalid, "", "%s is not finite in frame %d", column, frame)
	}
	return nil
}

func (d *Dataset) checkTime(place string, e *Episode) error {
	for frame := 1; frame < len(e.Time); frame++ {
		before, now := e.Time[frame-1], e.Time[frame]
		if step := now - before; !(step >= 0) || math.IsInf(step, 0) {
			return refuse(place, finding.Invalid, "", "its time goes from %g to %g at frame %d", before, now, frame)
		}
	}
	if len(e.Time) <= 2 {
		return nil
	}
	const jitter = 0.1
	return d.checkRate(place, 1/e.period(), jitter)
}

func notFinite(row []float64) bool {
	return slices.ContainsFunc(row, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat32) })
}

// period is the median time between frames.
func (e *Episode) period() float64 {
	steps := make([]float64, len(e.Time)-1)
	for i := range steps {
		steps[i] = e.Time[i+1] - e.Time[i]
	}
	slices.Sort(steps)
	return steps[len(steps)/2]
}

// compareIDs puts episode_2 before episode_10.
func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
