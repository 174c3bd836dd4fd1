// Package motion reads, resamples and writes reference clips.
//
// A clip is a table of joint positions and body poses, with a row for each frame. A group is the columns of one
// quantity of a body, such as its position. A target is the contract that a clip is prepared for.
package motion

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

// Limits on a clip, as it is read and as it is written.
const (
	MaxBytes   = 256 << 20
	MaxValues  = 1 << 24
	MaxColumns = 1 << 14
)

// Root is the body whose pose the joints start from.
const Root = "root"

// Clip is a table with a row for each frame. Frame k is at k/Hz seconds.
// Package contract has the names of its columns. Quaternions are wxyz.
type Clip struct {
	// Path is for messages.
	Path   string
	Hz     *big.Rat
	Frames int
	// Rules is empty unless lockstep has prepared the clip.
	Rules contract.ClipRules
	// Notes tells what was assumed or left out.
	Notes []string
	// SpinsInOwnAxes tells that the clip's archive had the root's angular velocity in the root's axes,
	// so that a new one should too.
	SpinsInOwnAxes bool

	names  []string
	values map[string][]float64
	// order is that of the quaternions in the file.
	order string
	// mayStartTilted tells that the user has vouched for the first frame, now or when lockstep wrote the file.
	mayStartTilted bool
}

// Facts are what the user states of a clip. Where the file records one too, they must agree.
type Facts struct {
	Hz *big.Rat
	// Quaternion is "wxyz", "xyzw" or "".
	Quaternion     string
	Joints, Bodies []string
	// FirstRow is FirstRowHeader, FirstRowFrame or "".
	FirstRow string
	// StartsTilted says that a root which starts upside down or on its side is meant to.
	StartsTilted bool
}

// New returns a clip without columns.
func New(path string, frames int) *Clip {
	return &Clip{Path: path, Frames: frames, values: map[string][]float64{}}
}

// Refuse returns a finding about the clip.
func (c *Clip) Refuse(kind finding.Kind, hint, format string, args ...any) error {
	return finding.New(kind, "", format, args...).At(finding.Position{File: c.Path}).WithHint(hint).Err()
}

// Columns lists the columns in order.
func (c *Clip) Columns() []string { return c.names }

// Column gives a column's value in each frame, or nil.
func (c *Clip) Column(name string) []float64 { return c.values[name] }

// Add appends a column that a file holds.
func (c *Clip) Add(name string, values []float64) error {
	bad := slices.IndexFunc(values, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat32) })
	switch {
	case name == "" || strings.ContainsAny(name, "\r\n"):
		return c.Refuse(finding.Invalid, "", "a column, a joint or a body has no name, or one of several lines")
	case c.values[name] != nil || name == contract.TimeColumn:
		return c.Refuse(finding.Invalid, "", "it has %q twice", name)
	case bad >= 0:
		return c.Refuse(finding.Invalid, "", "%s is %g in frame %d", name, values[bad], bad)
	case len(c.names) == MaxColumns:
		return c.Refuse(finding.TooLarge, "", "a clip has at most %d columns", MaxColumns)
	}
	c.set(name, values)
	return nil
}

func (c *Clip) set(name string, values []float64) {
	if c.values[name] == nil {
		c.names = append(c.names, name)
	}
	c.values[name] = values
}

// Group gives the columns of one quantity of a body, or nil unless it has them all.
func (c *Clip) Group(body string, suffixes []string) (columns [][]float64) {
	for _, name := range contract.BodyColumns(body, suffixes) {
		if c.values[name] == nil {
			return nil
		}
		columns = append(columns, c.values[name])
	}
	return columns
}

func (c *Clip) setGroup(body string, suffixes []string, columns [][]float64) {
	for i, name := range contract.BodyColumns(body, suffixes) {
		c.set(name, columns[i])
	}
}

// AddGroup appends the columns of one quantity of a body.
func (c *Clip) AddGroup(body string, suffixes []string, columns [][]float64) error {
	for i, name := range contract.BodyColumns(body, suffixes) {
		if err := c.Add(name, columns[i]); err != nil {
			return err
		}
	}
	return nil
}

// AddQuaternion appends a body's orientation, from four columns in the given order.
func (c *Clip) AddQuaternion(body, order string, columns [][]float64) error {
	if order == "" {
		return c.Refuse(finding.QuatOrder, "give --quat wxyz or --quat xyzw",
			"it does not say in which order the quaternion of %q is", body)
	}
	if frame := notUnit(columns); frame >= 0 {
		return c.refuseLength(body, frame)
	}
	c.order = order
	wxyz := make([][]float64, 4)
	for i, component := range "wxyz" {
		wxyz[i] = columns[strings.IndexRune(order, component)]
	}
	return c.AddGroup(body, contract.QuatSuffixes, wxyz)
}

func (c *Clip) refuseLength(body string, frame int) error {
	return c.Refuse(finding.Invalid, "", "the quaternion of %q does not have unit length in frame %d", body, frame)
}

// rootWidth is that of a free joint: a position and a quaternion.
const rootWidth = 7

// AddPositions appends unnamed columns. They are the joints alone, or the root's position and quaternion and then the
// joints, as in MuJoCo's qpos.
func (c *Clip) AddPositions(columns [][]float64, joints []string, order string) error {
	switch {
	case joints == nil:
		return c.Refuse(finding.JointOrder, "give --joints with their names, in its order",
			"it does not name its joints")
	case len(columns) == len(joints)+rootWidth:
		if err := c.AddGroup(Root, contract.PosSuffixes, columns); err != nil {
			return err
		}
		if err := c.AddQuaternion(Root, order, columns[3:rootWidth]); err != nil {
			return err
		}
		columns = columns[rootWidth:]
	case len(columns) != len(joints):
		return c.Refuse(finding.TermSet, "",
			"a frame has %d values, but %d joints take %[2]d, or %d after the root's position and quaternion",
			len(columns), len(joints), len(joints)+rootWidth)
	}
	for i, joint := range joints {
		if err := c.Add(joint, columns[i]); err != nil {
			return err
		}
	}
	return nil
}

// bodyQuantities gives the endings of the columns of each quantity that a body may have.
var bodyQuantities = [][]string{
	contract.PosSuffixes, contract.QuatSuffixes, contract.LinVelSuffixes, contract.AngVelSuffixes,
}

// Parts sorts the columns by what they describe. Joints are all that is neither a body's nor a joint's velocity.
func (c *Clip) Parts() (joints, bodies []string) {
	ofBody := map[string]bool{}
	listed := map[string]bool{}
	for _, name := range c.names {
		for _, suffixes := range bodyQuantities {
			body, startsGroup := strings.CutSuffix(name, suffixes[0])
			if !startsGroup || c.Group(body, suffixes) == nil {
				continue
			}
			for _, column := range contract.BodyColumns(body, suffixes) {
				ofBody[column] = true
			}
			if !listed[body] {
				listed[body] = true
				bodies = append(bodies, body)
			}
		}
	}
	joints = slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		return ofBody[name] || strings.HasSuffix(name, contract.JointVelSuffix)
	})
	return joints, bodies
}

// Note records what the user should know.
func (c *Clip) Note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}
