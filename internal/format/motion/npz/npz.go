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

var knownKeys = []string{
	rateKey, orderKey, endKey, spinKey, jointsKey, bodiesKey,
	positionsKey, speedsKey, bodyPosKey, bodyQuatKey, linVelKey, angVelKey,
}

// bodyArrays gives the endings of the columns that each array of bodies holds.
var bodyArrays = map[string][]string{
	bodyPosKey:  contract.PosSuffixes,
	bodyQuatKey: contract.QuatSuffixes,
	linVelKey:   contract.LinVelSuffixes,
	angVelKey:   contract.AngVelSuffixes,
}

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
	positions := a.numbers(positionsKey, 2)
	fps := a.numbers(rateKey, 0)
	recorded := motion.Facts{Quaternion: a.word(orderKey)}
	end := a.word(endKey)
	joints := a.names(jointsKey, given.Joints)
	bodies := a.names(bodiesKey, given.Bodies)
	if a.err != nil {
		return a.err
	}
	keys := slices.Sorted(maps.Keys(a.files))
	if positions == nil {
		return c.Refuse(finding.Invalid, "it has "+finding.Some(keys, 12), "it has no array %s", positionsKey)
	}
	if fps != nil {
		// The rate may have been stored as a float32.
		const rounding = 1e-7
		recorded.Hz = motion.RateBetween(fps[0][0]*(1-rounding), fps[0][0]*(1+rounding))
	}
	c.Frames = len(positions[0])
	order, err := c.TakeFacts(recorded, given, end)
	if err != nil {
		return err
	}
	if err := c.AddPositions(positions, joints, order); err != nil {
		return err
	}
	if err := addBodies(c, a, bodies, order); err != nil {
		return err
	}
	c.SpinsInOwnAxes = spinsInOwnAxes(c, a)
	others := slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(knownKeys, key) })
	if len(others) > 0 {
		c.Note("left out, as lockstep does not know how to interpolate it: %s", finding.Some(others, 12))
	}
	return nil
}

// spinsInOwnAxes finds which axes the stored angular velocity of the root fits.
// MuJoCo's qvel has the root's own, and Holosoma's archives the world's.
func spinsInOwnAxes(c *motion.Clip, a *archive) bool {
	orientation := c.Group(motion.Root, contract.QuatSuffixes)
	stored := a.numbers(speedsKey, 2)
	if orientation == nil || len(stored) < 6 || len(stored[0]) != c.Frames {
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
	inWorld := c.Spin(orientation)
	return misfit(motion.InBodyAxes(orientation, inWorld)) < 0.99*misfit(inWorld)
}

func addBodies(c *motion.Clip, a *archive, bodies []string, order string) error {
	positions := a.numbers(bodyPosKey, 3)
	orientations := a.numbers(bodyQuatKey, 3)
	fits := func(columns [][]float64, width int) bool {
		return columns != nil && len(columns) == width*len(bodies) && len(columns[0]) == c.Frames
	}
	switch {
	case a.err != nil || positions == nil && orientations == nil:
		return a.err
	case bodies == nil:
		return c.Refuse(finding.Anchor, "give --bodies with their names, in its order", "it does not name its bodies")
	case !fits(positions, 3) || !fits(orientations, 4):
		return c.Refuse(finding.TermSet, "", "%s and %s must have the shapes (%d, %d, 3) and (%[3]d, %[4]d, 4)",
			bodyPosKey, bodyQuatKey, c.Frames, len(bodies))
	}
	for i, body := range bodies {
		if body == motion.Root && c.Group(body, contract.PosSuffixes) != nil {
			continue
		}
		err := errors.Join(
			c.AddGroup(body, contract.PosSuffixes, positions[3*i:]),
			c.AddQuaternion(body, order, orientations[4*i:]),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// Encode gives the archive of a clip that has been resampled. The root goes before the joints.
func Encode(c *motion.Clip) ([]byte, error) {
	joints, bodies := c.Parts()
	arrays := map[string]any{
		rateKey:   []float64{contract.Float(c.Hz)},
		orderKey:  "wxyz",
		endKey:    c.Rules.End,
		jointsKey: joints,
	}
	if c.Hz.IsInt() {
		arrays[rateKey] = []int64{c.Hz.Num().Int64()}
	}
	positions, speeds, spinAxes := rootColumns(c)
	if positions != nil {
		arrays[spinKey] = spinAxes
		bodies = slices.DeleteFunc(bodies, func(body string) bool { return body == motion.Root })
	}
	for _, joint := range joints {
		positions = append(positions, c.Column(joint))
		speeds = append(speeds, c.Column(joint+contract.JointVelSuffix))
	}
	if len(joints) == 0 || slices.ContainsFunc(speeds, func(column []float64) bool { return column == nil }) {
		return nil, refuseColumns(c)
	}
	written := len(positions) + len(speeds)
	for key, suffixes := range bodyArrays {
		var columns [][]float64
		for _, body := range bodies {
			columns = append(columns, c.Group(body, suffixes)...)
		}
		if len(columns) != len(bodies)*len(suffixes) {
			return nil, refuseColumns(c)
		}
		if columns != nil {
			arrays[bodiesKey] = bodies
			arrays[key] = byFrame(columns, len(bodies), len(suffixes))
		}
		written += len(columns)
	}
	if written != len(c.Columns()) {
		return nil, refuseColumns(c)
	}
	arrays[positionsKey] = byFrame(positions, len(positions))
	arrays[speedsKey] = byFrame(speeds, len(speeds))
	return writeArchive(arrays)
}

// rootColumns gives the root as a free joint, and the axes of its angular velocity. Without a whole pose it gives nil.
func rootColumns(c *motion.Clip) (pose, velocity [][]float64, spinAxes string) {
	position := c.Group(motion.Root, contract.PosSuffixes)
	orientation := c.Group(motion.Root, contract.QuatSuffixes)
	if position == nil || orientation == nil {
		return nil, nil, ""
	}
	linear := c.Group(motion.Root, contract.LinVelSuffixes)
	angular := c.Group(motion.Root, contract.AngVelSuffixes)
	spinAxes = contract.World
	if c.SpinsInOwnAxes {
		spinAxes = motion.Root
		angular = motion.InBodyAxes(orientation, angular)
	}
	return slices.Concat(position, orientation), slices.Concat(linear, angular), spinAxes
}

func refuseColumns(c *motion.Clip) error {
	const holds = "an archive holds joints, and bodies that have both a position and a quaternion"
	return c.Refuse(finding.Invalid, "write a .csv file", "%s, and this clip has other columns", holds)
}
