package cuewrite

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestPatternsGiveEachJointItsOwnValueOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"left", "right", "hip", "hip2", "a.b", "", "otherwise", "(x"}
	for range 2000 {
		values, joints := PerJoint{}, []string{}
		for range 1 + random.IntN(12) {
			var parts []string
			for range 1 + random.IntN(4) {
				parts = append(parts, words[random.IntN(len(words))])
			}
			if name := strings.Join(parts, "_"); values[name] == nil {
				values[name], joints = random.IntN(3), append(joints, name)
			}
		}
		short := values.Over(joints, nil)
		entries, isMap := short.(Struct)
		if !isMap {
			entries = Of(otherwise, short)
		}
		for _, joint := range joints {
			var got []any
			for _, entry := range entries {
				if entry.Key == otherwise {
					if got == nil {
						got = append(got, entry.Value)
					}
				} else if entry.Key == joint || !slices.Contains(joints, entry.Key) && regexp.MustCompile("^(?:"+entry.Key+")$").MatchString(joint) {
					got = append(got, entry.Value)
				}
			}
			if len(got) != 1 || got[0] != values[joint] {
				t.Fatalf("%q gets %v from %v, for %v", joint, got, entries, values)
			}
		}
	}
}
