package source

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
)

// Node is a YAML value. One that is null or missing is a Node too, and is not Stated.
type Node struct {
	Place
	Key string

	kind     yaml.Kind
	text     string
	children []*Node
	asked    bool
}

// ReadYAML opens a file. Tags, such as Python's, are never acted on.
func ReadYAML(path string) (*Node, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	root := &Node{Place: Place{Position: finding.Position{File: path}, document: &document{}}}
	root.parse(text)
	if !root.Stated() {
		root.Fail("the file is empty")
	}
	return root, root.Err()
}

func (n *Node) parse(text []byte) {
	// Each value of a list takes a separator, so this spares the parser a file that is far too large.
	if bytes.Count(text, []byte(","))+bytes.Count(text, []byte("- ")) > MaxValues {
		n.fail(finding.TooLarge, "a file may hold %d values", MaxValues)
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); n.Err() == nil; {
		var parsed yaml.Node
		switch err := decoder.Decode(&parsed); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			n.fail(finding.Syntax, "%v", err)
			n.document.mistake.Hint = "YAML is indented with plain spaces: " +
				"look for a tab, a no-break space, or a ``` left from pasting"
		case parsed.Content[0].Tag == "!!null":
		case n.Stated():
			n.Fail("a second YAML document starts on line %d, and only one can be imported", parsed.Line)
		default:
			n.fill(parsed.Content[0], 0)
		}
	}
}

func (n *Node) fill(parsed *yaml.Node, depth int) {
	if !n.admit(depth, len(parsed.Value)+len(n.Key)) {
		return
	}
	switch {
	case parsed.Kind == yaml.AliasNode:
		n.fill(parsed.Alias, depth+1)
	case parsed.Kind == yaml.MappingNode:
		n.kind = parsed.Kind
		n.fillFields(parsed.Content, depth)
	case parsed.Tag != "!!null":
		n.kind, n.text = parsed.Kind, parsed.Value
		for i, item := range parsed.Content {
			n.add("", finding.Item(n.Path, i), item).fill(item, depth+1)
		}
	}
}

func (n *Node) fillFields(pairs []*yaml.Node, depth int) {
	seen := map[string]bool{}
	for pair := range slices.Chunk(pairs, 2) {
		key := pair[0].Value
		child := n.add(key, finding.Path(n.Path, key), pair[0])
		if seen[key] {
			child.Fail("is stated twice")
		} else if pair[0].Tag == "!!merge" {
			child.Fail("merge keys are not supported: write the fields out")
		}
		seen[key] = true
		child.fill(pair[1], depth+1)
	}
}

func (n *Node) add(key, path string, at *yaml.Node) *Node {
	const longestPath = 200
	position := finding.Position{File: n.Position.File, Line: at.Line, Column: at.Column}
	child := &Node{Key: key, Place: Place{position, strings.Clone(path[:min(len(path), longestPath)]), n.document}}
	n.children = append(n.children, child)
	return child
}

// Stated reports whether there is a value other than null.
func (n *Node) Stated() bool { return n.kind != 0 }

// IsList reports whether the value is a list.
func (n *Node) IsList() bool { return n.kind == yaml.SequenceNode }

// IsMapping reports whether the value has keys.
func (n *Node) IsMapping() bool { return n.kind == yaml.MappingNode }

// Has reports whether the value is a mapping with a key.
func (n *Node) Has(key string) bool {
	return n.IsMapping() && slices.ContainsFunc(n.children, func(child *Node) bool { return child.Key == key })
}

func (n *Node) is(kind yaml.Kind, wanted string) bool {
	if !n.Stated() {
		n.Fail("not stated: this format needs %s here", wanted)
	} else if n.kind != kind {
		n.Fail("must be %s", wanted)
	} else if len(n.children) > MaxItems {
		n.fail(finding.TooLarge, "%s may have at most %d entries", wanted, MaxItems)
		return false
	}
	return n.kind == kind
}

// Get returns a field, which may be missing.
func (n *Node) Get(key string) *Node {
	found := &Node{Key: key, Place: Place{n.Position, finding.Path(n.Path, key), n.document}}
	if !n.Stated() {
		return found
	}
	for _, child := range n.Fields() {
		if child.Key == key {
			child.asked = true
			return child
		} else if strings.EqualFold(child.Key, key) {
			child.Fail("letter case matters: write %q", key)
		}
	}
	return found
}

// Fields returns a mapping's values, in the order written.
func (n *Node) Fields() []*Node {
	if !n.is(yaml.MappingNode, "a mapping") {
		return nil
	}
	return n.children
}

// Unread returns the paths of the stated fields that Get was never asked for, but for the harmless ones.
func (n *Node) Unread(harmless ...string) (paths []string) {
	for _, child := range n.children {
		empty := child.kind != yaml.ScalarNode && len(child.children) == 0
		if !child.asked && !empty && !slices.Contains(harmless, child.Key) {
			paths = append(paths, child.Path)
		}
	}
	return paths
}

// AllItems is Items for a list that may be as long as the file allows.
func (n *Node) AllItems() []*Node {
	if n.IsList() {
		return n.children
	}
	return n.Items()
}

// Items returns a list's values.
func (n *Node) Items() []*Node {
	if !n.is(yaml.SequenceNode, "a list") {
		return nil
	}
	return n.children
}

// OptionalItems is Items for a list that may be missing.
func (n *Node) OptionalItems() []*Node {
	if !n.Stated() {
		return nil
	}
	return n.Items()
}

// OptionalText is Text for a value that may be missing.
func (n *Node) OptionalText() string {
	if !n.Stated() {
		return ""
	}
	return n.Text()
}

// Text returns a single value as it was written.
func (n *Node) Text() string {
	n.is(yaml.ScalarNode, "a single value")
	return n.text
}

// True reports whether an optional switch is on.
func (n *Node) True() (on bool) {
	if n.Stated() && yaml.Unmarshal([]byte(n.Text()), &on) != nil {
		n.Fail("must be true or false")
	}
	return on
}

// Float returns a finite number.
func (n *Node) Float() float64 { return n.number(n.Text()) }

// Positive returns a number above 0.
func (n *Node) Positive() float64 {
	if value := n.Float(); value >= math.SmallestNonzeroFloat32 {
		return value
	}
	n.Fail("must be above 0")
	return 1
}

// Int returns a whole number of at least a size.
func (n *Node) Int(least int) int {
	value := n.Float()
	if value != math.Floor(value) || value < float64(least) || value > math.MaxInt32 {
		n.Fail("must be a whole number from %d to %d", least, math.MaxInt32)
		return least
	}
	return int(value)
}

// Ints returns a list of whole numbers from 0 up.
func (n *Node) Ints() []int {
	return lists.MapOrNil(n.Items(), func(item *Node) int { return item.Int(0) })
}

// Shape returns the lengths of a tensor's axes, which may make at most a number of elements.
func (n *Node) Shape(most int) []int {
	shape := lists.MapOrNil(n.Items(), func(item *Node) int { return item.Int(1) })
	size := 1
	for _, length := range shape {
		size *= length
		if size > most {
			n.fail(finding.TooLarge, "a tensor may have at most %d elements", most)
			return slices.Repeat([]int{1}, len(shape))
		}
	}
	return shape
}

// Floats returns a list of exactly count numbers.
func (n *Node) Floats(count int) []float64 { return n.counted(count, (*Node).Float) }

func (n *Node) counted(count int, read func(*Node) float64) []float64 {
	values := lists.MapOrNil(n.Items(), read)
	if len(values) != count {
		n.Fail("has %d values, where %d are needed", len(values), count)
		return make([]float64, count)
	}
	return values
}

// Spread is Floats for a value that may also be one number for all.
func (n *Node) Spread(count int) []float64 {
	if n.IsList() {
		return n.Floats(count)
	}
	return slices.Repeat([]float64{n.Float()}, count)
}

// Bounds is Floats for the ends of ranges, which may be infinite.
func (n *Node) Bounds(count int) []float64 { return n.counted(count, (*Node).Bound) }

// Bound returns a number that may be infinite.
func (n *Node) Bound() float64 { return n.bound(n.Text()) }

// Range returns a [min, max], either of which may be infinite. Bounded makes it fit for a contract.
func (n *Node) Range() [2]float64 {
	pair := [2]float64(n.Bounds(2))
	n.CheckRange(pair)
	return pair
}

// CheckRange records a mistake here if no value that a contract can hold lies between two ends.
func (p Place) CheckRange(ends [2]float64) {
	if ends[0] > ends[1] {
		p.Fail("the minimum is above the maximum")
	} else if ends[0] > Far || ends[1] < -Far {
		p.Fail("no number of a usable size lies between %g and %g", ends[0], ends[1])
	}
}

// Ranges returns a list of exactly count ranges.
func (n *Node) Ranges(count int) [][2]float64 {
	ranges := lists.MapOrNil(n.Items(), (*Node).Range)
	if len(ranges) != count {
		n.Fail("has %d ranges, where %d are needed", len(ranges), count)
		return make([][2]float64, count)
	}
	return ranges
}

// Names returns a list of different names.
func (n *Node) Names() []string { return n.distinct(lists.MapOrNil(n.Items(), (*Node).Text)) }

// LastAxisNames returns the last list in a list of names per axis, or nil if there is none.
func (n *Node) LastAxisNames() []string {
	axes := n.OptionalItems()
	if len(axes) == 0 {
		return nil
	}
	return axes[len(axes)-1].Names()
}

// Pick returns the names at a list of different indices.
func (n *Node) Pick(names []string) (picked []string) {
	for _, item := range n.Items() {
		if i := item.Int(0); i < len(names) {
			picked = append(picked, names[i])
		} else {
			item.Fail("there is no joint %d: there are %d, counted from 0", i, len(names))
		}
	}
	return n.distinct(picked)
}

func (n *Node) distinct(names []string) []string {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			n.Fail("lists %q twice", name)
		}
		seen[name] = true
	}
	return names
}
