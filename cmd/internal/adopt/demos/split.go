package demos

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
)

// Split parts the episodes into those that are learnt from and those that are kept out.
type Split struct {
	Training   []string `json:"training"`
	Validation []string `json:"validation"`
}

// NewSplit keeps out a share of the episodes: some if it is above 0, and never all.
// Which ones depends on the seed and their ids alone.
func (d *Dataset) NewSplit(seed uint64, share float64) Split {
	ranks := map[string][]byte{}
	for _, id := range d.IDs {
		ranks[id] = new(sha256.Sum256(fmt.Appendf(nil, "%d %s", seed, id)))[:]
	}
	byRank := func(a, b string) int { return bytes.Compare(ranks[a], ranks[b]) }
	drawn := slices.SortedFunc(slices.Values(d.IDs), byRank)
	count := min(len(drawn)-1, int(max(math.Ceil(share), math.Round(share*float64(len(drawn))))))
	slices.SortFunc(drawn[:count], compareIDs)
	slices.SortFunc(drawn[count:], compareIDs)
	return Split{Training: drawn[count:], Validation: drawn[:count:count]}
}

// ReadSplit reads a saved split, which must have each of the dataset's episodes once.
func (d *Dataset) ReadSplit(path string) (split Split, err error) {
	file, err := source.ReadYAML(path)
	if err != nil {
		return split, err
	}
	listed := map[string]bool{}
	known := contract.Positions(d.IDs)
	read := func(key string) []string {
		ids := []string{}
		for _, item := range file.Get(key).AllItems() {
			if _, exists := known[item.Text()]; !exists {
				item.Fail("%s has no episode %q", d.Path, item.Text())
			} else if listed[item.Text()] {
				item.Fail("%s is listed twice", item.Text())
			}
			ids = append(ids, item.Text())
			listed[item.Text()] = true
		}
		slices.SortFunc(ids, compareIDs)
		return ids
	}
	split = Split{read("training"), read("validation")}
	unlisted := slices.DeleteFunc(slices.Clone(d.IDs), func(id string) bool { return listed[id] })
	if len(unlisted) > 0 {
		file.Fail("does not list %s: add each to training or to validation", finding.Some(unlisted, 3))
	} else if len(split.Training) == 0 {
		file.Fail("has no training episode")
	}
	return split, file.Err()
}
