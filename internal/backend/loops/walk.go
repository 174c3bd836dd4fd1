package loops

// visitor is told of an element, and whether it is written or read.
type visitor func(at Element, written bool)

// walk visits every element in some code.
func walk(code []Stmt, visit visitor) {
	for _, stmt := range code {
		switch stmt := stmt.(type) {
		case Assign:
			walkElement(stmt.To, true, visit)
			walkReads(stmt.From, visit)
		case Copy:
			walkElement(stmt.To, true, visit)
			walkReads(stmt.From, visit)
		case Clear:
			walkElement(stmt.To, true, visit)
		case For:
			walk(stmt.Body, visit)
		case If:
			walkReads(stmt.Condition, visit)
			walk(stmt.Then, visit)
			walk(stmt.Else, visit)
		case Call:
			walkElement(stmt.To, true, visit)
			for _, arg := range stmt.Args {
				walkReads(arg, visit)
			}
		case Require:
			walkReads(stmt.Holds, visit)
			walkReads(stmt.Value, visit)
			walkReads(stmt.Joint, visit)
		case RequireFinite:
			walkReads(stmt.From, visit)
		}
	}
}

// walkReads visits the elements of an expression, which may be nil.
func walkReads(e Expr, visit visitor) {
	switch e := e.(type) {
	case Apply:
		for _, arg := range e.Args {
			walkReads(arg, visit)
		}
	case Element:
		walkElement(e, false, visit)
	}
}

// walkElement visits an element, and those that its index reads.
func walkElement(at Element, written bool, visit visitor) {
	visit(at, written)
	for _, term := range at.Index.Terms {
		walkReads(term.Load, visit)
	}
}
