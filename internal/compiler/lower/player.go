package lower

import (
	"maps"
	"slices"
	"strings"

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

// newPlayer lays out the rows that hold some signals' columns.
func (l *lowering) newPlayer(columns map[string][]string) *Player {
	player := &Player{Steps: slices.Compact(append([]int64{0}, l.Steps...))}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		for _, column := range columns[name] {
			if column != "" {
				player.Columns = append(player.Columns, column)
			}
		}
	}
	player.Columns = append(player.Columns, contract.TimeColumn)
	shape := ir.Shape{len(player.Steps), len(player.Columns)}
	player.Rows = &ir.Slot{Name: "clip_rows", DType: ir.Float32, Shape: shape}
	return player
}

// lowerPlayer adds the stage Follow, unless a clip has nothing to give or cannot be aligned with the robot.
func (l *lowering) lowerPlayer() {
	wanted := l.clipColumns(l.observed, l.fresh)
	signals := slices.Sorted(maps.Keys(wanted))
	wantsAnchor := wanted[contract.RefAnchorQuat] != nil || wanted[contract.RefAnchorPos] != nil
	needsHeading := wantsAnchor && !l.Contract.Robot.FixedBase
	// A player asks the robot for nothing that the controller does not.
	if len(signals) == 0 || needsHeading && !l.knowsAnchor() {
		return
	}
	if needsHeading {
		wanted[contract.RefAnchorQuat] = contract.BodyColumns(l.Contract.Robot.Anchor, contract.QuatSuffixes)
	}
	b := l.b
	player := l.newPlayer(wanted)
	places := contract.Positions(player.Columns)
	read := func(signal string, rows *ir.Node) *ir.Node {
		columns := make([]int, len(wanted[signal]))
		for i, column := range wanted[signal] {
			columns[i] = places[column] // an unread joint may hold anything
		}
		return ir.Hinted(b.Pick(rows, 1, columns...), "clip_"+strings.TrimPrefix(signal, contract.RefPrefix))
	}
	all := b.Read(ir.Follow, player.Rows)
	present := ir.Hinted(b.Pick(all, 0, 0), "present_row")
	ahead := ir.Hinted(b.Pick(all, 0, ir.Span(len(player.Steps)-len(l.Steps), len(player.Steps))...), "future_rows")
	stage := &ir.Stage{ID: ir.Follow}
	align := &alignment{
		lowering:   l,
		robot:      l.newSensors(ir.Follow),
		commit:     stage,
		field:      "robot.anchor",
		knowsPlace: l.signalPorts[contract.RootPos] != nil,
		start:      func(signal string) *ir.Node { return b.Flatten(read(signal, present)) },
	}
	passed := l.passedClipEnd(b.Flatten(b.Pick(present, 1, places[contract.TimeColumn])))
	for _, name := range signals {
		aligned := align.apply(name, l.atRest(name, read(name, ahead), passed))
		given := ir.Named(l.inCallerOrder(l.signals[name], aligned), name)
		stage.Outputs = append(stage.Outputs, ir.Output{Port: l.signalPorts[name], Value: given})
	}
	align.robot.declare(stage)
	player.Tick = l.tickSlot
	l.Player = player
	l.Program.Optional = append(l.Program.Optional, stage)
	l.Program.Slots = append(l.Program.Slots, player.Rows)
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
		return b.Gather(rows, 1, ir.Hinted(inverse, "place_components"))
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
