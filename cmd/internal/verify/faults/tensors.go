package faults

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func termOrder(c *catalogue) {
	for i, input := range c.Contract.Inputs {
		for j := 1; j < len(input.Terms); j++ {
			c.inContract(input.Terms[j].Name+" comes before "+input.Terms[j-1].Name, func(edited *pb.Contract) {
				slices.Reverse(edited.Inputs[i].Terms[j-1 : j+1])
			})
		}
	}
}

func termSet(c *catalogue) {
	for i, input := range c.Contract.Inputs {
		c.inContract("the last term of "+input.Name+" is missing", func(edited *pb.Contract) {
			edited.Inputs[i].Terms = edited.Inputs[i].Terms[:len(input.Terms)-1]
			edited.Inputs[i].Shape = nil
		})
	}
	c.inEachTerm("is never filled", func(term *pb.Term, _ *lower.Term) { scaled(term, 0) })
}

func termScale(c *catalogue) {
	c.inEachTerm("is not scaled", func(term *pb.Term, _ *lower.Term) { term.Scale = nil })
	c.probes(func() {
		c.inEachTerm("is 1% too large", func(term *pb.Term, _ *lower.Term) { scaled(term, 1.01) })
	})
}

func normalization(c *catalogue) {
	c.probes(func() {
		c.inEachTerm("is normalised once more", func(term *pb.Term, _ *lower.Term) {
			term.Formula = parse("((%s) * 1 - 0.02) / 1.1", term.Formula).String()
		})
	})
	statistics(c)
	c.inEachTerm("is not normalised", func(term *pb.Term, _ *lower.Term) { term.Normalize = nil })
	c.inEachTerm("is not denormalised", func(term *pb.Term, _ *lower.Term) { term.Denormalize = nil })
	for i, input := range c.Contract.Inputs {
		c.inContract(input.Name+" is not normalised", func(edited *pb.Contract) { edited.Inputs[i].Normalize = nil })
	}
	c.inNormalizers("the variance is taken for the standard deviation", func(n *pb.Normalizer) {
		if n.Variance != nil {
			n.Std, n.Variance, n.EpsilonOn = n.Variance, nil, pb.Normalizer_EPSILON_ON_UNSTATED
		}
	})
	c.inNormalizers("a range is mapped onto 0 to 1, and not onto -1 to 1", func(n *pb.Normalizer) {
		if n.Mean != nil {
			return
		}
		centers, halves := contract.CenterAndSpread(n)
		for i := range centers {
			n.Mean, n.Std = append(n.Mean, centers[i]-halves[i]), append(n.Std, 2*halves[i])
		}
		n.Min, n.Max, n.Q01, n.Q99, n.Epsilon = nil, nil, nil, nil, 0
	})
}

// inNormalizers offers one fault that touches the statistics of every input and every term.
func (c *catalogue) inNormalizers(description string, edit func(*pb.Normalizer)) {
	c.inContract(description, func(edited *pb.Contract) {
		var all []*pb.Normalizer
		for _, input := range edited.Inputs {
			all = append(all, input.Normalize)
			for _, term := range input.Terms {
				all = append(all, term.Normalize, term.Denormalize)
			}
		}
		for _, n := range all {
			if n != nil {
				edit(n)
			}
		}
	})
}

func widened(r *pb.Range) *pb.Range {
	if low, high := contract.Bounds(r); r != nil && r.Min != nil && r.Max != nil {
		return &pb.Range{Min: new(low - 0.01*(high-low)), Max: r.Max}
	}
	return r
}

func clip(c *catalogue) {
	effortLimit(c)
	c.inEachTerm("is not clipped", func(term *pb.Term, _ *lower.Term) { term.Clip = nil })
	c.probes(func() {
		c.inEachTerm("is clipped a little lower", func(term *pb.Term, _ *lower.Term) {
			if last := len(term.Clip) - 1; last >= 0 {
				term.Clip[last] = widened(term.Clip[last])
			}
		})
	})
	c.inEachTerm("is clipped on the other side of its scale", func(term *pb.Term, _ *lower.Term) {
		term.Order = theOther(term.Order, pb.Term_SCALE_THEN_CLIP, pb.Term_CLIP_THEN_SCALE)
	})
	for i, input := range c.Contract.Inputs {
		c.inContract(input.Name+" is not clipped", func(edited *pb.Contract) { edited.Inputs[i].Clip = nil })
	}
	c.inNormalizers("normalised values are not clipped", func(n *pb.Normalizer) { n.Clip = nil })
	c.inCalls("a formula's clip is left out", "clip", "$1")
	inFirstAndLast(c, "has its action clipped otherwise", drivenJoints, func(joint *pb.DrivenJoint) {
		joint.Clip = widened(joint.Clip)
	})
	c.inContract("the action is not clipped", func(edited *pb.Contract) {
		for _, joint := range edited.Action.Joints {
			joint.Clip = nil
		}
	})
	c.inContract("the targets are not clipped", func(edited *pb.Contract) {
		for _, joint := range edited.Action.Joints {
			joint.TargetClip = nil
		}
	})
	for _, limit := range []float64{1, 100} {
		c.inContract("the action is clipped to "+contract.Number(limit), func(edited *pb.Contract) {
			for _, joint := range edited.Action.Joints {
				if joint.Clip == nil && joint.TargetClip == nil {
					joint.Clip = &pb.Range{Min: new(-limit), Max: &limit}
				}
			}
		})
	}
}

// roundTo3 rounds as some exporters do, unless the change is too small for a replay to count.
func roundTo3(value *float64) {
	const smallest = 1.5e-4
	if value != nil && math.Abs(*value-math.Round(*value*1000)/1000) > smallest {
		*value = math.Round(*value*1000) / 1000
	}
}

func precision(c *catalogue) {
	c.inContract("the action scale is rounded to three decimals", func(edited *pb.Contract) {
		for _, joint := range edited.Action.Joints {
			roundTo3(joint.Scale)
		}
	})
	c.inContract("the gains and the default pose are rounded to three decimals", func(edited *pb.Contract) {
		for _, joint := range edited.Robot.Joints {
			roundTo3(joint.Kp)
			roundTo3(joint.Kd)
			roundTo3(&joint.Q0)
		}
	})
}

func metadataGap(c *catalogue) {
	c.inContract("the export has no action scale, and 1 takes over", func(edited *pb.Contract) {
		for _, joint := range edited.Action.Joints {
			joint.Scale = new(1.0)
		}
	})
	c.inContract("the export has no default pose, and zero takes over", func(edited *pb.Contract) {
		for _, joint := range edited.Robot.Joints {
			if low, high := contract.Bounds(joint.Limits); low <= 0 && 0 <= high {
				joint.Q0 = 0
			}
		}
	})
}
