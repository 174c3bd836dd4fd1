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
		if taken == 0 && countsFrames(header[at], at) {
			c.Note("the column that counts the frames is left out")
		} else if taken == 0 {
			err = c.Add(header[at], columns[at])
		}
		if at += max(1, taken); err != nil {
			return err
		}
	}
	joints, bodies := c.Parts()
	for _, body := range bodies {
		if turn := c.Group(body, contract.QuatSuffixes); turn != nil && notUnit(turn) >= 0 {
			return c.refuseLength(body, notUnit(turn))
		}
	}
	for _, name := range joints {
		if parts := component.FindStringSubmatch(name); parts != nil && isRotation(parts[2]) && (len(parts[2]) == 1 || strings.EqualFold(parts[3], "w")) {
			return c.Refuse(finding.Invalid, "", "%s is part of a quaternion whose four columns are not side by side", name)
		}
	}
	return nil
}

func isRotation(quantity string) bool {
	return slices.Contains([]string{"q", "quat", "rot", "ori", "orientation"}, strings.ToLower(quantity))
}

// addBody takes the first three or four columns if they are one quantity of a body, and says how many.
func (c *Clip) addBody(names []string, columns [][]float64, order string) (int, error) {
	axes, first := "", component.FindStringSubmatch(names[0])
	for i := 0; first != nil && i < len(names) && strings.EqualFold(names[i][:max(1, len(names[i]))-1], names[0][:len(names[0])-1]); i++ {
		axes += strings.ToLower(names[i][max(1, len(names[i]))-1:])
	}
	counted := numbered.FindStringSubmatch(names[0])
	switch {
	case axes == "wxyz" || axes == "xyzw":
		if order != "" && order != axes {
			return 4, c.Refuse(finding.QuatOrder, "", "%s to %s are in the order %s, and --quat says %s", names[0], names[3], axes, order)
		}
		return 4, c.AddQuaternion(bodyName(first[1]), axes, columns)
	case strings.HasPrefix(axes, "xyz") && !isRotation(first[2]):
		suffixes := map[string][]string{"v": contract.LinVelSuffixes, "w": contract.AngVelSuffixes}[strings.ToLower(first[2])]
		if suffixes == nil && velocityName.MatchString(first[1]) {
			c.Note("%s to %s are left out: velocities are computed anew, in the world's axes", names[0], names[2])
			return 3, nil
		} else if suffixes == nil {
			suffixes = contract.PosSuffixes
		}
		return 3, c.AddGroup(bodyName(first[1]), suffixes, columns)
	case counted != nil && len(names) == 4 && notUnit(columns) < 0 && !slices.ContainsFunc(names, func(name string) bool { return !numbered.MatchString(name) }):
		return 4, c.AddQuaternion(bodyName(counted[1]), order, columns)
	}
	return 0, nil
}

var velocityName = regexp.MustCompile(`(?i)(^|[_. ])(vel|velocity)$`)

func bodyName(prefix string) string {
	if strings.EqualFold(prefix, Root) {
		return Root
	}
	return cmp.Or(prefix, Root)
}
