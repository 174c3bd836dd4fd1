package lower

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Formulas builds a program whose Observe gives some formulas over a contract's signals, and describes each as a term.
// It leaves out those that the contract's signals and robot cannot supply.
func Formulas(c *pb.Contract, formulas []string) (*Controller, []*Term) {
	l := newLowering(c, ForLoops)
	observe := l.Program.Observe()
	var terms []*Term
	for _, formula := range formulas {
		l.attempt(func() {
			s := l.newScope("formula", observing)
			v, term := s.evaluateTerm(&pb.Term{Formula: formula}, s.field)
			v = s.asNumbers(v)
			term.describe(v)
			terms = append(terms, term)
			port := &ir.Port{DType: v.node.DType, Shape: v.node.Shape}
			observe.Outputs = append(observe.Outputs, ir.Output{Port: port, Value: v.node})
		})
	}
	l.finish()
	return l.Controller, terms
}
