package contract

import (
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// EachPart visits every part of a formula, and of each value that it uses, once.
func EachPart(text string, values []*pb.NamedFormula, visit func(part *formula.Expr)) {
	unseen := ByName(values)
	for texts := []string{text}; len(texts) > 0; texts = texts[1:] {
		if expr, err := formula.Parse(texts[0]); err == nil {
			expr.Rewrite(func(part *formula.Expr) *formula.Expr {
				if visit(part); part.Kind == formula.Name && unseen[part.Text] != nil {
					texts, unseen[part.Text] = append(texts, unseen[part.Text].Formula), nil
				}
				return nil
			})
		}
	}
}
