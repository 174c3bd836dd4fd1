package draft

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/spec"
)

// File is a draft as CUE. Its holes have their lines, and no file name yet.
type File struct {
	Text  []byte
	Holes finding.List
	Notes []string
}

var notInIdentifier = regexp.MustCompile("[^a-z0-9]+")

// Identifier makes a name fit for a contract or a package.
func Identifier(text string) string {
	name := strings.Trim(notInIdentifier.ReplaceAllString(strings.ToLower(text), "_"), "_")
	if !isPlainLabel(name) {
		return strings.TrimSuffix("imported_"+name, "_")
	}
	return name
}

// File writes the contract. origin says where it is from.
func (c *Contract) File(name, origin string) (*File, error) {
	p := &printer{}
	body := "contract: " + p.print("", refined{"schema.#Contract", c.value(name)})
	imports := "\"lockstep.cue/schema\"\n"
	// CUE refuses an import that is not used.
	if slices.ContainsFunc(c.Inputs, func(input Input) bool {
		return slices.ContainsFunc(input.Terms, func(t Term) bool { return t.Standard != "" && t.Hole == "" })
	}) {
		imports += "\"lockstep.cue/term\"\n"
	}
	return p.file(cmp.Or(c.Command, "import"), origin, slices.Concat(c.Notes, c.Robot.Notes), "import (\n"+imports+")\n\n"+body)
}

// File writes the robot as a package for contracts to import.
func (r *Robot) File(name, origin string) (*File, error) {
	p := &printer{}
	body := "package " + name + "\n\nimport \"lockstep.cue/schema\"\n\n#Robot: " + p.print("robot", refined{"schema.#Robot", r.value()})
	body += "\n\n" + comment("The joints in the order of the file, which need not be the hardware's or a policy's.") + "#FileOrder: " + p.print("", r.JointNames())
	var poses Struct
	for _, pose := range r.Poses {
		poses = append(poses, Field{Key: pose.Name, Value: pose.Positions.Over(r.JointNames(), nil)})
	}
	if poses != nil {
		body += "\n\n" + comment("The model's keyframes, for use as actuators.q0.") + "#Keyframes: " + p.print("", poses)
	}
	return p.file("import", origin, r.Notes, body)
}

// Sealed writes the fields as a file of their own, which a command may replace while it is unedited.
func (s Struct) Sealed(command string) ([]byte, error) {
	text, err := format.Source([]byte(strings.Join(new(printer).fields("", s), "\n") + "\n"))
	return append(seal(command, text), text...), err
}

func (p *printer) file(command, origin string, notes []string, body string) (*File, error) {
	head := comment(map[string]string{"import": "Imported", "capture": "Captured"}[command] + " from " + origin + ".")
	if p.holes != nil {
		head += comment("Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.")
	}
	for _, note := range notes {
		head += comment("Note: " + note)
	}
	text, err := format.Source([]byte(head + "\n" + body + "\n"))
	if err != nil {
		return nil, fmt.Errorf("cannot write the draft as CUE: %w", err)
	}
	text = append(seal(command, text), text...)
	parsed, err := parser.ParseFile("", text)
	if err != nil {
		return nil, fmt.Errorf("cannot write the draft as CUE: %w", err)
	}
	unplaced := p.holes
	ast.Walk(parsed, nil, func(node ast.Node) {
		if field, isField := node.(*ast.Field); isField && len(unplaced) > 0 && fmt.Sprint(field.Label) == spec.HoleKey {
			unplaced[0].Line, unplaced = field.Pos().Line(), unplaced[1:]
		}
	})
	return &File{Text: text, Holes: p.holes, Notes: notes}, nil
}

func seal(command string, text []byte) []byte {
	sum := sha256.Sum256(text)
	return fmt.Appendf(nil, "// Edit freely: lockstep %s replaces this file only while it is unchanged (%x).\n", command, sum[:6])
}

// Unedited reports whether a file is still as a command wrote it.
func Unedited(command string, text []byte) bool {
	_, rest, _ := bytes.Cut(text, []byte("\n"))
	return bytes.HasPrefix(text, seal(command, rest))
}
