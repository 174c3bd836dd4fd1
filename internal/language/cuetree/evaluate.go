package cuetree

import (
	"math"
	"math/big"
	"path/filepath"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// Limits on the data that a file evaluates to.
const (
	MaxDepth = 32
	MaxNodes = 500_000
	// MaxText limits the bytes of all strings and of all fields' paths together.
	MaxText = 64 << 20
)

// RobotDefinition is the one definition that is read, from a file that has no fields.
const RobotDefinition = "#Robot"

// Evaluate reads a file from the disk or the library. Paths inside its top-level field
// "contract" leave that name off. Mistakes in the file come back as a finding.List.
func Evaluate(name string) (*Node, error) {
	source, err := read(name)
	if err != nil {
		return nil, err
	}
	if _, embedded := Library()[name]; embedded {
		return evaluate(name, source)
	}
	return EvaluateText(name, source)
}

// EvaluateText is Evaluate for a text that is not stored under its name yet.
func EvaluateText(name string, source []byte) (*Node, error) {
	return evaluateInChild(name, source, MaxTime)
}

// newEvaluator builds a file with its imports.
func newEvaluator(name string, source []byte) (*evaluator, cue.Value, error) {
	file, err := parse(name, source)
	if err != nil {
		return nil, cue.Value{}, err
	}
	im := &importer{
		cue:      cuecontext.New(),
		build:    build.NewContext(),
		dir:      filepath.Dir(name),
		packages: map[string]*build.Instance{},
	}
	instance, err := im.instance("", []*ast.File{file})
	if err != nil {
		return nil, cue.Value{}, err
	}
	return &evaluator{file: name, syntax: file, importer: im}, im.cue.BuildInstance(instance), nil
}

// evaluate has no limit on time or memory.
func evaluate(name string, source []byte) (*Node, error) {
	e, value, err := newEvaluator(name, source)
	if err != nil {
		return nil, err
	}
	start := finding.Position{File: name, Line: 1, Column: 1}
	if err := value.Validate(); err != nil {
		return nil, e.blame(e.translate(err, start))
	}
	root := &Node{Position: start}
	e.fill(root, value, 0)
	markReferenced(root, e.syntax)
	if robot := value.LookupPath(cue.MakePath(cue.Def(RobotDefinition))); robot.Exists() && len(root.Children) == 0 {
		e.child(root, RobotDefinition, "robot", robot, 0)
	}
	return root, e.blame(e.findings.OnePerPlace()).Err()
}

// blame puts a field that refers to itself in the place of the errors that CUE makes of it.
func (e *evaluator) blame(findings finding.List) finding.List {
	if findings == nil {
		return nil
	}
	if causes := selfReferences(e.syntax); causes != nil {
		return causes
	}
	return findings
}

// markReferenced marks the top-level fields that another declaration of the file refers to.
func markReferenced(root *Node, file *ast.File) {
	referenced := map[string]bool{}
	for _, decl := range file.Decls {
		owner := ""
		if field, ok := decl.(*ast.Field); ok {
			owner, _, _ = ast.LabelName(field.Label)
		}
		ast.Walk(decl, nil, func(node ast.Node) {
			ident, ok := node.(*ast.Ident)
			if !ok || ident.Scope != file {
				return
			}
			name := ident.Name
			if aliased, ok := ident.Node.(*ast.Field); ok {
				name, _, _ = ast.LabelName(aliased.Label)
			}
			if name != owner {
				referenced[name] = true
			}
		})
	}
	for _, field := range root.Children {
		field.Referenced = referenced[field.Key]
	}
}

type evaluator struct {
	file     string
	syntax   *ast.File
	importer *importer
	nodes    int
	text     int
	findings finding.List
	// allowsUnstated gives null for a required field, which is otherwise a mistake.
	allowsUnstated bool
}

// usersOwn reports whether a position is one that the user can edit.
func (e *evaluator) usersOwn(p finding.Position) bool {
	return p.Line > 0 && (p.File == e.file || !strings.HasPrefix(p.File, LibraryPrefix))
}

func (e *evaluator) child(parent *Node, key, path string, value cue.Value, depth int) {
	node := &Node{Key: key, Path: path, Position: position(value.Pos())}
	if !e.usersOwn(node.Position) {
		node.Position = parent.Position
	}
	parent.Children = append(parent.Children, node)
	e.fill(node, value, depth+1)
}

func (e *evaluator) fill(node *Node, value cue.Value, depth int) {
	e.nodes++
	if depth > MaxDepth || e.nodes > MaxNodes {
		e.giveUp(node.Finding(finding.TooLarge, "a file may nest %d deep and hold %d values", MaxDepth, MaxNodes))
		return
	}
	value, _ = value.Default()
	// Each accessor below is called only for its own kind, so none can fail.
	switch value.Kind() {
	case cue.NullKind:
		node.Kind = Null
	case cue.BoolKind:
		node.Kind = Bool
		node.Bool, _ = value.Bool()
	case cue.StringKind:
		node.Kind = String
		node.Text, _ = value.String()
	case cue.IntKind, cue.FloatKind:
		digits, _ := value.MarshalJSON()
		node.Kind, node.Number = Number, exactNumber(string(digits))
		if node.Number == nil {
			e.findings = append(e.findings, node.Finding(finding.TooLarge, "the number does not fit in float32"))
		}
	case cue.ListKind:
		node.Kind = List
		for items, _ := value.List(); items.Next() && e.nodes <= MaxNodes; {
			e.child(node, "", finding.Item(node.Path, len(node.Children)), items.Value(), depth)
		}
	case cue.StructKind:
		node.Kind = Struct
		e.fields(node, value, depth)
	default:
		e.incomplete(node, value)
	}
	e.text += len(node.Path) + len(node.Text)
	if e.text > MaxText && e.nodes <= MaxNodes {
		// The path is left out, as it may be what is too long.
		e.giveUp(finding.New(finding.TooLarge, "", "a file may hold %d MiB of text", MaxText>>20).At(node.Position))
	}
}

// giveUp ends the walk with one finding.
func (e *evaluator) giveUp(f *finding.Finding) {
	e.findings = finding.List{f}
	e.nodes = MaxNodes + 1
}

func (e *evaluator) fields(node *Node, value cue.Value, depth int) {
	fields, err := value.Fields(cue.Optional(true))
	if err != nil {
		e.incomplete(node, value)
		return
	}
	for fields.Next() && e.nodes <= MaxNodes {
		key := fields.Selector().Unquoted()
		path := finding.Path(node.Path, key)
		if depth == 0 && key == "contract" {
			path = ""
		}
		switch fields.Selector().ConstraintType() {
		case cue.OptionalConstraint:
		case cue.RequiredConstraint:
			if e.allowsUnstated {
				node.Children = append(node.Children, node.Child(key, Node{Kind: Null}))
			} else {
				e.findings = append(e.findings, unstated(path, node.Position, fields.Value()))
			}
		default:
			e.child(node, key, path, fields.Value(), depth)
		}
	}
}

// exactNumber reads a decimal, or returns nil if it is too large. CUE divides to 34 digits,
// so a number that long is taken for the short fraction that it rounds, if there is one.
func exactNumber(digits string) *big.Rat {
	rounded, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.Abs(rounded) > math.MaxFloat32 {
		return nil
	}
	if math.Abs(rounded) < math.SmallestNonzeroFloat32 {
		return new(big.Rat)
	}
	exact, _ := new(big.Rat).SetString(digits)
	const quotientDigits, longestDenominatorBits = 30, 32
	if len(digits) < quotientDigits {
		return exact
	}
	// Each step of the continued fraction gives the best fraction so far.
	num, den := new(big.Int).Set(exact.Num()), new(big.Int).Set(exact.Denom())
	p, q, lastP, lastQ := big.NewInt(1), big.NewInt(0), big.NewInt(0), big.NewInt(1)
	for den.Sign() != 0 && q.BitLen() <= longestDenominatorBits {
		whole, rest := new(big.Int).DivMod(num, den, new(big.Int))
		p, lastP = lastP.Add(lastP, new(big.Int).Mul(whole, p)), p
		q, lastQ = lastQ.Add(lastQ, new(big.Int).Mul(whole, q)), q
		num, den = den, rest
		fraction := new(big.Rat).SetFrac(p, q)
		if miss, _ := new(big.Rat).Sub(fraction, exact).Float64(); math.Abs(miss) < 1e-30*math.Abs(rounded) {
			return fraction
		}
	}
	return exact
}
