// Package cuetree evaluates a CUE file to plain data that remembers where it was written.
package cuetree

import (
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
)

// Kind is the type of a node.
type Kind int

// The kinds. Absent is that of a nil node.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	List
	Struct
)

// Node is one concrete value. Its methods accept a nil node, which stands for an absent field.
type Node struct {
	Kind Kind
	// Key is the node's name in its struct, and Path its whole path in the contract.
	Key, Path string
	Position  finding.Position

	Bool   bool
	Number *big.Rat
	Text   string
	// Children holds a list's items, or a struct's fields in the order written.
	Children []*Node

	// Referenced marks a top-level field that another declaration of its file refers to.
	Referenced bool
	// Base is what a per-joint map, or a whole contract, was laid over.
	Base *Node
	// Mistakes are those that were found as an overlay was merged. Those of an entry in a Base count only if some
	// joint takes the entry.
	Mistakes finding.List
}

// Texts makes a list that no file states.
func Texts(items []string) *Node {
	return &Node{
		Kind:     List,
		Children: lists.Map(items, func(text string) *Node { return &Node{Kind: String, Text: text} }),
	}
}

// Is reports whether the node is of a kind.
func (n *Node) Is(kind Kind) bool { return n == nil && kind == Absent || n != nil && n.Kind == kind }

// Get returns a struct's field, or nil.
func (n *Node) Get(key string) *Node {
	if !n.Is(Struct) {
		return nil
	}
	if i := slices.IndexFunc(n.Children, func(child *Node) bool { return child.Key == key }); i >= 0 {
		return n.Children[i]
	}
	return nil
}

// Items returns the node's children.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// Without copies a struct, less some of its fields.
func (n *Node) Without(keys ...string) *Node {
	if n == nil {
		return nil
	}
	rest := *n
	rest.Children = slices.DeleteFunc(slices.Clone(n.Children), func(field *Node) bool {
		return slices.Contains(keys, field.Key)
	})
	return &rest
}

// With copies a struct, and gives it a field in place of any with the same key.
func (n *Node) With(field *Node) *Node {
	copied := n.Without(field.Key)
	copied.Children = append(copied.Children, field)
	return copied
}

// Child makes a field of a value that no file states, as if it had been written in the struct. It does not add it.
func (n *Node) Child(key string, value Node) *Node {
	value.Key = key
	value.Path = finding.Path(n.Path, key)
	value.Position = n.Position
	return &value
}

// String returns a string's text, or "".
func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// True reports whether the node is the value true.
func (n *Node) True() bool { return n != nil && n.Bool }

// Float returns a number's value, or 0.
func (n *Node) Float() float64 {
	if !n.Is(Number) {
		return 0
	}
	value, _ := n.Number.Float64()
	return value
}

// Int returns a whole number's value, or 0.
func (n *Node) Int() int64 { return int64(n.Float()) }

// Each converts a node's items. It gives nil if there are none, as an absent field of the contract must be.
func Each[T any](list *Node, convert func(*Node) T) []T {
	return lists.MapOrNil(list.Items(), convert)
}

// Finding returns a finding at the node.
func (n *Node) Finding(kind finding.Kind, format string, args ...any) *finding.Finding {
	return finding.New(kind, n.Path, format, args...).At(n.Position)
}

// Record files the position of the node, and of all inside it, under their paths.
func (n *Node) Record(sources finding.Sources) { n.RecordAs(n.Path, sources) }

// RecordAs is Record for a node that supplies the value of another path.
func (n *Node) RecordAs(path string, sources finding.Sources) {
	sources[path] = finding.Source{Position: n.Position, Field: n.Path}
	for i, child := range n.Children {
		if n.Kind == List {
			child.RecordAs(finding.Item(path, i), sources)
		} else {
			child.RecordAs(finding.Path(path, child.Key), sources)
		}
	}
}
