package golang

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// function spells the body of one Go function.
type function struct {
	*generator
	locals *emit.Namer
	// spelling holds the parts of each port's and local's name, which dots join.
	spelling map[*loops.Array][]string
}

func (g *generator) newFunction(params ...string) *function {
	return &function{g, emit.NewNamer(g.globals, params...), map[*loops.Array][]string{}}
}

func (f *function) array(array *loops.Array) *jen.Statement {
	switch {
	case array.Role == loops.Slot, slices.Contains(f.code.Scratch, array):
		return jen.Id("c").Dot(f.names[array])
	case array.Role == loops.Table:
		return jen.Id(f.names[array])
	}
	code := jen.Id(f.spelling[array][0])
	for _, part := range f.spelling[array][1:] {
		code.Dot(part)
	}
	return code
}

func arrayType(array *loops.Array) *jen.Statement {
	switch {
	case array.Scalar:
		return jen.Id(string(array.DType))
	case array.Row > 0:
		return jen.Index(jen.Lit(array.Size / array.Row)).Index(jen.Lit(array.Row)).Id(string(array.DType))
	}
	return jen.Index(jen.Lit(array.Size)).Id(string(array.DType))
}

func (f *function) block(body []loops.Stmt) []jen.Code {
	var code []jen.Code
	for len(body) > 0 {
		statement, covered := f.leading(body)
		code = append(code, statement)
		body = body[covered:]
	}
	return code
}

// leading spells the start of a block as one statement of Go, and says how many of the block's that covers.
func (f *function) leading(body []loops.Stmt) (code *jen.Statement, covered int) {
	declare, declares := body[0].(loops.Declare)
	if !declares {
		return f.stmt(body[0]), 1
	}
	if slices.Contains(f.code.Scratch, declare.Array) {
		return jen.Null(), 1
	}
	f.declare(declare.Array)
	if both := f.sincos(body); both != nil {
		return both, sincosLength
	}
	if value := f.initialValue(declare.Array, body[1]); value != nil {
		return f.array(declare.Array).Op(":=").Add(value), 2
	}
	return jen.Var().Add(f.array(declare.Array), arrayType(declare.Array)), 1
}

// sincosLength counts the declarations and the assignments of a sine and a cosine.
const sincosLength = 4

// sincos spells the sine and the cosine of one angle, in either order, as the one call that shares their work.
// It is nil if the block starts otherwise.
func (f *function) sincos(body []loops.Stmt) *jen.Statement {
	if len(body) < sincosLength {
		return nil
	}
	results := map[ir.Op]*loops.Array{}
	angles := map[ir.Op]loops.Expr{}
	for pair := range slices.Chunk(body[:sincosLength], 2) {
		declare, declares := pair[0].(loops.Declare)
		assign, _ := pair[1].(loops.Assign)
		apply, applies := assign.From.(loops.Apply)
		if declares && applies && declare.Array.Scalar {
			results[apply.Op] = declare.Array
			angles[apply.Op] = apply.Args[0]
		}
	}
	angle, isVariable := angles[ir.Sin].(loops.Element)
	other, _ := angles[ir.Cos].(loops.Element)
	if !isVariable || !angle.Array.Scalar || angle.Array != other.Array {
		return nil
	}
	f.declare(body[2].(loops.Declare).Array)
	both := jen.List(f.array(results[ir.Sin]), f.array(results[ir.Cos]))
	return both.Op(":=").Add(f.numeric("sincos")).Call(f.expr(angle, 0))
}

func (f *function) declare(local *loops.Array) {
	f.spelling[local] = []string{f.locals.Take(unexported(local.Name))}
}

// initialValue spells what the next statement sets a scalar to, if its declaration can say that too.
func (f *function) initialValue(local *loops.Array, next loops.Stmt) *jen.Statement {
	if !local.Scalar {
		return nil
	}
	switch next := next.(type) {
	case loops.Assign:
		if _, untyped := next.From.(loops.Literal); !untyped {
			return f.expr(next.From, 0)
		}
	case loops.Call:
		return f.call(next)
	}
	return nil
}

func (f *function) stmt(stmt loops.Stmt) *jen.Statement {
	switch stmt := stmt.(type) {
	case loops.Comment:
		return jen.Line().Add(commentLines(string(stmt)))
	case loops.Assign:
		return f.assign(stmt)
	case loops.Copy:
		if stmt.To.Whole(stmt.Count) && stmt.From.Whole(stmt.Count) {
			return f.array(stmt.To.Array).Op("=").Add(f.array(stmt.From.Array))
		}
		return jen.Copy(f.run(stmt.To, stmt.Count), f.run(stmt.From, stmt.Count))
	case loops.Clear:
		return jen.Clear(f.run(stmt.To, stmt.Count))
	case loops.For:
		return jen.For(jen.Id(stmt.Var).Op(":=").Range().Lit(stmt.Count)).Block(f.block(stmt.Body)...)
	case loops.If:
		code := jen.If(f.expr(stmt.Condition, 0)).Block(f.block(stmt.Then)...)
		if stmt.Else != nil {
			code.Else().Block(f.block(stmt.Else)...)
		}
		return code
	case loops.Call:
		if len(stmt.Func.Results) == 1 {
			return f.element(stmt.To).Op("=").Add(f.call(stmt))
		}
		return f.call(stmt)
	case loops.Require:
		return unless(f.expr(stmt.Holds, unaryPrecedence), f.failure(stmt))
	default:
		finite := stmt.(loops.RequireFinite)
		values := f.run(finite.From, finite.Count)
		sumIsBad := jen.Op("!").Id("finite").Call(jen.Id("sum").Call(values))
		someIsBad := jen.Op("!").Id("allFinite").Call(values)
		failure := jen.Id(f.errorNames[finite.Check.Message()])
		return jen.If(sumIsBad.Op("&&").Add(someIsBad)).Block(jen.Return(failure))
	}
}

func (f *function) assign(stmt loops.Assign) *jen.Statement {
	increment, adds := stmt.Increment()
	if !adds {
		return f.element(stmt.To).Op("=").Add(f.expr(stmt.From, 0))
	}
	if number, ok := increment.(loops.Literal); ok && number.Value == 1 {
		return f.element(stmt.To).Op("++")
	}
	return f.element(stmt.To).Op("+=").Add(f.expr(increment, 0))
}

func unless(holds, failure *jen.Statement) *jen.Statement {
	return jen.If(jen.Op("!").Add(holds)).Block(jen.Return(failure))
}

// failure spells a check's error. A guard also notes the value and the joint, for Stopped to word.
func (f *function) failure(require loops.Require) *jen.Statement {
	err := jen.Id(f.errorNames[require.Check.Message()])
	if require.Value == nil {
		return err
	}
	joint := jen.Id("noJoint")
	if require.Joint != nil {
		joint = f.expr(require.Joint, 0)
	}
	return jen.Id("c").Dot("blame").Call(err, f.expr(require.Value, 0), joint)
}

func (f *function) call(call loops.Call) *jen.Statement {
	var args []jen.Code
	if results := len(call.Func.Results); results > 1 {
		args = append(args, f.pointer(call.To, results))
	}
	for i, arg := range call.Args {
		if size := len(call.Func.Params[i].Components); size > 1 {
			args = append(args, f.pointer(arg, size))
		} else {
			args = append(args, f.element(arg))
		}
	}
	return jen.Id(f.helperNames[call.Func]).Call(args...)
}

// commentLines spells text as line comments. The space keeps any of it from being a directive.
func commentLines(text string) *jen.Statement {
	code := jen.Null()
	for i, line := range words.CommentLines(text) {
		if i > 0 {
			code.Line()
		}
		code.Comment(commentLine(line))
	}
	return code
}

func commentLine(line string) string {
	switch {
	case line == "":
		return "//"
	case line[0] == '\t':
		return "//\t" + buildConstraint.ReplaceAllString(line[1:], "$1 build")
	}
	return "// " + buildConstraint.ReplaceAllString(line, "$1 build")
}
