package cuewrite

import (
	"maps"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// standardTerm is a definition of the library that is a formula with parameters.
type standardTerm struct {
	// definition is how a file refers to it, such as term.#JointVel.
	definition string
	*cuetree.Node
	formula *formula.Expr
}

var (
	standardTerms   = standardsOf("term")
	standardRewards = standardsOf("reward")
)

func standardsOf(packageName string) func() []standardTerm {
	return sync.OnceValue(func() (all []standardTerm) {
		for _, source := range definitions(cuetree.LibraryPrefix + packageName) {
			expr, _ := formula.Parse(source.Get("formula").Text) // the library's own tests use each
			all = append(all, standardTerm{packageName + "." + source.Key, source, expr})
		}
		return all
	})
}

// definitions panics on a package that does not evaluate, as the library is part of the program.
func definitions(importPath string) []*cuetree.Node {
	root, err := cuetree.Definitions(importPath)
	if err != nil {
		panic(err)
	}
	return root.Children
}

// useStandardTerms has each term and reward that is one of the library's written as that.
func (w *Writer) useStandardTerms(c *pb.Contract) {
	for _, input := range slices.Concat(c.Inputs, c.Training.Critic) {
		for _, term := range input.Terms {
			w.recognize(term, standardTerms())
		}
	}
	for _, score := range slices.Concat(c.Training.Rewards, c.Training.Terminations) {
		w.recognize(score.Term, standardRewards())
	}
}

func (w *Writer) recognize(term *pb.Term, standards []standardTerm) {
	expr, err := formula.Parse(term.Formula)
	if err != nil {
		return
	}
	for _, standard := range standards {
		arguments := map[string]*formula.Expr{}
		stage := standard.Get("stage")
		isOtherStage := stage != nil && stage.Text != contract.Word(term.Feedback.GetStage())
		if isOtherStage || !standard.bind(standard.formula, expr, arguments) {
			continue
		}
		w.addTo(term).standard = standard.definition
		w.Put(term, "formula", nil)
		w.Put(term, "name", unless(term.Name, "", standard.Get("name").String()))
		w.Put(term, "params", standard.params(arguments))
		return
	}
}

// bind finds the arguments with which a part of the standard formula is a part of another.
func (s standardTerm) bind(pattern, expr *formula.Expr, arguments map[string]*formula.Expr) bool {
	if pattern.Kind == formula.Name && s.Get("params").Get(pattern.Text) != nil {
		earlier := arguments[pattern.Text]
		arguments[pattern.Text] = expr
		return earlier == nil || earlier.String() == expr.String()
	}
	if len(pattern.Args) == 0 {
		return pattern.String() == expr.String()
	}
	bindPart := func(a, b *formula.Expr) bool { return s.bind(a, b, arguments) }
	return pattern.Kind == expr.Kind && pattern.Text == expr.Text && slices.EqualFunc(pattern.Args, expr.Args, bindPart)
}

// params leaves out an argument that is its parameter's default.
func (s standardTerm) params(arguments map[string]*formula.Expr) (fields Struct) {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		usual, argument := s.Get("params").Get(name).Number, arguments[name]
		if usual == nil || formula.Literal(usual).String() != argument.String() {
			fields = fields.With(name, argumentValue(argument))
		}
	}
	return fields
}

// argumentValue writes a vector of numbers as a list.
func argumentValue(argument *formula.Expr) any {
	if argument.Kind != formula.Call || argument.Text != "vec" {
		return formulaValue(argument.String())
	}
	var numbers packed
	for _, element := range argument.Args {
		number, isNumber := formulaValue(element.String()).(code)
		if !isNumber {
			return argument.String()
		}
		numbers = append(numbers, number)
	}
	return numbers
}
