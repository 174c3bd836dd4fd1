package load

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Notes lists what a valid source file may not mean as its author thinks.
func (l *Loaded) Notes() (notes []string) {
	for _, layout := range l.Inputs {
		for _, term := range layout.Terms {
			_, statesFill := l.Sources[term.Field+".history.fill"]
			_, statesValue := l.Sources[term.Field+".history.fill_value"]
			_, statesStart := l.Sources[term.Field+".delay_fill"]
			isOtherFill := statesValue || statesFill && term.History.GetFill() != pb.History_FIRST_FRAME
			if term.Delay == 0 || statesStart || !isOtherFill {
				continue
			}
			notes = append(notes, fmt.Sprintf("%s: %s repeats its first value while it is delayed, as a history's "+
				`fill does not cover the delay. State delay_fill: "first_frame" or "zeros". To only leave this tick `+
				"out of the history, write history.newest_age in place of the delay",
				l.Sources[term.Field+".delay"].Field, term.Name))
		}
	}
	return slices.Concat(notes, l.overlayNotes, l.unalignedNotes())
}

// replacedClips notes a variant's clip for some joints, where its base had one for all.
func replacedClips(root *cuetree.Node) (notes []string) {
	for _, key := range []string{"clip", "target_clip"} {
		own, base := root.Get("action").Get(key), root.Base.Get("action").Get(key)
		isForSome := own.Is(cuetree.Struct) && own.Base == nil && own.Get(spec.Otherwise) == nil
		wasForAll := base != nil && (!base.Is(cuetree.Struct) || base.Get(spec.Otherwise) != nil)
		if isForSome && wasForAll {
			notes = append(notes, fmt.Sprintf("%s replaces the base's, so the joints that it leaves out have no clip. "+
				"To keep theirs, add otherwise: %q", own.Path, spec.FromBase))
		}
	}
	return notes
}
