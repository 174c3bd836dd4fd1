package load

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// player is nil if the contract can play no clip.
func (l *Loaded) player() *lower.Player {
	// The contract has been lowered before, and a player adds no refusal.
	playing, _ := lower.Lower(l.Contract, lower.ForLoops, lower.WithPlayer)
	if playing == nil {
		return nil
	}
	return playing.Player
}

// ClipColumns lists the columns of a clip that the contract's player and its trainer read.
func (l *Loaded) ClipColumns() (columns []string) {
	if player := l.player(); player != nil {
		columns = player.Columns
	}
	if l.Trainer != nil {
		for _, more := range l.Trainer.Columns {
			columns = append(columns, more...)
		}
		columns = append(columns, l.Trainer.LapColumns()...)
	}
	return columns
}

// ClipRefusal says why the contract's player refuses every clip, or is nil.
func (l *Loaded) ClipRefusal() error { return l.Sources.Locate(l.clipRefusal()).Err() }

func (l *Loaded) clipRefusal() finding.List {
	if player := l.player(); player != nil && player.Refusal != nil {
		return finding.List{player.Refusal}
	}
	return nil
}

// unaligned reports the signals that would be left behind when the reference is turned. A contract that says nothing
// of playback may never be given a clip, and is asked only when it is. One that has a reference in its model and says
// nothing of its signals' alignment has been trained as it stands, and so gets unalignedNotes.
func (l *Loaded) unaligned() finding.List {
	statesAlignment := func(signal *pb.Signal) bool { return signal.AlignedAs != pb.Signal_ALIGNED_AS_UNSTATED }
	switch {
	case l.Contract.Playback != nil:
		return l.clipRefusal()
	case slices.ContainsFunc(l.Contract.Signals, statesAlignment):
		return contract.ModelAlignmentGaps(l.Contract)
	}
	return nil
}

func (l *Loaded) unalignedNotes() []string {
	return lists.MapOrNil(contract.ModelAlignmentGaps(l.Contract), func(gap *finding.Finding) string {
		return fmt.Sprintf("%s: %s (%s). Until then it is not aligned", gap.Field, gap.Message, gap.Hint)
	})
}
