package contract

import (
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// EachPart visits every part of a formula, and of each value that it uses, once.
func EachPart(text string, values []*pb.NamedFormula, visit func(part *formula.Expr)) {
	unseen := ByName(values)
	for queue := []string{text}; len(queue) > 0; queue = queue[1:] {
		expr, err := formula.Parse(queue[0])
		if err != nil {
			continue
		}
		expr.Rewrite(func(part *formula.Expr) *formula.Expr {
			visit(part)
			if part.Kind == formula.Name && unseen[part.Text] != nil {
				queue = append(queue, unseen[part.Text].Formula)
				delete(unseen, part.Text)
			}
			return nil
		})
	}
}
