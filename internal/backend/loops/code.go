// Package loops turns IR into loops over flat arrays, for back ends in languages without
// tensors. It fuses element-wise work, reads slices in place, and updates state in place.
// A back end then only spells these statements in its own syntax.
//
// A run is a stretch of elements that lie side by side in an array. A view finds a tensor's elements in
// an array, by an offset and a stride for each axis, so that a slice or a broadcast needs no copy.
package loops

import (
	"reflect"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// Role says where an array lives.
type Role int

// The roles.
const (
	Local  Role = iota
	Input       // a port that the stage reads, or a function's parameter
	Output      // a port that the stage sets, or a function's result
	Slot        // kept by the controller
	Table       // constant
)

// Array is a named run of elements.
type Array struct {
	// Name is a hint: users' text, and not unique.
	Name  string
	Role  Role
	DType ir.DType
	Size  int
	// Scalar is true for a plain variable, which takes no index.
	Scalar bool
	// Row is the length of a row of a port that the caller holds as an array of rows, or 0.
	Row int

	Port *ir.Port  // Input, Output
	Data []float64 // Table; a Slot's value after a reset
}

// Index is Offset plus each of the terms.
type Index struct {
	Terms  []Term
	Offset int
}

// Term is Factor times a loop variable or, if Load is set, times an integer read from an array.
type Term struct {
	Factor int
	Var    string
	Load   Expr
}

// Expr is a Literal, an Element or an Apply.
type Expr interface{ isExpr() }

// Literal is a number or a truth value.
type Literal struct {
	DType ir.DType
	Value float64
}

// Element is one place in an array, or the start of a run.
type Element struct {
	Array *Array
	Index Index
}

// Apply is an element-wise primitive on single elements.
type Apply struct {
	Op    ir.Op
	DType ir.DType
	Args  []Expr
}

func (Literal) isExpr() {}
func (Element) isExpr() {}
func (Apply) isExpr()   {}

// TypeOf returns an expression's element type.
func TypeOf(e Expr) ir.DType {
	switch e := e.(type) {
	case Literal:
		return e.DType
	case Element:
		return e.Array.DType
	default:
		return e.(Apply).DType
	}
}

// Stmt is one of the statement types below.
type Stmt interface{ isStmt() }

type (
	// Comment is users' text, on one line or several.
	Comment string
	// Declare introduces a local array. What follows sets all of it.
	Declare struct{ Array *Array }
	// Assign sets one element.
	Assign struct {
		To   Element
		From Expr
	}
	// Copy moves Count elements. The runs stay within a row, and overlap only if To comes first.
	Copy struct {
		To, From Element
		Count    int
	}
	// Clear zeroes Count elements.
	Clear struct {
		To    Element
		Count int
	}
	// For runs Body with Var from 0 up to Count.
	For struct {
		Var   string
		Count int
		Body  []Stmt
	}
	// If runs one of two lists.
	If struct {
		Condition  Expr
		Then, Else []Stmt
	}
	// Call runs a helper. An operand or a result of one element is passed as a value,
	// and any other as the start of its run.
	Call struct {
		Func *ir.Func
		To   Element
		Args []Element
	}
	// Require ends the stage with the check's error unless Holds is true.
	// Value and Joint are nil where the check's are.
	Require struct {
		Holds, Value, Joint Expr
		Check               ir.Check
	}
	// RequireFinite ends the stage with the check's error unless Count elements are all finite.
	RequireFinite struct {
		From  Element
		Count int
		Check ir.Check
	}
)

func (Comment) isStmt()       {}
func (Declare) isStmt()       {}
func (Assign) isStmt()        {}
func (Copy) isStmt()          {}
func (Clear) isStmt()         {}
func (For) isStmt()           {}
func (If) isStmt()            {}
func (Call) isStmt()          {}
func (Require) isStmt()       {}
func (RequireFinite) isStmt() {}

// Function is the code of a stage or a helper.
type Function struct {
	Inputs, Outputs []*Array
	// Params has the components of each parameter of a helper, which has no Inputs.
	Params [][]*Array
	Body   []Stmt
}

// Program is the code of a whole controller.
type Program struct {
	Slots, Tables []*Array
	// Scratch lists the local arrays that are too large for a stack.
	Scratch []*Array
	// SlotArrays gives the one of Slots that holds each slot of the IR.
	SlotArrays map[*ir.Slot]*Array
	// Signals has an input for each of the program's signals.
	Signals []*Array
	// ToNetworks and FromNetworks are the ports of all stages of the schedule that lead to and from the networks.
	ToNetworks, FromNetworks []*Array
	Stages                   map[ir.StageID]*Function
	Helpers                  map[*ir.Func]*Function
}

// AllZero reports whether a table, or a slot after a reset, holds nothing but zeros.
func (a *Array) AllZero() bool {
	return !slices.ContainsFunc(a.Data, func(v float64) bool { return v != 0 })
}

// Increment gives what an assignment adds to its element, if that is all that it does.
func (a Assign) Increment() (Expr, bool) {
	sum, ok := a.From.(Apply)
	if !ok || sum.Op != ir.Add {
		return nil, false
	}
	first, ok := sum.Args[0].(Element)
	return sum.Args[1], ok && first.Array == a.To.Array && reflect.DeepEqual(first.Index, a.To.Index)
}

// Whole reports whether a run of count elements from here is all of its array.
func (e Element) Whole(count int) bool {
	return count == e.Array.Size && len(e.Index.Terms) == 0 && e.Array.Row == 0
}

// SplitRow gives the row and the column of an element of an array that has rows.
func (e Element) SplitRow() (row, column Index) {
	width := e.Array.Row
	row.Offset = e.Index.Offset / width
	column.Offset = e.Index.Offset % width
	for _, term := range e.Index.Terms {
		// Every axis of a view follows one of the array's own, so a step is whole rows or stays in one.
		if term.Factor%width == 0 {
			term.Factor /= width
			row.Terms = append(row.Terms, term)
		} else {
			column.Terms = append(column.Terms, term)
		}
	}
	return row, column
}
