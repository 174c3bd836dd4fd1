package logs

import (
	"fmt"
	"strings"
)

// layout places the float32 fields of a message of a fixed size, which can so be read without its definition.
// The size and the offsets are in bytes on the wire, after CDR's header.
type layout struct {
	Size    int      `json:"size"`
	Names   []string `json:"names"`
	Offsets []int    `json:"offsets"`
}

const (
	hgState   = "unitree_hg/msg/LowState"
	hgCommand = "unitree_hg/msg/LowCmd"
	goState   = "unitree_go/msg/LowState"
	goCommand = "unitree_go/msg/LowCmd"
)

func unitreeLayouts() map[string]*layout {
	const hgSlots, goSlots = 35, 20
	const state, command = "q dq - tau_est", "q dq tau kp kd"
	return map[string]*layout{
		hgState:   (&layout{Size: 2088}).sensors(16, 2028).motors("motor_state", state, hgSlots, 72, 56),
		goState:   (&layout{Size: 1176}).sensors(24, 1100).motors("motor_state", state, goSlots, 80, 48),
		hgCommand: (&layout{Size: 1000}).motors("motor_cmd", command, hgSlots, 4, 28),
		goCommand: (&layout{Size: 808}).motors("motor_cmd", command, goSlots, 24, 36),
	}
}

// add takes fields that follow one another, and skips each "-".
func (l *layout) add(prefix, fields string, offset int) {
	for i, field := range strings.Fields(fields) {
		if field != "-" {
			l.Names = append(l.Names, prefix+"."+field)
			l.Offsets = append(l.Offsets, offset+4*i)
		}
	}
}

func (l *layout) sensors(imuAt, remoteAt int) *layout {
	l.add("imu_state", "quaternion.0 quaternion.1 quaternion.2 quaternion.3 gyroscope.0 gyroscope.1 gyroscope.2", imuAt)
	l.add("remote", "- left_x right_x right_y - left_y", remoteAt)
	return l
}

func (l *layout) motors(name, fields string, slots, first, stride int) *layout {
	for slot := range slots {
		l.add(fmt.Sprintf("%s.%d", name, slot), fields, first+slot*stride)
	}
	return l
}

func isUnitree(s *stream) bool { return strings.HasPrefix(s.messageType, "unitree_") }

func (s *series) isOfUnitree() bool { return s.clock != nil && isUnitree(s.stream) }
