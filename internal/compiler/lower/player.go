package lower

import (
	"maps"
	"slices"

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

// clipColumns gives, for each signal that has been read and that a clip can supply, the column of each element. That of an unread joint is "".
func (l *lowering) clipColumns(readers ...*sensors) map[string][]string {
	all := map[string][]string{}
	for name := range l.signalPorts {
		columns := contract.ClipColumns(l.Contract, l.signals[name])
		for i := 0; l.signals[name].Type == pb.Signal_PER_JOINT && i < len(columns); i++ {
			if !slices.ContainsFunc(readers, func(s *sensors) bool { return s.jointsRead[name][l.Contract.Robot.Joints[i].Name] }) {
				columns[i] = ""
			}
		}
		if columns != nil {
			all[name] = columns
		}
	}
	return all
}

func (l *lowering) lowerPlayer() {
	wanted, floating := l.clipColumns(l.observed, l.fresh), !l.Contract.Robot.FixedBase
	signals := slices.Sorted(maps.Keys(wanted))
	needsHeading := floating && (wanted[contract.RefAnchorQuat] != nil || wanted[contract.RefAnchorPos] != nil)
	// A player asks the robot for nothing that the controller does not.
	if len(signals) == 0 || needsHeading && !l.knowsAnchor() {
		return
	} else if needsHeading {
		wanted[contract.RefAnchorQuat] = contract.BodyColumns(l.Contract.Robot.Anchor, contract.QuatSuffixes)
	}
	b, player, stage := l.b, &Player{Steps: slices.Compact(append([]int64{0}, l.Steps...))}, &ir.Stage{ID: ir.Follow}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		player.Columns = append(player.Columns, slices.DeleteFunc(slices.Clone(wanted[name]), func(column string) bool { return column == "" })...)
	}
	player.Columns = append(player.Columns, contract.TimeColumn)
	player.Rows = &ir.Slot{Name: "clip_rows", DType: ir.Float32, Shape: ir.Shape{len(player.Steps), len(player.Columns)}}
	places := contract.Positions(player.Columns)
	read := func(signal string, rows ...int) *ir.Node {
		columns := make([]int, len(wanted[signal]))
		for i, column := range wanted[signal] {
			columns[i] = places[column] // an unread joint may hold anything
		}
		return b.Pick(b.Pick(b.Read(ir.Follow, player.Rows), 0, rows...), 1, columns...)
	}
	align := &alignment{
		lowering: l, robot: l.newSensors(ir.Follow), commit: stage, field: "robot.anchor", knowsPlace: l.signalPorts[contract.RootPos] != nil,
		start: func(signal string) *ir.Node { return b.Flatten(read(signal, 0)) },
	}
	presentRow := b.Pick(b.Read(ir.Follow, player.Rows), 0, 0)
	passed := l.passedClipEnd(b.Flatten(b.Pick(presentRow, 1, places[contract.TimeColumn])))
	for _, name := range signals {
		rows := read(name, ir.Span(len(player.Steps)-len(l.Steps), len(player.Steps))...)
		n := align.apply(name, l.atRest(name, rows, passed))
		switch l.signals[name].Type {
		case pb.Signal_PER_JOINT:
			n = b.Gather(n, 1, l.placeJoints)
		case pb.Signal_QUATERNION:
			// Either order is a cycle whose length divides four, so three times it is its inverse.
			n = b.Gather(n, 1, b.Gather(l.quaternionPlaces, 0, b.Gather(l.quaternionPlaces, 0, l.quaternionPlaces)))
		}
		stage.Outputs = append(stage.Outputs, ir.Output{Port: l.signalPorts[name], Value: ir.Named(n, name)})
	}
	align.robot.declare(stage)
	player.Tick, l.Player = l.tickSlot, player
	l.Program.Optional, l.Program.Slots = append(l.Program.Optional, stage), append(l.Program.Slots, player.Rows)
}

// knowsAnchor reports whether the anchor's orientation follows from signals that the controller takes.
func (l *lowering) knowsAnchor() bool {
	trial := newLowering(l.Contract, l.style)
	trial.attempt(func() { (&alignment{lowering: trial, robot: trial.observed}).anchor() })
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
