package demos

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
)

const (
	infoFile      = "meta/info.json"
	episodeColumn = "episode_index"
)

// openLeRobot reads the layouts v2 and v3, which differ only in how many episodes share a Parquet file.
func (d *Dataset) openLeRobot() error {
	d.Format = "LeRobot"
	d.Columns.State = cmp.Or(d.Columns.State, "observation.state")
	d.Columns.Action = cmp.Or(d.Columns.Action, "action")
	episodes, frames, err := d.readInfo()
	if err != nil {
		return err
	}
	files, _ := fs.Glob(os.DirFS(d.Path), "data/*/*.parquet") // the pattern is valid
	found := 0
	for i, file := range files {
		files[i] = filepath.Join(d.Path, file)
		err := eachRow(files[i], []string{episodeColumn}, func(row [][]float64) error {
			if id := episodeID(row[0][0]); len(d.IDs) == 0 || d.IDs[len(d.IDs)-1] != id {
				d.IDs = append(d.IDs, id)
			}
			found++
			if found > frames || len(d.IDs) > min(episodes, MaxEpisodes) {
				return refuse(files[i], finding.Invalid, "", "it goes past the %d episodes and %d frames that %s "+
					"counts, or an episode's frames are not together", episodes, frames, infoFile)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(contract.Positions(d.IDs)) != episodes || found != frames {
		return refuse(d.Path, finding.Invalid, "is the download or the recording complete?", "it has %d episodes and "+
			"%d frames, and %s counts %d and %d", len(d.IDs), found, infoFile, episodes, frames)
	}
	slices.SortFunc(d.IDs, compareIDs)
	d.read = func(ids []string, visit func(*Episode) error) error {
		return d.readParquet(files, contract.Positions(ids), visit)
	}
	return nil
}

func episodeID(index float64) string { return fmt.Sprintf("episode_%.0f", index) }

func (d *Dataset) readInfo() (episodes, frames int, err error) {
	info, err := source.ReadYAML(filepath.Join(d.Path, infoFile))
	if err != nil {
		return 0, 0, err
	}
	features := info.Get("features")
	names := func(column string) []string {
		if !features.Has(column) {
			features.Fail("has no column %q", column)
		}
		names := features.Get(column).Get("names")
		// They may be under the name of their axis.
		if names.IsMapping() && len(names.Fields()) == 1 {
			names = names.Fields()[0]
		}
		shape := features.Get(column).Get("shape").Ints()
		if !names.IsList() || !slices.Equal(shape, []int{len(names.Items())}) {
			return nil
		}
		return names.Names()
	}
	if d.Columns.Time == "" && features.Has(usualTime) {
		d.Columns.Time = usualTime
	}
	d.Hz = info.Get("fps").Positive()
	d.StateNames, d.ActionNames = names(d.Columns.State), names(d.Columns.Action)
	episodes, frames = int(info.Get("total_episodes").Positive()), int(info.Get("total_frames").Positive())
	return episodes, frames, info.Err()
}

func (d *Dataset) readParquet(files []string, wanted map[string]int, visit func(*Episode) error) error {
	columns := []string{episodeColumn, d.Columns.State, d.Columns.Action}
	if d.Columns.Time != "" {
		columns = append(columns, d.Columns.Time)
	}
	e := &Episode{}
	finish := func() error {
		if e.State == nil {
			return nil
		}
		return visit(e)
	}
	for _, file := range files {
		err := eachRow(file, columns, func(row [][]float64) error {
			if id := episodeID(row[0][0]); id != e.ID {
				if err := finish(); err != nil {
					return err
				}
				e = &Episode{ID: id}
			}
			if _, ok := wanted[e.ID]; !ok {
				return nil
			}
			state, action := row[1], row[2]
			e.State = append(e.State, slices.Clone(state))
			e.Action = append(e.Action, slices.Clone(action))
			if len(row) > 3 {
				e.Time = append(e.Time, row[3]...)
			}
			isRagged := len(state) != len(e.State[0]) || len(action) != len(e.Action[0])
			if isRagged || len(e.State)*max(len(state), len(action)) > MaxValues {
				return refuse(file, finding.Invalid, "", "%s has frames of unequal width, "+
					"or over %d values in a column", e.ID, MaxValues)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return finish()
}
