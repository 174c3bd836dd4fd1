package fromlog

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// fill is how a history starts an episode.
type fill struct {
	Fill pb.History_Fill
	skip int
	keep bool
	// values, unless it is nil, is a frame that stands in place of Fill.
	values []float64
}

func (f *fill) applyTo(h *pb.History) {
	h.Fill, h.SkipTicks, h.KeepOnReset = f.Fill, int64(f.skip), f.keep
}

// fills lists the usual ones, the simplest first.
func (r *recovery) fills() []*fill {
	skips := []int{0, 1}
	for _, t := range r.inputs {
		for _, b := range t.blocks {
			skips = append(skips, max(0, b.blank-b.newest))
		}
	}
	var fills []*fill
	for _, keep := range []bool{false, true} {
		for _, skip := range slices.Compact(slices.Sorted(slices.Values(skips))) {
			fills = append(fills, &fill{Fill: pb.History_ZEROS, skip: skip, keep: keep})
			fills = append(fills, &fill{Fill: pb.History_FIRST_FRAME, skip: skip, keep: keep})
			if !keep && skip <= 1 {
				fills = append(fills, &fill{Fill: pb.History_ZEROS_THEN_FIRST_FRAME, skip: skip})
			}
		}
	}
	return fills
}

// chooseFills gives each history the fill that suits it. Where several do, the tensor's other histories decide.
func (r *recovery) chooseFills(c *pb.Contract) (changed bool) {
	hasHistory := func(t *tensor) bool { return slices.ContainsFunc(t.blocks, (*block).hasHistory) }
	if r.resets() == nil || !slices.ContainsFunc(r.inputs, hasHistory) {
		return false
	}
	fitting := map[*block][]*fill{}
	for _, f := range r.fills() {
		// A fill that skips or keeps frames is tried only if a plain one does not do.
		if (f.skip > 0 || f.keep) && !r.lacksFill(fitting) {
			break
		}
		found := r.try(c, f.applyToAll)
		for _, t := range r.inputs {
			for _, b := range t.blocks {
				if found != nil && b.hasHistory() && r.startsRight(b, found) {
					fitting[b] = append(fitting[b], f)
				}
			}
		}
	}
	for _, t := range r.inputs {
		for _, b := range t.blocks {
			if b.hasHistory() {
				b.fill = r.fillOf(t, b, fitting)
			}
		}
	}
	return true
}

func (f *fill) applyToAll(c *pb.Contract) {
	for _, input := range c.Inputs {
		for _, term := range input.Terms {
			if term.History != nil {
				f.applyTo(term.History)
			}
		}
	}
}

func (r *recovery) lacksFill(fitting map[*block][]*fill) bool {
	return slices.ContainsFunc(r.inputs, func(t *tensor) bool {
		return slices.ContainsFunc(t.blocks, func(b *block) bool { return b.hasHistory() && fitting[b] == nil })
	})
}

// startsRight judges by the columns that are right later on.
func (r *recovery) startsRight(b *block, found *misses) bool {
	for _, t := range r.termsIn(b) {
		differs := func(c *column) bool { return c.isKnown() && found.columns[c] == miss{early: true} }
		if !r.startsUnknown(t) && slices.ContainsFunc(t.columns, differs) {
			return false
		}
	}
	return true
}

// fillOf gives nil if the log does not settle a block's fill.
func (r *recovery) fillOf(t *tensor, b *block, fitting map[*block][]*fill) *fill {
	own := fitting[b]
	if own == nil {
		return r.fillFromValues(t, b)
	}
	shared := slices.Clone(own)
	for _, other := range t.blocks {
		if fitting[other] != nil {
			shared = slices.DeleteFunc(shared, func(f *fill) bool { return !slices.Contains(fitting[other], f) })
		}
	}
	if len(shared) > 0 {
		own = shared
	}
	best := own[0]
	// A history that outlives a reset shows its fill only when the controller starts.
	if best.keep && !r.sawReset[0] {
		return nil
	}
	isRival := func(f *fill) bool { return f.Fill != best.Fill && f.skip == best.skip && f.keep == best.keep }
	if slices.ContainsFunc(own, isRival) && !r.startsFromZeros(b) {
		return nil
	}
	return best
}

// startsFromZeros reports whether a block's first frame is sure to be zeros, so that the fills are all alike.
func (r *recovery) startsFromZeros(b *block) bool {
	for _, t := range r.termsIn(b) {
		if !t.looksBack() || r.startOf(t) == nil || r.startOf(t).word != "zeros" || r.isRelative(t) {
			return b.blank > b.newest+1
		}
	}
	return true
}

// fillFromValues takes the oldest frame at a reset for a fill of its own, if its numbers are plain.
func (r *recovery) fillFromValues(t *tensor, b *block) *fill {
	var values []float64
	for _, c := range t.columns[b.oldest():][:len(b.frame)] {
		plain := series.Significant(c.values[r.resets()[0]], 3)
		differs := func(tick int) bool { return !(math.Abs(c.values[tick]-plain) <= floatSlack/4) }
		if slices.ContainsFunc(r.resets(), differs) {
			return nil
		}
		values = append(values, plain)
	}
	return &fill{values: values}
}
