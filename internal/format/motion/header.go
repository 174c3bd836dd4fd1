package motion

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

var (
	// component splits a name such as root_qw, torso.quat.x or root_pos_z into its body, its quantity and its axis.
	component = regexp.MustCompile(`(?i)^(?:(.*?)[_. ])??(q|quat|rot|ori|orientation|pos|position|v|w)?[_. ]?([wxyz])$`)
	numbered  = regexp.MustCompile(`(?i)^(?:(.*?)[_. ])??(?:q|quat|rot|ori|orientation)[_. ]?\d$`)
)

// addNamed appends a header's columns under this package's names, so that no quaternion passes for four joints.
func (c *Clip) addNamed(header []string, columns [][]float64, order string) error {
	for at := 0; at < len(header); {
		taken, err := c.addBody(header[at:min(at+4, len(header))], columns[at:], order)
		switch {
		case taken > 0:
		case countsFrames(header[at], at):
			c.Note("the column that counts the frames is left out")
		default:
			err = c.Add(header[at], columns[at])
		}
		if err != nil {
			return err
		}
		at += max(1, taken)
	}
	return c.checkQuaternions()
}

// checkQuaternions refuses one that does not have unit length, or whose columns were taken for joints.
func (c *Clip) checkQuaternions() error {
	joints, bodies := c.Parts()
	for _, body := range bodies {
		orientation := c.Group(body, contract.QuatSuffixes)
		if orientation != nil && notUnit(orientation) >= 0 {
			return c.refuseLength(body, notUnit(orientation))
		}
	}
	if at := slices.IndexFunc(joints, isPartOfQuaternion); at >= 0 {
		return c.Refuse(finding.Invalid, "",
			"%s is part of a quaternion whose four columns are not side by side", joints[at])
	}
	return nil
}

// isPartOfQuaternion is true of qx and of rot_w. A name such as rot_x may well be a joint's.
func isPartOfQuaternion(name string) bool {
	parts := component.FindStringSubmatch(name)
	if parts == nil {
		return false
	}
	quantity, axis := parts[2], parts[3]
	return isRotation(quantity) && (len(quantity) == 1 || strings.EqualFold(axis, "w"))
}

func isRotation(quantity string) bool {
	return slices.Contains([]string{"q", "quat", "rot", "ori", "orientation"}, strings.ToLower(quantity))
}

// addBody takes the first three or four columns if they are one quantity of a body, and says how many.
func (c *Clip) addBody(names []string, columns [][]float64, order string) (int, error) {
	var body, quantity, axes string
	if parts := component.FindStringSubmatch(names[0]); parts != nil {
		body, quantity = parts[1], parts[2]
		axes = lastLetters(names)
	}
	switch {
	case axes == "wxyz" || axes == "xyzw":
		if order != "" && order != axes {
			return 4, c.Refuse(finding.QuatOrder, "",
				"%s to %s are in the order %s, and --quat says %s", names[0], names[3], axes, order)
		}
		return 4, c.AddQuaternion(bodyName(body), axes, columns)
	case strings.HasPrefix(axes, "xyz") && !isRotation(quantity):
		return 3, c.addVector(names, body, quantity, columns)
	case isNumberedQuaternion(names, columns):
		body = numbered.FindStringSubmatch(names[0])[1]
		return 4, c.AddQuaternion(bodyName(body), order, columns)
	}
	return 0, nil
}

// lastLetters joins the last letters of the leading names that differ from the first in nothing else.
func lastLetters(names []string) string {
	stem := names[0][:len(names[0])-1]
	letters := ""
	for _, name := range names {
		last := max(0, len(name)-1)
		if !strings.EqualFold(name[:last], stem) {
			break
		}
		letters += strings.ToLower(name[last:])
	}
	return letters
}

func isNumberedQuaternion(names []string, columns [][]float64) bool {
	for _, name := range names {
		if !numbered.MatchString(name) {
			return false
		}
	}
	return len(names) == 4 && notUnit(columns) < 0
}

// addVector takes three columns as a body's velocity or position.
func (c *Clip) addVector(names []string, body, quantity string, columns [][]float64) error {
	suffixes := contract.PosSuffixes
	switch {
	case strings.EqualFold(quantity, "v"):
		suffixes = contract.LinVelSuffixes
	case strings.EqualFold(quantity, "w"):
		suffixes = contract.AngVelSuffixes
	case velocityName.MatchString(body):
		c.Note("%s to %s are left out: velocities are computed anew, in the world's axes", names[0], names[2])
		return nil
	}
	return c.AddGroup(bodyName(body), suffixes, columns)
}

var velocityName = regexp.MustCompile(`(?i)(^|[_. ])(vel|velocity)$`)

func bodyName(prefix string) string {
	if strings.EqualFold(prefix, Root) {
		return Root
	}
	return cmp.Or(prefix, Root)
}
