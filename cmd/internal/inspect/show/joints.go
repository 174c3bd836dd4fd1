package show

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (s *sheet) joints() {
	if len(s.c.Robot.Joints) == 0 {
		return
	}
	motors := contract.Positions(contract.MotorOrder(s.c))
	slots := contract.MotorSlots(s.c)
	driven := contract.ByName(s.c.Action.Joints)
	s.heading("Joints, in the policy's order")
	s.row("#", "joint", "mode", "q0", "kp", "kd", "effort", "scale", "limits", "motor", "sign", "zero")
	for i, joint := range s.c.Robot.Joints {
		index := "-"
		if i < len(s.c.PolicyJoints) {
			index = strconv.Itoa(i)
		}
		scale := "-"
		if driven[joint.Name] != nil {
			scale = optional(driven[joint.Name].Scale)
		}
		limits := "unknown"
		if joint.Limits != nil {
			limits = contract.RangeText(joint.Limits)
		}
		place, sign, zero := "-", "-", "-"
		if at, ok := motors[joint.Name]; ok {
			place = fmt.Sprint(slots[at])
			sign = number(s.c.Deployment.Motors[at].Sign)
			zero = number(s.c.Deployment.Motors[at].Zero)
		}
		s.row(index, joint.Name, contract.Word(joint.Mode), optional(contract.DefaultPosition(joint)),
			optional(joint.Kp), optional(joint.Kd), optional(joint.Effort), scale, limits, place, sign, zero)
	}
}

// group is some joints that have the same cells in a table.
type group struct {
	joints []string
	cells  []string
}

// groups gathers joints by their cells, and leaves out those that have none.
func groups[T contract.Named](joints []T, cellsOf func(T) []string) []*group {
	var all []*group
	byCells := map[string]*group{}
	for _, joint := range joints {
		cells := cellsOf(joint)
		if cells == nil {
			continue
		}
		key := strings.Join(cells, "\t")
		if byCells[key] == nil {
			byCells[key] = &group{cells: cells}
			all = append(all, byCells[key])
		}
		byCells[key].joints = append(byCells[key].joints, joint.GetName())
	}
	return all
}

// label names a group briefly: by the words that only its joints have in their names, such as "hip, knee".
func (s *sheet) label(g *group) string {
	if len(g.joints) == len(s.c.Robot.Joints) {
		return "all joints"
	}
	inside := contract.Positions(g.joints)
	elsewhere := map[string]bool{}
	for _, joint := range s.c.Robot.Joints {
		if _, ok := inside[joint.Name]; !ok {
			for _, word := range words.Split(joint.Name) {
				elsewhere[word] = true
			}
		}
	}
	var labels []string
	for _, joint := range g.joints {
		label := joint
		own := slices.DeleteFunc(words.Split(joint), func(word string) bool { return elsewhere[word] })
		if len(own) > 0 && len(g.joints) > 1 {
			label = own[0]
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	const longest = 4
	if len(labels) > longest {
		return fmt.Sprintf("%s and %d more", strings.Join(labels[:longest-1], ", "), len(labels)-longest+1)
	}
	return strings.Join(labels, ", ")
}

var offsetWords = map[pb.Action_Offset]string{
	pb.Action_OFFSET_UNSTATED: "offset + ",
	pb.Action_NONE:            "",
	pb.Action_Q0:              "q0 + ",
	pb.Action_MEASURED:        "joint_pos + ",
	pb.Action_LAST_TARGET:     "last target + ",
}
