// Package resolve turns a contract as written into a resolved contract at its tuned rate:
// patterns expanded, defaults filled, and lists in their canonical order.
package resolve

import (
	"cmp"
	"math/big"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

type node = cuetree.Node

// Standard returns the signals and modes that every contract has.
var Standard = sync.OnceValue(func() *cuetree.Node {
	standard, err := cuetree.Evaluate(cuetree.LibraryPrefix + "standard/standard.cue")
	if err != nil {
		panic(err)
	}
	return standard
})

// Contract resolves a value that has passed the schema's check, and records its positions in
// sources. The result is at the tuned rate; controlHz is the rate that it is to be moved to.
func Contract(root *node, sources finding.Sources) (c *pb.Contract, controlHz *big.Rat, findings finding.List) {
	return (&resolver{sources: sources, root: root}).contract()
}

// Draft is Contract for a value whose holes were taken out, so that some of what is needed may be missing.
func Draft(root *node, sources finding.Sources) (c *pb.Contract, controlHz *big.Rat, findings finding.List) {
	return (&resolver{sources: sources, root: root, isFragment: true}).contract()
}

func (r *resolver) contract() (c *pb.Contract, controlHz *big.Rat, findings finding.List) {
	r.c = &pb.Contract{Name: r.root.Get("name").String(), Description: r.root.Get("description").String()}
	root := r.expandGroups(r.root)
	root.Record(r.sources)
	for layer := root; layer != nil; layer = layer.Base {
		for _, robot := range []*node{layer.Get("robot"), layer.Get("deployment").Get("robot")} {
			for _, joint := range robot.Get("joints").Items() {
				r.everJoints = append(r.everJoints, joint.Key)
			}
		}
	}
	// Everything else is in terms of the joints.
	r.robot(root.Get("robot"), root.Get("joints"))
	if r.List != nil {
		return nil, nil, r.List
	}
	controlHz = r.time(root.Get("time"), root.Get("training"))
	r.actuators(root.Get("actuators"))
	tensors := r.networks(root)
	r.signals(root.Get("signals"))
	r.constants(root.Get("constants"))
	r.c.Values = r.namedFormulas(root.Get("values"))
	r.state(root.Get("state"))
	r.c.Inputs = r.inputs(tensors.Get("inputs"), root.Get("action").Get("joints"))
	r.training(root.Get("training"), root.Get("action").Get("joints"))
	r.images(tensors.Get("images"), root.Get("cameras"))
	r.reference(root.Get("reference"))
	r.playback(root)
	// The action is derived from the actuators.
	if r.List == nil {
		r.action(root.Get("action"))
		r.outputs(tensors.Get("outputs"), tensors.Get("recurrent"), root.Get("action").Get("output"))
		r.normalization(root.Get("normalization"))
	}
	r.recordTensors(tensors)
	// This comes last, as it may add joints that nothing else is to see.
	r.deployment(root.Get("deployment"), root.Get("robot"), root.Get("time"))
	return r.c, controlHz, r.List
}

type resolver struct {
	finding.List
	c       *pb.Contract
	sources finding.Sources
	// root is the whole contract as it was written.
	root *node
	// everJoints lists the robot's joints, and those that it had in a file that the contract extends.
	everJoints []string
	// isFragment tells that the rest of the contract is not at hand, and may state what this part leaves out.
	isFragment bool
}

func (r *resolver) refuse(at *node, kind finding.Kind, format string, args ...any) *finding.Finding {
	f := at.Finding(kind, format, args...)
	r.List = append(r.List, f)
	return f
}

// idle refuses a field that is stated where it would do nothing.
func (r *resolver) idle(at *node, kind finding.Kind, reason string) {
	if at != nil && !r.isFragment {
		r.refuse(at, kind, "has no effect: %s", reason)
	}
}

// sorted lists a struct's fields by name.
func sorted(n *node) []*node {
	return slices.SortedFunc(slices.Values(n.Items()), func(a, b *node) int { return cmp.Compare(a.Key, b.Key) })
}

func names(list *node) []string    { return cuetree.Each(list, (*node).String) }
func numbers(list *node) []float64 { return cuetree.Each(list, (*node).Float) }
func integers(list *node) []int64  { return cuetree.Each(list, (*node).Int) }

// firstStated returns the first of some fields that a section has, or nil.
func firstStated(section *node, keys ...string) *node {
	for _, key := range keys {
		if field := section.Get(key); field != nil {
			return field
		}
	}
	return nil
}

// optional is a number that may be absent or "unknown".
func optional(n *node) *float64 {
	if !n.Is(cuetree.Number) {
		return nil
	}
	return new(n.Float())
}

// word reads an enum from the word that the schema allows for it.
func word[E contract.Enum](n *node) E { return contract.FromWord[E](n.String()) }

// interval reads a limit: one number for plus and minus, or a pair.
func interval(n *node) *pb.Range {
	switch {
	case n.Is(cuetree.Number):
		return &pb.Range{Min: new(-n.Float()), Max: new(n.Float())}
	case n.Is(cuetree.List):
		return &pb.Range{Min: new(n.Children[0].Float()), Max: new(n.Children[1].Float())}
	}
	return nil
}
