package lower

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Player is what the stage Follow needs of its caller: to fill a row of Rows for each of Steps, with the
// Columns of the clip's frame at Tick plus that step, or of its last frame. The last column is that frame's
// exact time, from which the stage tells that the clip is over.
type Player struct {
	Columns    []string
	Steps      []int64
	Rows, Tick *ir.Slot
	// Loops tells that the frame's index wraps. A lap is all frames but the last, with which the next lap starts.
	Loops bool
	// Travels tells that the last column is to hold the number of laps before the row's frame instead,
	// and that two more rows are to hold the clip's first frame and its last.
	Travels bool
	// Unaligned tells that the contract has the clip stay in its own world.
	Unaligned bool
	// Own lists the signals that the caller supplies in the clip's world, and that the stage aligns in place.
	Own []string
	// Refusal, unless it is nil, says why no clip may be played: the stage would leave some signal unaligned.
	Refusal *finding.Finding
}

// clipColumns gives, for each signal that has been read and that a clip can supply, the column of each element.
// That of an unread joint is "".
func (l *lowering) clipColumns(readers ...*sensors) map[string][]string {
	all := map[string][]string{}
	for name := range l.signalPorts {
		columns := contract.ClipColumns(l.Contract, l.signals[name])
		if columns == nil {
			continue
		}
		all[name] = columns
		if l.signals[name].Type != pb.Signal_PER_JOINT {
			continue
		}
		for i := range columns {
			joint := l.Contract.Robot.Joints[i].Name
			if !slices.ContainsFunc(readers, func(s *sensors) bool { return s.jointsRead[name][joint] }) {
				columns[i] = ""
			}
		}
	}
	return all
}

// playing is the stage Follow while it is being built.
type playing struct {
	*lowering
	*Player
	stage *ir.Stage
	align *alignment
	// columns gives those of each signal that the clip gives, or that moving the others needs.
	columns      map[string][]string
	needsHeading bool
}

// lowerPlayer adds the stage Follow, unless a clip has nothing to give or cannot be aligned with the robot.
func (l *lowering) lowerPlayer() {
	p := &playing{
		lowering: l,
		Player:   &Player{Steps: slices.Compact(append([]int64{0}, l.Steps...))},
		stage:    &ir.Stage{ID: ir.Follow},
		columns:  l.clipColumns(l.observed, l.fresh),
	}
	signals := slices.Sorted(maps.Keys(p.columns))
	p.Loops = l.Contract.Playback.GetLoop() != nil
	p.Travels = slices.ContainsFunc(signals, p.movesWithLaps)
	p.Unaligned = l.Contract.Playback.GetAlign() == pb.Reference_NONE
	p.needsHeading = slices.ContainsFunc(signals, p.aligns)
	// A player asks the robot for nothing that the controller does not.
	if len(signals) == 0 || p.needsHeading && !l.knowsAnchor() {
		return
	}
	if p.needsHeading {
		p.findOwnSignals()
	}
	p.layOutRows(slices.Concat(signals, p.Own))
	p.align = &alignment{
		lowering:   l,
		robot:      l.newSensors(ir.Follow),
		commit:     p.stage,
		field:      "robot.anchor",
		knowsPlace: l.signalPorts[contract.RootPos] != nil,
		start:      func(signal string) *ir.Node { return p.inRow(signal, 0, "present_row") },
	}
	l.tick(ir.Follow) // the caller reads it
	for _, name := range signals {
		p.giveFromClip(l.signals[name])
	}
	for _, name := range p.Own {
		p.alignOwn(l.signals[name])
	}
	p.align.robot.declare(p.stage)
	p.Tick = l.tickSlot
	l.Player = p.Player
	l.Program.Optional = append(l.Program.Optional, p.stage)
	l.Program.Slots = append(l.Program.Slots, p.Rows)
}

// aligns reports whether the player aligns a signal. It leaves those that Observe aligns with the model's reference.
func (p *playing) aligns(name string) bool {
	c, signal := p.Contract, p.signals[name]
	return !p.Unaligned && contract.IsAligned(c, signal) && !contract.IsAlignedWithModel(c, signal)
}

// layOutRows adds the anchor's columns that are needed to move some signals, and makes room for all.
func (p *playing) layOutRows(signals []string) {
	anchor := p.Contract.Robot.Anchor
	if p.needsHeading || p.Travels && p.turnsWithLaps() {
		p.columns[contract.RefAnchorQuat] = contract.BodyColumns(anchor, contract.QuatSuffixes)
	}
	for _, name := range signals {
		if p.aligns(name) && contract.AlignedAs(p.Contract, p.signals[name]) == pb.Signal_POSITION {
			p.columns[contract.RefAnchorPos] = contract.BodyColumns(anchor, contract.PosSuffixes)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.columns)) {
		for _, column := range p.columns[name] {
			if column != "" {
				p.Columns = append(p.Columns, column)
			}
		}
	}
	p.Columns = append(p.Columns, contract.TimeColumn)
	shape := ir.Shape{len(p.Steps), len(p.Columns)}
	if p.Travels {
		shape[0] += 2
	}
	p.Rows = &ir.Slot{Name: "clip_rows", DType: ir.Float32, Shape: shape}
}

// rows gives some of the rows that the caller has filled.
func (p *playing) rows(hint string, indices ...int) *ir.Node {
	return ir.Hinted(p.b.Pick(p.b.Read(ir.Follow, p.Rows), 0, indices...), hint)
}

func (p *playing) futureRows() *ir.Node {
	filled := len(p.Steps)
	return p.rows("future_rows", ir.Span(filled-len(p.Controller.Steps), filled)...)
}

// inRows gives a signal's columns of some rows.
func (p *playing) inRows(signal string, rows *ir.Node) *ir.Node {
	places := contract.Positions(p.Columns)
	// An unread joint may hold anything.
	columns := lists.Map(p.columns[signal], func(column string) int { return places[column] })
	return ir.Hinted(p.b.Pick(rows, 1, columns...), "clip_"+strings.TrimPrefix(signal, contract.RefPrefix))
}

func (p *playing) inRow(signal string, row int, hint string) *ir.Node {
	return p.b.Flatten(p.inRows(signal, p.rows(hint, row)))
}

func (p *playing) lastColumn(rows *ir.Node) *ir.Node { return p.b.Pick(rows, 1, len(p.Columns)-1) }

func (p *playing) giveFromClip(signal *pb.Signal) {
	rows := p.inRows(signal.Name, p.futureRows())
	if !p.Loops {
		passed := p.passedClipEnd(p.b.Flatten(p.lastColumn(p.rows("present_row", 0))))
		rows = p.atRest(signal.Name, rows, passed)
	} else if p.movesWithLaps(signal.Name) {
		rows = p.afterLaps(signal, rows)
	}
	if p.aligns(signal.Name) {
		rows = p.align.apply(signal, rows)
	}
	p.give(signal, p.inCallerOrder(signal, rows))
}

func (p *playing) give(signal *pb.Signal, rows *ir.Node) {
	output := ir.Output{Port: p.signalPorts[signal.Name], Value: ir.Named(rows, signal.Name)}
	p.stage.Outputs = append(p.stage.Outputs, output)
}

// inCallerOrder puts the joints or the quaternions in a signal's rows in the order in which a caller gives them.
func (l *lowering) inCallerOrder(signal *pb.Signal, rows *ir.Node) *ir.Node {
	b, places := l.b, l.quaternionPlaces
	switch signal.Type {
	case pb.Signal_PER_JOINT:
		return b.Gather(rows, 1, l.placeJoints)
	case pb.Signal_QUATERNION:
		// Either order is a cycle whose length divides four, so three times it is its inverse.
		inverse := b.Gather(places, 0, b.Gather(places, 0, places))
		return b.Gather(rows, len(rows.Shape)-1, ir.Hinted(inverse, "place_components"))
	}
	return rows
}

// knowsAnchor reports whether the anchor's orientation follows from signals that the controller takes.
func (l *lowering) knowsAnchor() bool {
	trial := newLowering(l.Contract, l.style)
	align := &alignment{lowering: trial, robot: trial.observed}
	trial.attempt(func() { align.anchor() })
	for name := range trial.signalPorts {
		if l.signalPorts[name] == nil {
			return false
		}
	}
	for joint, needed := range trial.Needed {
		if needed && !l.Needed[joint] {
			return false
		}
	}
	return trial.findings == nil
}
