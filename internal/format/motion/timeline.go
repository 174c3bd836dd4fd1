package motion

import (
	"math/big"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// sample is a moment in a clip: a frame, and a share of the way to the next. A share above 1 lies past the last frame.
type sample struct {
	frame int
	share float64
}

func (s sample) of(values []float64) float64 {
	if s.share == 0 {
		return values[s.frame]
	}
	return values[s.frame] + s.share*(values[s.frame+1]-values[s.frame])
}

// timeline is the moment of a clip that each frame of its copy at another rate shows.
type timeline struct {
	hz      *big.Rat
	samples []sample
	// speed is 1, unless a lap had to be fitted to a whole number of frames.
	speed float64
}

// timeline works in exact fractions, so that a frame which falls on the end is never lost to rounding.
// That of a loop ends with the moment at which the next lap starts.
func (c *Clip) timeline(hz *big.Rat, target *Target, loops bool) (timeline, error) {
	if loops && c.Frames < 2 {
		return timeline{}, c.Refuse(finding.Lookahead, "", "it has one frame, and a loop needs at least two")
	}
	length := big.NewRat(int64(c.Frames-1), 1)
	if loops && c.Rules.End != contract.EndLoop && target.playback().Loop.LastFrame == pb.Loop_BEFORE_FIRST {
		length.SetInt64(int64(c.Frames))
	}
	step := new(big.Rat).Quo(c.Hz, hz)
	steps := new(big.Rat).Quo(length, step)
	fitted := new(big.Rat).Set(steps)
	if loops {
		fitted.Add(fitted, big.NewRat(1, 2))
	}
	last := new(big.Int).Quo(fitted.Num(), fitted.Denom())
	mostFrames := big.NewInt(int64(4 * MaxValues / c.mostColumns(target)))
	if last.Cmp(mostFrames) >= 0 || !contract.RateFits(hz) {
		return timeline{}, c.Refuse(finding.TooLarge, "",
			"at %.6g Hz it would have over %d values, or a rate that is no fraction of whole numbers up to %d",
			contract.Float(hz), 4*MaxValues, contract.MaxRatePart)
	}
	line := timeline{hz: hz, speed: 1}
	if loops {
		last.SetInt64(max(1, last.Int64()))
		step.Quo(length, new(big.Rat).SetInt(last))
		line.speed = contract.Float(steps) / float64(last.Int64())
	}
	line.samples = make([]sample, last.Int64()+1)
	for k := range line.samples {
		line.samples[k] = c.sampleAt(new(big.Rat).Mul(step, big.NewRat(int64(k), 1)))
	}
	return line, nil
}

// sampleAt takes a time in frames. Past the last frame the motion goes on as it ended, and so never meets the jump
// back to the first.
func (c *Clip) sampleAt(frames *big.Rat) sample {
	whole, rest := new(big.Int).QuoRem(frames.Num(), frames.Denom(), new(big.Int))
	at := sample{int(whole.Int64()), contract.Float(new(big.Rat).SetFrac(rest, frames.Denom()))}
	if beyond := float64(at.frame-(c.Frames-1)) + at.share; beyond > 0 {
		return sample{c.Frames - 2, 1 + beyond}
	}
	return at
}

// mostColumns is a bound on those of a resampled clip.
func (c *Clip) mostColumns(target *Target) int {
	// A body has a position, a quaternion and two velocities.
	const perBody = 3 + 4 + 3 + 3
	joints, bodies := target.parts(c)
	return max(1, len(c.names)+len(joints)+perBody*(len(bodies)+len(target.bodies())))
}
