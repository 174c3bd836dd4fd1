package logs

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// judge gives the likeliest order of some numbered series, and its proof if the log has one.
//
// A controller that skips its joint map has inputs in the order of its motors. That looks the same as a right one that
// logs in the policy's order, so the inputs never prove that order, unless the motors have it too.
func (b *binder) judge(candidates []jointOrder, open []*series) (_ jointOrder, proof string) {
	positions, target := b.find(contract.JointPos), b.find(targetKey)
	switch {
	case positions == nil:
		return candidates[0], ""
	case slices.Contains(open, positions):
		return b.judgePositions(candidates, positions, target)
	case !slices.Contains(open, target):
		return candidates[0], ""
	}
	var likeliest int
	for _, errorsOf := range []func(commanded []string) [][]float64{
		func(commanded []string) [][]float64 { return b.responseErrors(target, commanded) },
		func(commanded []string) [][]float64 {
			return trackingErrors(positions, positions.joints, target, commanded)
		},
	} {
		errors := lists.Map(candidates, func(order jointOrder) [][]float64 { return errorsOf(b.resolve(order, target)) })
		best, isClear := least(lists.Map(errors, diagonal), 0.75)
		if isClear && isEachNearest(errors[best]) {
			return candidates[best], "only so do the joints follow their targets"
		}
		likeliest = best
	}
	return candidates[likeliest], ""
}

func (b *binder) judgePositions(candidates []jointOrder, positions, target *series) (_ jointOrder, proof string) {
	inMotors := b.resolve(jointOrder{word: motorsOrder}, positions)
	nearest, isClear := least(lists.Map(candidates, func(order jointOrder) float64 {
		return b.poseError(positions, b.resolve(order, positions))
	}), 0.25)
	switch {
	case inMotors == nil:
		return candidates[nearest], ""
	case b.inputsHold(positions, inMotors):
		proof = "the network's inputs then hold them in the policy's order"
	case isClear && nearest == 0 && len(candidates) > 1 && b.inputsHold(positions, b.resolve(candidates[1], positions)):
		proof = "only so does the robot start near its default pose"
	default:
		return candidates[nearest], ""
	}
	// A script may well log its targets in another order than its readings.
	if target != nil && target.joints == nil {
		errors := trackingErrors(positions, inMotors, target, b.resolve(candidates[0], target))
		for _, other := range candidates[1:] {
			if diagonal(trackingErrors(positions, inMotors, target, b.resolve(other, target))) < diagonal(errors) {
				proof = ""
			}
		}
	}
	return candidates[0], proof
}

// least gives the place of the smallest error, and reports whether it is at most a share of every other.
func least(errors []float64, share float64) (best int, isClear bool) {
	for i, value := range errors {
		if value < errors[best] {
			best = i
		}
	}
	return best, countFunc(errors, func(value float64) bool { return share*value <= errors[best] }) == 1
}

// poseError is how far the first positions are from the default pose.
func (b *binder) poseError(positions *series, joints []string) (sum float64) {
	known := contract.ByName(b.contract.GetRobot().GetJoints())
	for i, name := range joints {
		if joint := known[name]; joint != nil {
			sum += math.Abs(positions.values[0][i] - joint.Q0)
		}
	}
	return sum
}

// pairErrors adds up an error between each joint's target and each joint's reading, over some pairs of rows.
func pairErrors(
	commanded, measured []string, pairs [][2][]float64, errorOf func(sent, read float64) float64,
) [][]float64 {
	var places [][2]int
	for place, joint := range commanded {
		if at := slices.Index(measured, joint); at >= 0 && joint != contract.EmptySlot {
			places = append(places, [2]int{place, at})
		}
	}
	errors := make([][]float64, len(places))
	for i, from := range places {
		errors[i] = make([]float64, len(places))
		for k, to := range places {
			for _, pair := range pairs {
				errors[i][k] += errorOf(pair[0][from[0]], pair[1][to[1]])
			}
		}
	}
	return errors
}

// trackingErrors gives the distance of each joint's target from each joint's position, over the log.
func trackingErrors(positions *series, measured []string, target *series, commanded []string) [][]float64 {
	// A fallen robot's targets grow without bounds, and must not outweigh the rest.
	const farthest = 0.5
	var pairs [][2][]float64
	for row := 0; row < len(positions.values) && positions.clock != nil; row += len(positions.values)/200 + 1 {
		pairs = append(pairs, [2][]float64{target.at(positions.times[row]), positions.values[row]})
	}
	distance := func(sent, read float64) float64 { return min(farthest, math.Abs(sent-read)) }
	return pairErrors(commanded, measured, pairs, distance)
}

// responseErrors counts the steps of each joint's target after which each joint's speed did not bend the same way.
// That holds even while a robot falls.
func (b *binder) responseErrors(target *series, commanded []string) [][]float64 {
	const leastSteps = 20
	speeds := b.find(contract.JointVel)
	if speeds == nil || speeds.joints == nil || speeds.clock == nil || target.clock == nil {
		return nil
	}
	var pairs [][2][]float64
	rows := target.changes()
	for i := 1; i < len(rows) && len(rows) > leastSteps; i += len(rows)/200 + 1 {
		time, span := target.times[rows[i]], 2*speeds.spacing
		bend := along(along(speeds.at(time+span), speeds.at(time-span), 1), speeds.at(time), -2)
		pairs = append(pairs, [2][]float64{minus(target.values[rows[i]], target.values[rows[i]-1]), bend})
	}
	return pairErrors(commanded, speeds.joints, pairs, func(sent, read float64) float64 {
		if sent*read > 0 {
			return 0
		}
		return 1
	})
}

func diagonal(matrix [][]float64) (sum float64) {
	for i, row := range matrix {
		sum += row[i]
	}
	return sum
}

// isEachNearest reports whether the joints follow their own targets clearly better than the others' as a whole,
// and no two follow each other's far better.
func isEachNearest(errors [][]float64) bool {
	var all float64
	for i := range errors {
		for k := range errors {
			all += errors[i][k]
			if 2*(errors[i][k]+errors[k][i]) < errors[i][i]+errors[k][k] {
				return false
			}
		}
	}
	return diagonal(errors)*float64(len(errors)) < 0.75*all
}

// inputsHold reports whether some stretch of an input moves just as the policy's joints do, if the positions have
// some names. Offsets and one scale do not matter, and nor does the layout of the rest.
func (b *binder) inputsHold(positions *series, joints []string) bool {
	if positions.clock == nil || len(b.contract.PolicyJoints) < 2 {
		return false
	}
	for _, input := range b.series {
		if !isTensor(input.key) || input.clock == nil {
			continue
		}
		// Inputs that are held between ticks are older than the readings of their row.
		var moves, inputMoves [][]float64
		rows := input.changes()
		for i := 1; i < len(rows); i += len(rows)/50 + 1 {
			moved := minus(positions.at(input.times[rows[i]]), positions.at(input.times[rows[i/2]]))
			moves = append(moves, pick(moved, joints, b.contract.PolicyJoints))
			inputMoves = append(inputMoves, minus(input.values[rows[i]], input.values[rows[i/2]]))
		}
		if hasStretch(inputMoves, moves) {
			return true
		}
	}
	return false
}

// pick gives the values of some joints, with 0 for one that is not there.
func pick(values []float64, joints, picked []string) []float64 {
	return lists.Map(picked, func(joint string) float64 {
		if at := slices.Index(joints, joint); at >= 0 {
			return values[at]
		}
		return 0
	})
}

// hasStretch reports whether some neighbouring columns of a table are in proportion to another table, each to its own.
func hasStretch(table, wanted [][]float64) bool {
	const leastCosine, leastValues = 0.995, 12
	flat := slices.Concat(wanted...)
	if countFunc(flat, isNonZero) < leastValues {
		return false
	}
	width := len(wanted[0])
	stretch := make([]float64, len(flat))
	for first := 0; first+width <= len(table[0]); first++ {
		for i, row := range table {
			copy(stretch[i*width:], row[first:first+width])
		}
		if cosine(stretch, flat) > leastCosine {
			return true
		}
	}
	return false
}
