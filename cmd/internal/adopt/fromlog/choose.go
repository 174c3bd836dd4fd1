package fromlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// option is a candidate of a column, with the run of neighbours that it would be a part of.
type option struct {
	origin.Origin
	length, freedom int
}

// scaled is 0 for a source as it is, and else 1.
func (o option) scaled() int {
	if o.Line == origin.Identity {
		return 0
	}
	return 1
}

// choose gives each column of a frame its origin. It leaves a column unknown if the log cannot tell two apart.
func (r *recovery) choose(b *block) {
	for i, c := range b.frame {
		if c.candidates == nil {
			continue
		}
		options := lists.Map(c.candidates, func(o origin.Origin) option { return r.optionAt(b, i, o) })
		slices.SortStableFunc(options, func(x, y option) int {
			return cmp.Or(r.compareStanding(x, y), x.scaled()-y.scaled(), y.length-x.length, x.freedom-y.freedom)
		})
		best := options[0]
		rival := slices.IndexFunc(options[1:], func(other option) bool { return r.isRival(b, c, best, other) })
		if rival < 0 {
			c.origin = &best.Origin
			continue
		}
		if other := options[1+rival]; other.Source == best.Source {
			c.why = fmt.Sprintf("it may be %s of %d or of %d ticks ago. Record a run in which that changes more often",
				nameOf(best.Source), best.Lag, other.Lag)
			continue
		}
		c.why = fmt.Sprintf("it may be %s or %s, which move alike in this log. Record a run in which they move apart",
			nameOf(best.Source), nameOf(options[1+rival].Source))
	}
}

// compareStanding puts first the more recent source, and then the earlier kind. The action's stages stand equal, as
// do two ages of one source: on a steady slope, a lag passes for an offset.
func (r *recovery) compareStanding(x, y option) int {
	kinds := [2]kind{r.roles[x.Quantity].kind, r.roles[y.Quantity].kind}
	isPresent := x.Line == y.Line && min(r.surplusLag(x.Origin), r.surplusLag(y.Origin)) == 0
	if x.Source == y.Source && !isPresent || x.Source != y.Source && kinds == [2]kind{feedbackKind, feedbackKind} {
		return 0
	}
	return cmp.Or(r.surplusLag(x.Origin)-r.surplusLag(y.Origin), cmp.Compare(kinds[0], kinds[1]))
}

// optionAt follows a candidate through the columns on both sides of its own, and past quiet ones.
func (r *recovery) optionAt(b *block, at int, o origin.Origin) option {
	found := option{Origin: o, length: 1, freedom: o.Freedom()}
	for _, step := range []int{-1, 1} {
		for i := at + step; i >= 0 && i < len(b.frame) && max(i-at, at-i) < len(o.Labels); i += step {
			c := b.frame[i]
			next := slices.IndexFunc(c.candidates, func(other origin.Origin) bool {
				isInPlace := other.Element == o.Element+i-at
				if o.PerJoint {
					isInPlace = other.Slope == o.Slope && other.Element != o.Element
				}
				return isSameRow(o, other) && isInPlace
			})
			if next >= 0 {
				found.length++
				found.freedom += c.candidates[next].Freedom()
			} else if c.candidates != nil || !r.isQuiet(c.values) {
				break
			}
		}
	}
	return found
}

func isSameRow(a, b origin.Origin) bool {
	return a.Quantity == b.Quantity && a.Row == b.Row && a.Lag == b.Lag
}

// isRival reports whether another option has as good a claim to a column as the best one.
func (r *recovery) isRival(b *block, c *column, best, other option) bool {
	if r.compareStanding(best, other) != 0 || r.areTwins(best.Source, other.Source) {
		return false
	}
	// A value as it is beats one that needs a scale of its own, as does the scale that the neighbours have.
	if best.scaled() < other.scaled() {
		return false
	}
	if best.Source != other.Source && best.Quantity == other.Quantity && (best.PerJoint || !r.isRich(r.shown(b, c))) {
		return best.freedom >= other.freedom || best.Slope != r.usualSlope(b, best.Origin)
	}
	return other.length >= best.length
}

// usualSlope gives the commonest slope among a frame's columns that can only be of an origin's row.
func (r *recovery) usualSlope(b *block, o origin.Origin) float64 {
	var slopes []float64
	for _, c := range b.frame {
		if len(c.candidates) == 1 && isSameRow(c.candidates[0], o) {
			slopes = append(slopes, c.candidates[0].Slope)
		}
	}
	return series.Median(slopes)
}

// areTwins reports whether two sources are alike in any log, so that either will do: two stages of one joint's action,
// two ways to count time, or two formulas of the same body's orientation.
func (r *recovery) areTwins(a, b *origin.Source) bool {
	roles := [2]role{r.roles[a.Quantity], r.roles[b.Quantity]}
	switch {
	case a == b:
		return false
	case roles[0].kind == feedbackKind:
		return roles[1].kind == feedbackKind && a.Element == b.Element
	case roles[0].needsReset && roles[1].needsReset:
		return roles[0].kind != stateKind
	case a.Quantity == b.Quantity || a.PerJoint || b.PerJoint || a.Row != b.Row:
		return false
	case roles[0].isSignal && roles[1].isSignal:
		return false
	}
	return r.axesOf(a) == r.axesOf(b) && strings.Contains(a.Formula, "ref.") == strings.Contains(b.Formula, "ref.")
}

// axesOf names the body whose joint last turns the axes that a source is in.
func (r *recovery) axesOf(s *origin.Source) string {
	if chain := r.robot.Chain(s.Body); chain != nil {
		return chain[len(chain)-1].Body
	}
	if s.Body == contract.World {
		return s.Body
	}
	return r.robot.Root
}
