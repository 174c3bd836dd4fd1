package load

import (
	"fmt"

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
	return append(notes, l.unalignedNotes()...)
}
