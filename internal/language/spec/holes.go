package spec

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// HoleKey marks a hole, which stands in for a value that nobody has stated yet: {TODO: "what to supply"}.
const HoleKey = "TODO"

func isHole(node *cuetree.Node) bool { return node.Get(HoleKey).Is(cuetree.String) }

// holes returns a finding for each hole in a value.
func holes(node *cuetree.Node) (findings finding.List) {
	if isHole(node) {
		return finding.List{node.Finding(finding.Hole, "%s", node.Get(HoleKey).Text)}
	}
	for _, child := range node.Children {
		findings = append(findings, holes(child)...)
	}
	return findings
}
