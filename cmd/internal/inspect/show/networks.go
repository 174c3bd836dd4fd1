package show

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (s *sheet) networks() {
	if len(s.c.Networks) == 0 {
		return
	}
	s.heading("Networks, in the order that they run")
	s.row("network", "runs", "takes", "gives")
	for _, scheduled := range s.Program.Networks() {
		network := contract.ByName(s.c.Networks)[scheduled.Name]
		s.row(network.Name, s.whenItRuns(network), s.ownNames(scheduled.Inputs), s.ownNames(scheduled.Outputs))
		if network.Description != "" {
			s.row("", network.Description)
		}
	}
}

func (s *sheet) ownNames(ports []*ir.Port) string {
	return list(ports, func(port *ir.Port) string {
		_, tensor := contract.SplitTensorName(s.c, port.Name)
		return tensor
	})
}

func (s *sheet) whenItRuns(network *pb.Network) string {
	var parts []string
	if ticks := contract.RunInterval(s.c, network.Name); ticks > 1 {
		seconds := float64(ticks) * contract.Float(contract.Dt(s.c))
		parts = append(parts, fmt.Sprintf("once in %d ticks (%s s)", ticks, number(seconds)))
	}
	if network.When != "" {
		parts = append(parts, "when "+network.When)
	}
	if group := contract.SwitchOf(s.c, network.Name); group != nil {
		names := lists.Map(group.Cases, (*pb.Case).GetNetwork)
		at := slices.Index(names, network.Name)
		if when := group.Cases[at].When; when != "" {
			parts = append(parts, "when "+when)
		}
		if at > 0 {
			parts = append(parts, "unless "+strings.Join(names[:at], " or ")+" does")
		}
		parts = append(parts, "as a case of the switch "+group.Name)
	}
	if parts == nil {
		return "on every tick"
	}
	return strings.Join(parts, ", ")
}
