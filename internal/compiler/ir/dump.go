package ir

import (
	"fmt"
	"strings"
)

// String lists what a program computes, without its names. Two programs with the same text do the same.
func (p *Program) String() string {
	var text strings.Builder
	slots := map[*Slot]int{}
	slot := func(s *Slot) string {
		if slots[s] == 0 {
			slots[s] = len(slots) + 1
		}
		return fmt.Sprint("slot", slots[s])
	}
	for _, stage := range p.Stages() {
		fmt.Fprintln(&text, "stage", stage.Name())
		ids := map[*Node]string{}
		for i, n := range Order(stage.Roots()...) {
			ids[n] = fmt.Sprint("%", i)
			fmt.Fprint(&text, ids[n], " ", n.DType, n.Shape, " = ", n.Op)
			switch n.Op {
			case Const:
				fmt.Fprint(&text, " ", n.Data)
			case Input:
				fmt.Fprintf(&text, " %q", n.Port.Name)
			case Read:
				fmt.Fprint(&text, " ", slot(n.Slot))
			case Call:
				fmt.Fprint(&text, " ", n.Func.Name)
			case Gather, Concat, Sum, Greatest:
				fmt.Fprint(&text, " axis ", n.Axis)
			}
			for _, arg := range n.Args {
				fmt.Fprint(&text, " ", ids[arg])
			}
			fmt.Fprintln(&text)
		}
		for _, check := range stage.Checks {
			fmt.Fprintln(&text, "check", ids[check.Holds])
		}
		for _, output := range stage.Outputs {
			fmt.Fprintf(&text, "output %q = %s\n", output.Port.Name, ids[output.Value])
		}
		for _, write := range stage.Writes {
			fmt.Fprintln(&text, "write", slot(write.Slot), "=", ids[write.Value], "initially", write.Slot.Initial)
		}
	}
	return text.String()
}
