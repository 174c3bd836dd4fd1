package motion

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
)

// inOtherOrder gives the rotation that the same four numbers are in the other order, and that order.
func inOtherOrder(q spatial.Quaternion, order string) (spatial.Quaternion, string) {
	if order == "xyzw" {
		return spatial.Quaternion(q.XYZW()), "wxyz"
	}
	return spatial.FromXYZW(q[:]), "xyzw"
}

// base names the body whose orientation stands for the robot's, or is "". target may be nil.
func (c *Clip) base(target *Target) string {
	candidates := []string{Root}
	if target == nil {
		// An archive lists its bodies from the root outwards, after MuJoCo's world if it has that.
		_, bodies := c.Parts()
		candidates = append(candidates, bodies...)
	} else if robot := target.contract.Robot; !robot.FixedBase {
		candidates = append(candidates, robot.Root, robot.Anchor)
	}
	at := slices.IndexFunc(candidates, func(body string) bool {
		return body != contract.World && c.Group(body, contract.QuatSuffixes) != nil
	})
	if at < 0 {
		return ""
	}
	return candidates[at]
}

// checkStart asks about a first frame that looks like a misstated quaternion order. That rolls an upright
// robot by an angle which depends on its heading, so it may also land on its side.
func (c *Clip) checkStart(target *Target) error {
	// A robot that starts lying down is tilted by little more than 90 degrees.
	const upsideDown, toppled = 110, 45
	body := c.base(target)
	if body == "" || c.mayStartTilted {
		return nil
	}
	order := cmp.Or(c.order, "wxyz")
	start := quaternionAt(c.Group(body, contract.QuatSuffixes), 0)
	other, otherOrder := inOtherOrder(start, order)
	tilt := spatial.Degrees(start.Tilt())
	otherTilt := spatial.Degrees(other.Tilt())
	posture := "on its side"
	if tilt > upsideDown {
		posture = "upside down"
	} else if tilt <= toppled || otherTilt >= toppled {
		return nil
	}
	hint := fmt.Sprintf("if it is %s, correct --quat or what the file records. "+
		"If the motion does start so, give --starts-tilted to lockstep motion resample", otherOrder)
	return c.Refuse(finding.QuatOrder, hint,
		"read as %s, its %s starts %s, tilted by %.0f°, and as %s by %.0f°: is the order right?",
		order, body, posture, tilt, otherOrder, otherTilt)
}
