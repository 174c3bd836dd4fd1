package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) reference(source *node) {
	if source == nil {
		return
	}
	r.c.Reference = &pb.Reference{
		Signals: r.namedFormulas(source.Get("from_model")),
		Align:   word[pb.Reference_Align](source.Get("align")),
	}
	for _, input := range sorted(source.Get("priming")) {
		priming := &pb.Constant{Name: input.Key, Values: []float64{input.Float()}}
		r.c.Reference.Priming = append(r.c.Reference.Priming, priming)
	}
}

// replaceableSignals adds the standard signals whose names a contract may have taken for its own.
func (r *resolver) replaceableSignals(own *node) {
	for _, standard := range Standard().Get("replaceable").Items() {
		stated := own.Get(standard.Key)
		if stated.Get("type") != nil {
			continue
		}
		r.checkStandardSignal(stated, standard)
		isPartial := func(signal *pb.Signal) bool { return signal.Name == standard.Key }
		r.c.Signals = slices.DeleteFunc(r.c.Signals, isPartial)
		r.c.Signals = append(r.c.Signals, r.signal(spec.Definition("#Signal").Overlay(standard, stated)))
	}
	slices.SortFunc(r.c.Signals, func(a, b *pb.Signal) int { return cmp.Compare(a.Name, b.Name) })
}

// playback resolves what a clip gives, and how it is played. Defaults are left out, and so keep the fingerprint.
func (r *resolver) playback(root *node) {
	r.replaceableSignals(root.Get("signals"))
	source := root.Get("playback")
	playback := &pb.Playback{}
	if word[pb.Reference_Align](source.Get("align")) == pb.Reference_NONE {
		playback.Align = pb.Reference_NONE
	}
	if loop := source.Get("loop"); loop != nil {
		playback.Loop = &pb.Loop{
			LastFrame: word[pb.Loop_LastFrame](loop.Get("last_frame")),
			Travel:    word[pb.Loop_Travel](loop.Get("travel")),
		}
	}
	if velocities := source.Get("velocities"); velocities != nil {
		playback.Velocities = &pb.Velocities{
			Difference:    word[pb.Velocities_Difference](velocities.Get("difference")),
			BeyondEnds:    word[pb.Velocities_BeyondEnds](velocities.Get("beyond_ends")),
			BetweenFrames: word[pb.Velocities_BetweenFrames](velocities.Get("between_frames")),
		}
		if frames := velocities.Get("average_frames").Int(); frames > 1 {
			playback.Velocities.AverageFrames = frames
		}
	}
	if playback.Align == pb.Reference_NONE || playback.Loop != nil || playback.Velocities != nil {
		r.c.Playback = playback
	}
}
