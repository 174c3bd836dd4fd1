package logs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/npzfile"
)

var (
	jointNameKeys = []string{"joint_names", "dof_names", "motor_names", "joints"}
	periodKeys    = []string{"dt", "control_dt", "policy_dt", "step_dt"}
	rateKeys      = []string{"fps", "hz", "control_hz", "rate"}
)

// readArchive makes a stream of the arrays that have the same number of rows, the one with most columns first.
func (l *Log) readArchive() (*contents, error) {
	source, size, err := l.openFile()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	entries, err := npzfile.Files(source, size)
	if err != nil {
		return nil, l.errorAt(0, "%v", err)
	}
	file := &contents{}
	byRows := map[int]*stream{}
	var values, columns int
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		array, err := npzfile.Read(entries[key], 8*uint64(maxValues-values))
		if err != nil {
			l.note("%s is left out, as %v", key, err)
			continue
		}
		values += array.Len()
		columns += array.Width()
		if values > maxValues || columns > maxColumns {
			return nil, l.errorAt(0, tooLarge, maxColumns, maxValues)
		}
		if array.IsText() || len(array.Shape) == 0 || array.Len() == 1 {
			file.takeFact(key, array)
			continue
		}
		rows := cmp.Or(byRows[array.Shape[0]], &stream{})
		byRows[array.Shape[0]] = rows
		if len(array.Shape) == 1 {
			rows.add(key, array.Columns()[0])
		} else {
			rows.addArray(key, array.Columns())
		}
	}
	file.streams = slices.SortedFunc(maps.Values(byRows), func(a, b *stream) int {
		return cmp.Or(len(b.columns)-len(a.columns), b.rows()-a.rows())
	})
	if file.streams == nil {
		return nil, l.errorAt(0, "it has no array of numbers with a row for each step. Pickled objects are never loaded")
	}
	return file, nil
}

// takeFact keeps what an array says of the whole log.
func (c *contents) takeFact(key string, array *npzfile.Array) {
	name := strings.ToLower(key)
	switch {
	case array.IsText() && slices.Contains(jointNameKeys, name):
		c.joints = array.Texts()
	case array.IsText() && strings.HasPrefix(name, "quat") && slices.Contains(quaternionOrders, array.Texts()[0]):
		c.quat = array.Texts()[0]
	case array.IsText() || !(array.Columns()[0][0] > 0):
		c.unread = append(c.unread, key)
	case slices.Contains(periodKeys, name):
		c.dt = ratio(array.Columns()[0][0], 1)
	case slices.Contains(rateKeys, name):
		c.dt = ratio(1, array.Columns()[0][0])
	default:
		c.unread = append(c.unread, key)
	}
}
