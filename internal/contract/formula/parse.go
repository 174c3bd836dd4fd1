// Package formula parses and prints the expressions of a contract. It gives them no meaning.
package formula

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Limits on one formula.
const (
	MaxLength = 16384
	MaxDepth  = 200
)

// Kind is the form of an expression.
type Kind int

// The forms, with the fields that each uses.
const (
	Number Kind = iota // Value
	Name               // Text
	String             // Text
	Unary              // Text is the operator; Args[0]
	Binary             // Text is the operator; Args[0], Args[1]
	Call               // Text is the function; Args
	Field              // Args[0].Text, also written Args[0]["Text"]
	Index              // Args[0][Args[1]]
	Slice              // Args[0][Args[1]:Args[2]]; Args[2] is left out for "to the end"
)

// Expr is a parsed formula.
type Expr struct {
	Kind  Kind
	Text  string
	Value *big.Rat
	Args  []*Expr
}

// Parse reads a formula. Line breaks count as spaces.
func Parse(text string) (*Expr, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("it is %d bytes long, and the limit is %d", len(text), MaxLength)
	}
	source, err := forGoParser(text)
	if err != nil {
		return nil, err
	}
	files := token.NewFileSet()
	tree, err := parser.ParseExprFrom(files, "", source, parser.SkipObjectResolution)
	if list := (scanner.ErrorList{}); errors.As(err, &list) {
		return nil, syntaxError(text, list[0])
	} else if err != nil {
		return nil, err
	}
	ast.Inspect(tree, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok {
			start := files.Position(name.Pos()).Offset
			name.Name = text[start : start+len(name.Name)]
		}
		return true
	})
	return convert(tree, 0)
}

// forGoParser refuses what Go would misread, and disguises Go's keywords, such as select, as
// names. No offset changes, so the names can be read back from the original.
func forGoParser(text string) ([]byte, error) {
	source := []byte(strings.NewReplacer("\n", " ", "\r", " ").Replace(text))
	file := token.NewFileSet().AddFile("", -1, len(source))
	var tokens scanner.Scanner
	tokens.Init(file, slices.Clone(source), nil, scanner.ScanComments)
	for previous := token.ILLEGAL; previous != token.EOF; {
		pos, kind, _ := tokens.Scan()
		switch {
		case kind == token.COMMENT:
			return nil, errors.New("a formula has no comments and no //: write floor(a / b)")
		case kind == token.XOR, kind == token.MUL && previous == token.MUL:
			return nil, errors.New("a power is written pow(a, b)")
		case kind.IsKeyword():
			source[file.Offset(pos)] = '_'
		}
		previous = kind
	}
	return source, nil
}

var (
	plainNumber = regexp.MustCompile(`^([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?$`)
	listLiteral = regexp.MustCompile(`(^|[-+*/(,]\s*)\[`)
)

func syntaxError(text string, err *scanner.Error) error {
	switch {
	case listLiteral.MatchString(text):
		return errors.New("a list is written vec(a, b, c)")
	case strings.Count(text, "(") != strings.Count(text, ")"):
		return errors.New("its parentheses do not pair up")
	case err.Pos.Offset >= len(text):
		return errors.New("it ends too early")
	}
	return fmt.Errorf("it cannot be read from %.20q on", text[err.Pos.Offset:])
}

func convert(node ast.Expr, depth int) (*Expr, error) {
	if depth > MaxDepth {
		return nil, fmt.Errorf("it nests more than %d deep", MaxDepth)
	}
	switch node := node.(type) {
	case *ast.ParenExpr:
		return convert(node.X, depth+1)
	case *ast.Ident:
		return &Expr{Kind: Name, Text: node.Name}, nil
	case *ast.BasicLit:
		return literal(node)
	case *ast.UnaryExpr:
		if node.Op == token.ADD {
			return convert(node.X, depth+1)
		}
		if node.Op == token.SUB || node.Op == token.NOT {
			return compound(depth, Unary, node.Op.String(), node.X)
		}
	case *ast.BinaryExpr:
		if precedence[node.Op.String()] == 0 {
			return nil, fmt.Errorf("there is no operator %s", node.Op)
		}
		return compound(depth, Binary, node.Op.String(), node.X, node.Y)
	case *ast.CallExpr:
		name, ok := node.Fun.(*ast.Ident)
		if !ok || node.Ellipsis.IsValid() {
			return nil, errors.New("a function is called by its bare name, as in sin(x)")
		}
		return compound(depth, Call, name.Name, node.Args...)
	case *ast.SelectorExpr:
		return compound(depth, Field, node.Sel.Name, node.X)
	case *ast.IndexExpr:
		expr, err := compound(depth, Index, "", node.X, node.Index)
		if err == nil && expr.Args[1].Kind == String {
			return &Expr{Kind: Field, Text: expr.Args[1].Text, Args: expr.Args[:1]}, nil
		}
		return expr, err
	case *ast.SliceExpr:
		operands := []ast.Expr{node.X, node.Low}
		if node.Low == nil {
			operands[1] = &ast.BasicLit{Kind: token.INT, Value: "0"}
		}
		if node.High != nil {
			operands = append(operands, node.High)
		}
		if !node.Slice3 {
			return compound(depth, Slice, "", operands...)
		}
	}
	return nil, errors.New("it may hold only numbers, names, operators, calls, x.name, x[i] and x[i:j]")
}

// compound converts the operands of a part that lies at some depth.
func compound(depth int, kind Kind, text string, operands ...ast.Expr) (*Expr, error) {
	expr := &Expr{Kind: kind, Text: text}
	for _, operand := range operands {
		arg, err := convert(operand, depth+1)
		if err != nil {
			return nil, err
		}
		expr.Args = append(expr.Args, arg)
	}
	return expr, nil
}

func literal(node *ast.BasicLit) (*Expr, error) {
	if node.Kind == token.STRING && node.Value[0] == '"' {
		text, err := strconv.Unquote(node.Value)
		return &Expr{Kind: String, Text: text}, err
	}
	if !plainNumber.MatchString(node.Value) {
		return nil, fmt.Errorf("%s is neither a decimal number nor text in double quotes", node.Value)
	}
	value, _ := new(big.Rat).SetString(node.Value)
	return &Expr{Kind: Number, Value: value}, nil
}
