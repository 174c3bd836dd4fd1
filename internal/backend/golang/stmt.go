package golang

import (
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
	switch array.Role {
	case loops.Slot:
		return jen.Id("c").Dot(f.names[array])
	case loops.Table:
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
	for i := 0; i < len(body); i++ {
		declare, declares := body[i].(loops.Declare)
		if declares {
			f.declare(declare.Array)
		}
		if both, ok := f.sincos(body[i:]); ok {
			code = append(code, both)
			i += 3
		} else if value := f.initialValue(declare, body[i+1:]); value != nil {
			code = append(code, f.array(declare.Array).Op(":=").Add(value))
			i++
		} else if comment, ok := body[i].(loops.Comment); ok {
			code = append(code, jen.Line().Add(commentLines(string(comment))))
		} else {
			code = append(code, f.stmt(body[i]))
		}
	}
	return code
}

// sincos spells two declarations, of the cosine and the sine of one angle, as the one call that shares their work.
func (f *function) sincos(body []loops.Stmt) (*jen.Statement, bool) {
	results, angles := map[ir.Op]*loops.Array{}, map[ir.Op]loops.Expr{}
	for i := 0; i < 4 && len(body) >= 4; i += 2 {
		declare, _ := body[i].(loops.Declare)
		assign, _ := body[i+1].(loops.Assign)
		if apply, ok := assign.From.(loops.Apply); ok && declare.Array != nil && declare.Array.Scalar {
			results[apply.Op], angles[apply.Op] = declare.Array, apply.Args[0]
		}
	}
	sine, isVariable := angles[ir.Sin].(loops.Element)
	if cosine, _ := angles[ir.Cos].(loops.Element); !isVariable || !sine.Array.Scalar || sine.Array != cosine.Array {
		return nil, false
	}
	f.declare(body[2].(loops.Declare).Array)
	return jen.List(f.array(results[ir.Sin]), f.array(results[ir.Cos])).Op(":=").Add(f.numeric("sincos")).Call(f.expr(angles[ir.Sin], 0)), true
}

func (f *function) declare(local *loops.Array) {
	f.spelling[local] = []string{f.locals.Take(unexported(local.Name))}
}

// initialValue spells what a scalar is first set to, if its declaration can say that too.
func (f *function) initialValue(declare loops.Declare, after []loops.Stmt) *jen.Statement {
	if declare.Array == nil || !declare.Array.Scalar {
		return nil
	}
	switch next := after[0].(type) {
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
	case loops.Declare:
		return jen.Var().Add(f.array(stmt.Array), arrayType(stmt.Array))
	case loops.Assign:
		return f.element(stmt.To).Op("=").Add(f.expr(stmt.From, 0))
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
		holds := jen.Id("finite").Call(jen.Id("sum").Call(values)).Op("&&").Op("!").Id("allFinite").Call(values)
		return unless(holds, jen.Id(f.errorNames[finite.Check.Message()]))
	}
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
