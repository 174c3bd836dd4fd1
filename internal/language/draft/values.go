package draft

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// PerJoint holds values by joint name: numbers, words such as "unknown", or holes.
type PerJoint = cuewrite.PerJoint

// ByJoint pairs names with values.
func ByJoint[T any](names []string, values []T) PerJoint { return cuewrite.ByJoint(names, values) }

// Same gives some joints one value.
func Same(names []string, value any) PerJoint {
	return ByJoint(names, slices.Repeat([]any{value}, len(names)))
}

// Ranges holds limits by joint name.
type Ranges map[string]*pb.Range

// Clips pairs joints with their ranges. It leaves out those whose range is infinite.
func Clips(joints []string, ranges [][2]float64) Ranges {
	clips := Ranges{}
	for i := range min(len(joints), len(ranges)) {
		if limits, isLimited := source.Bounded(ranges[i]); isLimited {
			clips[joints[i]] = between(limits)
		}
	}
	return clips
}

// SameClip limits some joints to the range from minus a limit to plus it.
func SameClip(joints []string, limit float64) Ranges {
	clips := Ranges{}
	for _, joint := range joints {
		clips[joint] = between([2]float64{-limit, limit})
	}
	return clips
}

func between(ends [2]float64) *pb.Range { return &pb.Range{Min: new(ends[0]), Max: new(ends[1])} }

// Int64s converts a shape or a list of steps to the type that a contract has.
func Int64s(values []int) []int64 {
	if values == nil {
		return nil
	}
	return lists.Map(values, func(value int) int64 { return int64(value) })
}

func allEqual[T comparable](values []T, want T) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return value != want })
}

// collapsed shortens a list of equal values to one.
func collapsed[T comparable](values []T) []T {
	if len(values) > 0 && allEqual(values, values[0]) {
		return values[:1]
	}
	return values
}
