package lerobot

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// The units that LeRobot's robots record positions in. A range runs from a joint's lower limit to its upper one.
const (
	radians     = "radians"
	degrees     = "degrees"
	signedRange = "-100..100"
	plainRange  = "0..100"
)

var unitNames = []string{radians, degrees, signedRange, plainRange}

// Units holds the dataset's unit for each joint by its name, and under "" for the other joints.
type Units map[string]string

// ParseUnits reads entries such as "degrees" and "gripper=0..100".
func ParseUnits(entries []string) (Units, error) {
	units := Units{}
	for _, entry := range entries {
		joint, unit, isNamed := strings.Cut(entry, "=")
		if !isNamed {
			joint, unit = "", entry
		}
		if !slices.Contains(unitNames, unit) {
			return nil, fmt.Errorf("--units: %q is no unit: %s", unit, finding.Suggest(unit, unitNames))
		}
		if units[joint] != "" {
			return nil, fmt.Errorf("--units: %q gives a second unit to the same joints", entry)
		}
		units[joint] = unit
	}
	return units, nil
}

// conversion takes a joint's position to the dataset's value: position * scale + offset.
type conversion struct{ scale, offset float64 }

var unconverted = conversion{scale: 1}

// conversions returns one for each of the policy's joints. isNamed tells that their names and order are settled.
func (u Units) conversions(c *draft.Contract, isNamed bool) ([]conversion, error) {
	all := slices.Repeat([]conversion{unconverted}, len(c.Joints))
	if len(u) == 0 || len(u) == 1 && u[""] == radians {
		return all, nil
	}
	if !isNamed {
		return nil, errors.New("--units needs --joints, with the names in the order of the dataset's meta/info.json")
	}
	for _, joint := range slices.Sorted(maps.Keys(u)) {
		if joint != "" && !slices.Contains(c.Joints, joint) {
			return nil, fmt.Errorf("--units: there is no joint %q: %s", joint, finding.Suggest(joint, c.Joints))
		}
	}
	joints := c.Robot.JointsByName()
	for i, name := range c.Joints {
		var err error
		if all[i], err = u.conversion(joints[name]); err != nil {
			return nil, fmt.Errorf("--units: %w", err)
		}
	}
	return all, nil
}

func (u Units) conversion(joint draft.Joint) (conversion, error) {
	unit, isOwn := u[joint.Name]
	if !isOwn {
		unit = u[""]
	}
	limits, isLimited := joint.Limits.([2]float64)
	span := limits[1] - limits[0]
	switch {
	case unit == "":
		return unconverted, fmt.Errorf("%q has no unit", joint.Name)
	case unit == radians:
		return unconverted, nil
	case !isOwn && strings.Contains(strings.ToLower(joint.Name), "gripper"):
		return unconverted, fmt.Errorf("LeRobot usually records a gripper from 0 to 100, whatever the arm's unit: "+
			"give %q its own, as %[1]s=0..100", joint.Name)
	case unit == degrees && joint.Slides:
		return unconverted, fmt.Errorf("%q slides, so it is not in degrees", joint.Name)
	case unit == degrees:
		return conversion{scale: 180 / math.Pi}, nil
	case !isLimited || span >= source.Far:
		return unconverted, fmt.Errorf("%s spans the limits of %q, which --robot must give", unit, joint.Name)
	case unit == signedRange:
		return conversion{200 / span, -100 - 200/span*limits[0]}, nil
	}
	return conversion{100 / span, -100 / span * limits[0]}, nil
}

// converted returns the statistics that give a network the same values from positions as these do from the dataset's.
// A divisor is the deviation plus an epsilon, which is before in the dataset's units, and after in the contract's.
func (s *statistics) converted(conversions []conversion, before, after float64) *statistics {
	result := &statistics{feature: s.feature, mode: s.mode}
	for which, values := range s.values {
		for i, value := range values {
			c := conversions[i]
			converted := (value - c.offset) / c.scale
			if s.mode == momentsMode && which == 1 {
				converted = max(0, value/c.scale+(before/c.scale-after))
			}
			result.values[which] = append(result.values[which], converted)
		}
	}
	return result
}

// checkCenters refuses statistics that lie far outside their joints' limits, as they do when the stated unit is wrong.
func checkCenters(s *statistics, c *draft.Contract, feature *source.Node) {
	const slack = 1
	joints := c.Robot.JointsByName()
	what := "middle"
	if s.mode == momentsMode {
		what = "mean"
	}
	for i, name := range c.Joints {
		center, _ := s.centerAndSpread(i, 0)
		limits, isLimited := joints[name].Limits.([2]float64)
		if isLimited && (center < limits[0]-slack || center > limits[1]+slack) {
			feature.Fail("with these --units, the %s of %q is %.4g, far outside its limits of %g to %g",
				what, name, center, limits[0], limits[1])
		}
	}
}
