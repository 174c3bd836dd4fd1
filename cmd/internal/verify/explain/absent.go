package explain

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// standIn is a signal that the log lacks.
type standIn struct {
	*pb.Signal
	path []string
	// size is that of one row.
	size int
}

// standInForAbsentSignals lets a log be compared that has the network's inputs, and lacks some signal that they are
// made of. The ticks get made-up values, and whatever comes out otherwise under other such values is not compared.
func (l *log) standInForAbsentSignals(controller *lower.Controller) {
	if l.verdict.Lack() == nil || !l.has("inputs") {
		return
	}
	signals := contract.ByName(controller.Contract.Signals)
	for _, port := range controller.Program.Observe().Inputs {
		s := standIn{signals[port.Name], strings.Split(port.Name, "."), port.Shape[len(port.Shape)-1]}
		if s.Type == pb.Signal_PER_JOINT {
			s.size = len(l.header.Joints)
		}
		if port.DType == ir.Float32 && !l.has(s.path...) && !l.has("inputs", port.Name) {
			l.absent = append(l.absent, s)
		}
	}
	for i, tick := range l.ticks {
		if l.absent != nil && len(controller.Steps) > 0 && !tick.Has("ref") {
			steps := lists.Map(controller.Steps, func(step int64) any { return float64(step) })
			tick = tick.With("ref", map[string]any{"steps": steps})
		}
		// These are under any threshold, and the others are over it.
		l.ticks[i] = l.withStandIns(tick, 1e-3)
	}
}

// has reports whether any tick has a key.
func (l *log) has(path ...string) bool {
	return slices.ContainsFunc(l.ticks, func(tick *trace.Tick) bool { return tick.Has(path...) })
}

// withOtherStandIns gives nil if the log lacks no signal.
func (l *log) withOtherStandIns(ticks []*trace.Tick) []*trace.Tick {
	if l.absent == nil {
		return nil
	}
	return lists.Map(ticks, func(tick *trace.Tick) *trace.Tick { return l.withStandIns(tick, -1) })
}

// withStandIns gives each absent signal random values of about a size.
func (l *log) withStandIns(tick *trace.Tick, size float64) *trace.Tick {
	random := rand.New(rand.NewPCG(3, uint64(tick.Index)))
	for _, s := range l.absent {
		row := func(any) any {
			values := make([]any, s.size)
			for i := range values {
				values[i] = size * (1 + random.Float64())
			}
			if s.Type == pb.Signal_QUATERNION {
				return unitQuaternion(size)
			}
			return values
		}
		value := row(nil)
		if s.PerStep {
			value = lists.Map(tick.Items("ref", "steps"), row)
		}
		if len(s.path) > 1 {
			section := map[string]any{}
			recorded, _ := tick.Value(s.path[0]).(map[string]any)
			maps.Copy(section, recorded)
			section[s.path[1]] = value
			value = section
		}
		tick = tick.With(s.path[0], value)
	}
	return tick
}

// unitQuaternion gives one of two that differ in every angle, by the sign of a number.
func unitQuaternion(sign float64) []any {
	if sign > 0 {
		return []any{0.8, 0.2, 0.4, 0.4}
	}
	return []any{0.1, -0.7, 0.5, -0.5}
}

// absentOmission words what the stand-ins leave uncompared.
func (l *log) absentOmission() string {
	names := lists.Map(l.absent, func(s standIn) string { return s.Name })
	return "what depends on " + some(names, " and ") + ", which the log lacks"
}
