package mjcf

import (
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// site is a named place on a body of the robot.
type site struct {
	placed
	body string
}

// sensors adds the gyros and velocimeters that are on the robot.
func (m *model) sensors(file *source.Element) {
	for _, e := range entries(file, "sensor") {
		at, onRobot := m.sites[e.Text("site")]
		if !onRobot || !e.Is("gyro") && !e.Is("velocimeter") {
			continue
		}
		mount := at.frame.Mul(m.sitePose(withDefaults(at.Element, m.classOf(at.Element, at.class).site)))
		m.robot.Sensors = append(m.robot.Sensors, draft.Sensor{
			Name:     e.Text("name"),
			Kind:     e.Tag,
			Body:     at.body,
			Pos:      tidy(mount.Pos[:]),
			QuatWXYZ: tidy(mount.Quat[:]),
			Cutoff:   e.Vector("cutoff", 0)[0],
		})
	}
}

func (m *model) sitePose(e *source.Element) spatial.Pose {
	if e.Text("fromto") == "" {
		return m.placement(e)
	}
	ends := e.Vector("fromto", 0, 0, 0, 0, 0, 1)
	from, to := spatial.Vector(ends[:3]), spatial.Vector(ends[3:])
	along := from.Sub(to)
	return spatial.Pose{Pos: from.Add(to).Scale(0.5), Quat: spatial.FromZAxis(direction(e, along[:]))}
}
