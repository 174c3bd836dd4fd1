package lerobot

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// LeRobot's modes of normalisation.
const (
	identityMode = "IDENTITY"
	momentsMode  = "MEAN_STD"
	quantileMode = "QUANTILES"
)

// pairs names the two statistics of each mode. All but the moments map the pair to -1 and 1.
var pairs = map[string][2]string{
	momentsMode:  {"mean", "std"},
	"MIN_MAX":    {"min", "max"},
	quantileMode: {"q01", "q99"},
	"QUANTILE10": {"q10", "q90"},
}

func isStatistic(tensor string) bool {
	for _, pair := range pairs {
		if strings.HasSuffix(tensor, "."+pair[0]) || strings.HasSuffix(tensor, "."+pair[1]) {
			return true
		}
	}
	return false
}

func modeIn(mapping *source.Node, kind string) string {
	return cmp.Or(mapping.Get(kind).OptionalText(), identityMode)
}

func (r *reader) mode(kind string) string { return modeIn(r.config.Get("normalization_mapping"), kind) }

// statistics are the pair that normalises a feature. Each is nil if no file has it.
type statistics struct {
	feature, mode string
	values        [2][]float64
}

// identity changes no value.
func identity(width int) *statistics {
	zeros, ones := make([]float64, width), slices.Repeat([]float64{1}, width)
	return &statistics{mode: momentsMode, values: [2][]float64{zeros, ones}}
}

// statistics returns nil for a feature that is not normalised.
func (r *reader) statistics(p processor, kind string, feature *source.Node, width int) *statistics {
	mode := r.mode(kind)
	pair, isKnown := pairs[mode]
	if !isKnown {
		if mode != identityMode {
			r.Unread("normalization_mapping." + kind)
		}
		return nil
	}
	found := &statistics{feature: feature.Key, mode: mode}
	for i, which := range pair {
		values := p.find(feature.Key, which)
		if len(values) == width {
			found.values[i] = slices.Clone(values)
		} else if values != nil {
			feature.Fail("has %d values, but the checkpoint's %s of it has %d", width, which, len(values))
		} else if len(p.tensors) > 0 {
			r.Note("The checkpoint has statistics, but lacks those of %s. LeRobot does not normalise a feature "+
				"that has none, as in a base model that is still to be fine-tuned.", feature.Key)
		}
	}
	return found
}

// find returns one statistic of a feature, or nil.
func (p *processor) find(feature, which string) []float64 {
	buffer := "buffer_" + strings.ReplaceAll(feature, ".", "_")
	for _, name := range []string{"unnormalize_outputs." + buffer, "normalize_inputs." + buffer, feature} {
		if values := p.tensors[name+"."+which]; values != nil {
			return values
		}
	}
	return nil
}

// recordedWidth is the length of a feature's statistics, or 0 if the dataset gave none.
func (p *processor) recordedWidth(feature string) (width int) {
	for _, pair := range pairs {
		width = max(width, len(p.find(feature, pair[0])))
	}
	return width
}

func (s *statistics) isWhole() bool { return s.values[0] != nil && s.values[1] != nil }

// keys are the pair's names in a contract, where other quantiles than the 1% and the 99% are a plain range.
func (s *statistics) keys() [2]string {
	if s.mode == momentsMode || s.mode == quantileMode {
		return pairs[s.mode]
	}
	return [2]string{"min", "max"}
}

// hole stands for one of the pair.
func (s *statistics) hole(i int, remedy string) draft.Hole {
	return draft.Holef("no file beside the config has the %s of %s: import it from its checkpoint's folder, or %s",
		pairs[s.mode][i], s.feature, remedy)
}

// at is 0 for what is missing.
func (s *statistics) at(i int) (pair [2]float64) {
	for which, values := range s.values {
		if values != nil {
			pair[which] = values[i]
		}
	}
	return pair
}

// centerAndSpread gives the numbers for (x - center) / spread. The divisor has the epsilon that LeRobot gives it.
func (s *statistics) centerAndSpread(i int, epsilon float64) (center, spread float64) {
	pair := s.at(i)
	if s.mode == momentsMode {
		return pair[0], pair[1] + epsilon
	}
	span := cmp.Or(pair[1]-pair[0], epsilon)
	return pair[0] + span/2, span / 2
}

// largest returns how far from 0 the values typically get, or +Inf if that is not known.
func (s *statistics) largest() (size float64) {
	if s == nil || !s.isWhole() {
		return math.Inf(1)
	}
	for i := range s.values[0] {
		center, spread := s.centerAndSpread(i, 0)
		size = max(size, math.Abs(center)+spread)
	}
	return size
}

func (s *statistics) messages(joints []string) (all []*pb.Statistics) {
	for i, joint := range joints {
		pair := s.at(i)
		message := &pb.Statistics{Name: joint, Mean: pair[0], Std: pair[1]}
		if s.mode != momentsMode {
			ends := &pb.Range{Min: new(pair[0]), Max: new(pair[1])}
			message = &pb.Statistics{Name: joint, Range: ends, Quantiles: s.mode == quantileMode}
		}
		all = append(all, message)
	}
	return all
}
