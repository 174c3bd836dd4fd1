package cuewrite

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Text writes a whole resolved contract as an author would, under a comment of some lines. Loading the text gives a
// contract with the same fingerprints. One that was moved to another rate is written as if it had been tuned at that.
func Text(c *pb.Contract, comments ...string) ([]byte, error) {
	w := &Writer{asAuthor: true}
	c = w.withoutAdditions(c)
	w.contract = c
	w.useStandardTerms(c)
	w.useReadyRobot(c)
	fields := w.whole(c)
	p := &printer{exact: true, chainsFields: true}
	return formatted(strings.Join(lists.Map(comments, comment), "") + p.contract(w.helpers, fields))
}

// Header is what a sealed file says before its code.
type Header struct {
	// Command is the one that writes the file, and Origin is a sentence on what it was made from.
	Command, Origin string
	Notes           []string
}

// File is a sealed file. Its holes have their lines, and no file name yet.
type File struct {
	Text  []byte
	Holes finding.List
	Notes []string
}

// ContractFile writes a contract that may have holes. A number that is a float32 has only the digits of one.
func (w *Writer) ContractFile(header Header, c *pb.Contract) (*File, error) {
	p := &printer{}
	return p.file(header, p.contract(nil, w.whole(c)))
}

// RobotFile writes a contract's robot as a package for contracts to import. more has further definitions.
func (w *Writer) RobotFile(header Header, name string, c *pb.Contract, more Struct) (*File, error) {
	w.contract = c
	p := &printer{}
	robot := refined{"schema.#Robot", w.finish(c.Robot, w.robot(c.Robot))}
	body := "package " + name + "\n\nimport \"lockstep.cue/schema\"\n\n#Robot: " + p.print("robot", robot)
	for _, definition := range more {
		body += "\n\n" + comment(definition.Comment) + "#" + definition.Key + ": " + p.print("", definition.Value)
	}
	return p.file(header, body)
}

func (p *printer) contract(helpers, fields Struct) string {
	body := ""
	for _, helper := range helpers {
		body += helper.Key + ": " + p.print("", helper.Value) + "\n\n"
	}
	body += "contract: " + p.print("", refined{"schema.#Contract", fields})
	imports := ""
	for _, importPath := range cuetree.ImportPaths() {
		// CUE refuses an import that is not used.
		if p.packages[path.Base(importPath)] {
			imports += strconv.Quote(importPath) + "\n"
		}
	}
	return "import (\n" + imports + ")\n\n" + body
}

func (p *printer) file(header Header, body string) (*File, error) {
	head := comment(header.Origin)
	if p.holes != nil {
		head += comment("Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.")
	}
	for _, note := range header.Notes {
		head += comment("Note: " + note)
	}
	source, err := formatted(head + "\n" + body)
	if err != nil {
		return nil, err
	}
	source = sealed(header.Command, source)
	return &File{Text: source, Holes: p.holes, Notes: header.Notes}, locate(p.holes, source)
}

func formatted(source string) ([]byte, error) {
	result, err := format.Source([]byte(source + "\n"))
	if err != nil {
		return nil, fmt.Errorf("cannot write the contract as CUE: %w", err)
	}
	return result, nil
}

// locate gives holes their lines. They are in the order of the file.
func locate(holes finding.List, source []byte) error {
	parsed, err := parser.ParseFile("", source)
	if err != nil {
		return fmt.Errorf("cannot write the contract as CUE: %w", err)
	}
	ast.Walk(parsed, nil, func(node ast.Node) {
		field, isField := node.(*ast.Field)
		if isField && len(holes) > 0 && fmt.Sprint(field.Label) == spec.HoleKey {
			holes[0].Line = field.Pos().Line()
			holes = holes[1:]
		}
	})
	return nil
}

// sealed must not change its first line, or the files that users have would count as edited.
func sealed(command string, source []byte) []byte {
	const seal = "// Edit freely: lockstep %s replaces this file only while it is unchanged (%x).\n%s"
	sum := sha256.Sum256(source)
	return fmt.Appendf(nil, seal, command, sum[:6], source)
}

// Unedited reports whether a file is still as a command wrote it.
func Unedited(command string, source []byte) bool {
	_, rest, _ := bytes.Cut(source, []byte("\n"))
	return bytes.Equal(source, sealed(command, rest))
}

var notInIdentifier = regexp.MustCompile("[^a-z0-9]+")

// Identifier makes a name fit for a contract or a package.
func Identifier(words string) string {
	name := strings.Trim(notInIdentifier.ReplaceAllString(strings.ToLower(words), "_"), "_")
	if !isPlainLabel(name) {
		return strings.TrimSuffix("imported_"+name, "_")
	}
	return name
}
