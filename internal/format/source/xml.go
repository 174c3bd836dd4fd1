package source

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// Element is an XML element. Its Path is its tag.
type Element struct {
	Place
	Tag        string
	Attributes map[string]string
	Children   []*Element
}

// ReadXML opens a file, and returns its root element.
func ReadXML(path string) (*Element, error) { return readXML(path, &document{}, 0) }

// Include opens another file as a part of this one, at a depth. They share their limits.
func (e *Element) Include(path string, depth int) (*Element, error) {
	return readXML(path, e.document, depth)
}

func readXML(path string, shared *document, depth int) (*Element, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parseXML(path, text, shared, depth)
}

// XML reads a text value as an XML file of its own.
func (n *Node) XML() (*Element, error) {
	return parseXML(n.Position.File+"#"+n.Path, []byte(n.Text()), &document{}, 0)
}

func parseXML(path string, text []byte, shared *document, depth int) (*Element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	// The text is decoded already, and what is still not UTF-8 is refused with its line.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	file := &Element{Place: Place{Position: finding.Position{File: path}, document: shared}}
	file.admit(depth, len(text))
	for open := []*Element{file}; file.Err() == nil; {
		line, column := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			file.fail(finding.Syntax, "%v", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			parent := open[len(open)-1]
			position := finding.Position{File: path, Line: line, Column: column}
			child := newElement(token, Place{position, token.Name.Local, shared})
			child.admit(depth+len(open), 0)
			parent.Children = append(parent.Children, child)
			open = append(open, child)
		case xml.EndElement:
			open = open[:len(open)-1]
		}
	}
	if len(file.Children) != 1 {
		file.fail(finding.Syntax, "an XML file has one root element, and this has %d", len(file.Children))
		return nil, file.Err()
	}
	return file.Children[0], file.Err()
}

func newElement(token xml.StartElement, place Place) *Element {
	e := &Element{Place: place, Tag: token.Name.Local, Attributes: map[string]string{}}
	if strings.Contains(token.Name.Space, "xacro") {
		e.Fail("this is a xacro macro: run xacro, and import what it writes")
	}
	for _, attribute := range token.Attr {
		if _, twice := e.Attributes[attribute.Name.Local]; twice {
			e.Fail("%s is stated twice", attribute.Name.Local)
		}
		if attribute.Name.Space == "" {
			e.Attributes[attribute.Name.Local] = attribute.Value
		}
	}
	return e
}

// Is reports whether the element has a tag. One in another letter case is a mistake, not something to skip.
func (e *Element) Is(tag string) bool {
	if e.Tag != tag && strings.EqualFold(e.Tag, tag) {
		e.Fail("letter case matters: write <%s>", tag)
	}
	return e.Tag == tag
}

// All returns the children with a tag.
func (e *Element) All(tag string) (found []*Element) {
	for _, child := range e.Children {
		if child.Is(tag) {
			found = append(found, child)
		}
	}
	return found
}

// One returns the only child with a tag, or an empty element in its place.
func (e *Element) One(tag string) *Element {
	found := e.All(tag)
	if len(found) == 0 {
		return &Element{Place: Place{e.Position, tag, e.document}, Tag: tag}
	} else if len(found) > 1 {
		found[1].Fail("is stated twice")
	}
	return found[0]
}

// Text returns an attribute, or "".
func (e *Element) Text(name string) string {
	for written := range e.Attributes {
		if written != name && strings.EqualFold(written, name) {
			e.Fail("letter case matters: write %s, not %s", name, written)
		}
	}
	return e.Attributes[name]
}

// Required returns an attribute that must be there.
func (e *Element) Required(name string) string {
	if e.Text(name) == "" {
		e.Fail("needs the attribute %s", name)
	}
	return e.Text(name)
}

// Choice returns an attribute that is one of some words. The first is its default.
func (e *Element) Choice(name string, words ...string) string {
	written := e.Text(name)
	for _, word := range words {
		if written == word || written == "" {
			return word
		}
	}
	e.Fail("%s is %.40q, and import reads only %s", name, written, finding.Some(words, len(words)))
	return words[0]
}

// Numbers returns an attribute's numbers, however many.
func (e *Element) Numbers(name string) (values []float64) {
	place := Place{e.Position, e.Path + "." + name, e.document}
	for field := range strings.FieldsSeq(e.Text(name)) {
		values = append(values, place.number(field))
	}
	return values
}

// Vector returns an attribute that has as many numbers as its default.
func (e *Element) Vector(name string, unstated ...float64) []float64 {
	values := e.Numbers(name)
	if len(values) == len(unstated) {
		return values
	} else if values != nil {
		e.Fail("%s has %d numbers, where %d are needed", name, len(values), len(unstated))
	}
	return unstated
}

// Range returns an attribute's two numbers, which may be infinite, or else zeros.
func (e *Element) Range(name string) (ends [2]float64) {
	place := Place{e.Position, e.Path + "." + name, e.document}
	fields := strings.Fields(e.Text(name))
	if len(fields) != 0 && len(fields) != len(ends) {
		e.Fail("%s has %d numbers, where 2 are needed", name, len(fields))
		return ends
	}
	for i, field := range fields {
		ends[i] = place.bound(field)
	}
	return ends
}
