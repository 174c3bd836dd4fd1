package lower

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// A lap of a clip that travels starts where the last one ended. Each row is moved by all its laps at once,
// so that no rounding adds up, and nothing need be remembered.

func (p *playing) turnsWithLaps() bool {
	return p.Contract.Playback.GetLoop().GetTravel() == pb.Loop_GO_ON_TURNING
}

// movesWithLaps reports whether a signal of the clip differs from one lap to the next.
func (p *playing) movesWithLaps(signal string) bool {
	turns := p.turnsWithLaps() && p.signals[signal].Type != pb.Signal_PER_JOINT
	return turns || contract.IsClipPosition(signal) && contract.Travels(p.Contract)
}

// lapEnds gives a signal in the clip's first frame and in its last.
func (p *playing) lapEnds(signal string) (first, last *ir.Node) {
	filled := len(p.Steps)
	return p.inRow(signal, filled, "first_row"), p.inRow(signal, filled+1, "last_row")
}

// lapTurn gives the angle by which one lap changes the heading, from -pi to pi.
func (p *playing) lapTurn() *ir.Node {
	b := p.b
	first, last := p.lapEnds(contract.RefAnchorQuat)
	firstYaw := ir.Hinted(p.call("yaw", first), "first_yaw")
	lastYaw := ir.Hinted(p.call("yaw", last), "last_yaw")
	change := ir.Hinted(b.Apply(ir.Sub, lastYaw, firstYaw), "yaw_change")
	return ir.Named(b.Apply(ir.Atan2, b.Apply(ir.Sin, change), b.Apply(ir.Cos, change)), "lap_turn")
}

// afterLaps moves each row of a signal from the first lap to its own.
func (p *playing) afterLaps(signal *pb.Signal, rows *ir.Node) *ir.Node {
	b := p.b
	name := strings.TrimPrefix(signal.Name, contract.RefPrefix) + "_after_laps"
	laps := ir.Hinted(p.lastColumn(p.futureRows()), "laps")
	if signal.Name != contract.RefAnchorPos {
		return ir.Hinted(p.turned(signal, p.turnOfLaps(laps, "turn_of_laps"), rows), name)
	}
	first, last := p.lapEnds(contract.RefAnchorPos)
	stride := ir.Named(p.sideways(b.Apply(ir.Sub, last, first)), "lap_stride")
	if !p.turnsWithLaps() {
		return ir.Hinted(b.Apply(ir.Add, rows, b.Apply(ir.Mul, laps, stride)), name)
	}
	fromStart := ir.Hinted(b.Apply(ir.Sub, rows, first), "from_lap_start")
	turned := ir.Hinted(p.call("rotate", p.turnOfLaps(laps, "turn_of_laps"), fromStart), "turned_from_lap_start")
	lapStart := ir.Hinted(b.Apply(ir.Add, first, p.chord(laps, stride)), "lap_start")
	return ir.Hinted(b.Apply(ir.Add, lapStart, turned), name)
}

func (p *playing) turnOfLaps(laps *ir.Node, hint string) *ir.Node {
	angle := ir.Hinted(p.b.Apply(ir.Mul, laps, p.lapTurn()), hint+"_angle")
	return ir.Hinted(p.call("axis_angle", p.zAxis(), angle), hint)
}

// chord sums the strides of n laps, each turned by a more than the last. They lie along a circle, so the sum is
// the stride turned by (n - 1) a / 2, and sin(n a / 2) / sin(a / 2) times as long.
func (p *playing) chord(laps, stride *ir.Node) *ir.Node {
	// At this angle the ratio is n, as it is for a straight line, and is still defined.
	const leastHalfTurn = 1e-9
	b, half := p.b, p.b.Floats(0.5)
	halfTurn := b.Apply(ir.Abs, b.Apply(ir.Mul, half, p.lapTurn()))
	halfTurn = ir.Hinted(b.Apply(ir.Max, halfTurn, b.Floats(leastHalfTurn)), "half_lap_turn")
	ratio := b.Apply(ir.Div, b.Apply(ir.Sin, b.Apply(ir.Mul, laps, halfTurn)), b.Apply(ir.Sin, halfTurn))
	middle := b.Apply(ir.Mul, half, b.Apply(ir.Sub, laps, b.Floats(1)))
	direction := ir.Hinted(p.call("rotate", p.turnOfLaps(middle, "turn_of_chord"), stride), "chord_direction")
	return b.Apply(ir.Mul, ir.Hinted(ratio, "chord_strides"), direction)
}

// LapColumns names the columns from which a trainer tells how far a lap travels: a body's position, and then its
// orientation if the laps turn. It is nil if they move nothing that the trainer reads.
func (t *Trainer) LapColumns() []string {
	turns := t.Contract.Playback.GetLoop().GetTravel() == pb.Loop_GO_ON_TURNING
	body := contract.LapBody(t.Contract)
	position := slices.Repeat([]string{""}, len(contract.PosSuffixes))
	moves := false
	signals := contract.ByName(t.Contract.Signals)
	for name := range t.Columns {
		moves = moves || turns && signals[name].Type != pb.Signal_PER_JOINT
		if contract.IsClipPosition(name) && contract.Travels(t.Contract) {
			moves = true
			position = contract.BodyColumns(body, contract.PosSuffixes)
		}
	}
	switch {
	case !moves:
		return nil
	case turns:
		return append(position, contract.BodyColumns(body, contract.QuatSuffixes)...)
	}
	return position
}
