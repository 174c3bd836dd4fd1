// Package npz reads and writes clips as the NumPy archives of Holosoma, BeyondMimic and mjlab.
package npz

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/motion"
)

// The keys of an archive.
const (
	rateKey, orderKey, endKey = "fps", "quaternion_order", "end"
	spinKey                   = "root_ang_vel_axes"
	jointsKey, bodiesKey      = "joint_names", "body_names"
	positionsKey, speedsKey   = "joint_pos", "joint_vel"
	bodyPosKey, bodyQuatKey   = "body_pos_w", "body_quat_w"
	linVelKey, angVelKey      = "body_lin_vel_w", "body_ang_vel_w"
)

// Parse reads a clip. Its velocities are left out, as resampling computes them. path is for messages.
func Parse(data []byte, path string, given motion.Facts) (*motion.Clip, error) {
	c := motion.New(path, 0)
	err := parse(c, data, given)
	if _, worded := errors.AsType[finding.List](err); err != nil && !worded {
		err = c.Refuse(finding.Invalid, "", "%v", err)
	}
	return c, err
}

func parse(c *motion.Clip, data []byte, given motion.Facts) error {
	if given.FirstRow != "" {
		return errors.New("--first-row is for a CSV file, and here it would have no effect")
	}
	a, err := openArchive(data)
	if err != nil {
		return err
	}
	positions, fps := a.numbers(positionsKey, 2), a.numbers(rateKey, 0)
	recorded, end := motion.Facts{Quaternion: a.word(orderKey)}, a.word(endKey)
	joints, bodies := a.names(jointsKey, given.Joints), a.names(bodiesKey, given.Bodies)
	if a.err != nil {
		return a.err
	} else if positions == nil {
		return c.Refuse(finding.Invalid, "it has "+finding.Some(slices.Sorted(maps.Keys(a.files)), 12), "it has no array %s", positionsKey)
	} else if fps != nil {
		recorded.Hz = motion.RateBetween(fps[0][0]*(1-1e-7), fps[0][0]*(1+1e-7))
	}
	c.Frames = len(positions[0])
	order, err := c.Settle(recorded, given, end)
	if err == nil {
		err = c.AddPositions(positions, joints, order)
	}
	if err == nil {
		err = addBodies(c, a, bodies, order)
	}
	if err == nil {
		c.SpinsInOwnAxes = spinsInOwnAxes(c, a)
	}
	known := []string{spinKey, rateKey, orderKey, endKey, jointsKey, bodiesKey, positionsKey, speedsKey, bodyPosKey, bodyQuatKey, linVelKey, angVelKey}
	if others := slices.DeleteFunc(slices.Sorted(maps.Keys(a.files)), func(key string) bool { return slices.Contains(known, key) }); len(others) > 0 {
		c.Note("left out, as lockstep does not know how to interpolate it: %s", finding.Some(others, 12))
	}
	return err
}

// spinsInOwnAxes finds which axes the stored angular velocity of the root fits. MuJoCo's qvel has the root's own, and Holosoma's archives the world's.
func spinsInOwnAxes(c *motion.Clip, a *archive) bool {
	turn, stored := c.Group(motion.Root, contract.QuatSuffixes), a.numbers(speedsKey, 2)
	if turn == nil || len(stored) < 6 || len(stored[0]) != c.Frames {
		return false
	}
	misfit := func(spin [][]float64) (sum float64) {
		for axis, column := range spin {
			for frame, value := range column {
				sum += math.Abs(value - stored[3+axis][frame])
			}
		}
		return sum
	}
	inWorld := c.Spin(turn)
	return misfit(motion.InBodyAxes(turn, inWorld)) < 0.99*misfit(inWorld)
}

func addBodies(c *motion.Clip, a *archive, bodies []string, order string) error {
	places, turns := a.numbers(bodyPosKey, 3), a.numbers(bodyQuatKey, 3)
	switch {
	case a.err != nil || places == nil && turns == nil:
		return a.err
	case bodies == nil:
		return c.Refuse(finding.Anchor, "give --bodies with their names, in its order", "it does not name its bodies")
	case len(places) != 3*len(bodies) || len(turns) != 4*len(bodies) || len(places[0]) != c.Frames || len(turns[0]) != c.Frames:
		return c.Refuse(finding.TermSet, "", "%s and %s must have the shapes (%d, %d, 3) and (%[3]d, %[4]d, 4)", bodyPosKey, bodyQuatKey, c.Frames, len(bodies))
	}
	for i, body := range bodies {
		if body == motion.Root && c.Group(body, contract.PosSuffixes) != nil {
			continue
		}
		if err := errors.Join(c.AddGroup(body, contract.PosSuffixes, places[3*i:]), c.AddQuaternion(body, order, turns[4*i:])); err != nil {
			return err
		}
	}
	return nil
}

// Encode gives the archive of a clip that has been resampled. The root goes before the joints.
func Encode(c *motion.Clip) ([]byte, error) {
	joints, bodies := c.Parts()
	var positions, speeds [][]float64
	arrays := map[string]any{rateKey: []float64{contract.Float(c.Hz)}, orderKey: "wxyz", endKey: motion.Hold, jointsKey: joints}
	if c.Hz.IsInt() {
		arrays[rateKey] = []int64{c.Hz.Num().Int64()}
	}
	if turn := c.Group(motion.Root, contract.QuatSuffixes); turn != nil && c.Group(motion.Root, contract.PosSuffixes) != nil {
		bodies = slices.DeleteFunc(bodies, func(body string) bool { return body == motion.Root })
		positions = append(c.Group(motion.Root, contract.PosSuffixes), turn...)
		spin := c.Group(motion.Root, contract.AngVelSuffixes)
		if arrays[spinKey] = contract.World; c.SpinsInOwnAxes {
			arrays[spinKey], spin = motion.Root, motion.InBodyAxes(turn, spin)
		}
		speeds = append(c.Group(motion.Root, contract.LinVelSuffixes), spin...)
	}
	for _, joint := range joints {
		positions, speeds = append(positions, c.Column(joint)), append(speeds, c.Column(joint+contract.JointVelSuffix))
	}
	written := len(positions) + len(speeds)
	whole := len(joints) > 0 && !slices.ContainsFunc(speeds, func(column []float64) bool { return column == nil })
	for key, suffixes := range map[string][]string{bodyPosKey: contract.PosSuffixes, bodyQuatKey: contract.QuatSuffixes, linVelKey: contract.LinVelSuffixes, angVelKey: contract.AngVelSuffixes} {
		var columns [][]float64
		for _, body := range bodies {
			columns = append(columns, c.Group(body, suffixes)...)
		}
		if whole, written = whole && len(columns) == len(bodies)*len(suffixes), written+len(columns); whole && columns != nil {
			arrays[bodiesKey], arrays[key] = bodies, byFrame(columns, len(bodies), len(suffixes))
		}
	}
	if !whole || written != len(c.Columns()) {
		return nil, c.Refuse(finding.Invalid, "write a .csv file", "an archive holds joints, and bodies that have both a position and a quaternion, and this clip has other columns")
	}
	arrays[positionsKey], arrays[speedsKey] = byFrame(positions, len(positions)), byFrame(speeds, len(speeds))
	return writeArchive(arrays)
}
