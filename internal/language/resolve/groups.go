package resolve

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// edgeOfGroup is a field that no file can state. It marks the first term of a group that has frames of its own, and
// the term after that group.
const edgeOfGroup = "edge of group"

// mostGroupedTerms limits how many terms all uses of groups may give together.
const mostGroupedTerms = 1 << 14

// entryFields are those that an entry for a group may have.
var entryFields = []string{
	"group", "name", "description", "history", "new_block", "delay", "delay_fill", "steps", "clip", "params",
}

// expansion puts the terms of groups in the place of the entries that name them.
type expansion struct {
	*resolver
	groups *node
	used   map[string]bool
	terms  int
}

// expandGroups copies a contract, with plain terms in all of its inputs.
func (r *resolver) expandGroups(root *node) *node {
	e := &expansion{resolver: r, groups: root.Get("groups"), used: map[string]bool{}}
	for _, path := range [][]string{{"inputs"}, {"networks", "*", "inputs"}, {"training", "critic"}} {
		root = e.under(root, append(path, "*", "terms"))
	}
	for _, group := range e.groups.Items() {
		if !e.used[group.Key] && r.List == nil {
			r.refuse(group, finding.TermSet, "has no effect: no input uses the group").
				WithHint(`add {group: "` + group.Key + `"} to an input's terms`)
		}
	}
	return root
}

// under copies a node, and expands the lists of terms at a path in it. "*" stands for any key.
func (e *expansion) under(section *node, path []string) *node {
	copied := section.Without()
	if len(path) == 0 {
		copied.Children = e.list(section.Children)
		return copied
	}
	for i, field := range copied.Children {
		if path[0] == "*" || path[0] == field.Key {
			copied.Children[i] = e.under(field, path[1:])
		}
	}
	return copied
}

func (e *expansion) list(entries []*node) (terms []*node) {
	var edges []int
	for _, entry := range entries {
		if entry.Get("group") == nil {
			terms = append(terms, entry.Without())
			continue
		}
		start := len(terms)
		terms = append(terms, e.members(entry)...)
		if firstStated(entry.Get("history"), "frames", "ages") != nil {
			edges = append(edges, start, len(terms))
		}
	}
	for _, at := range edges {
		if at < len(terms) {
			terms[at].Children = append(terms[at].Children, &node{Kind: cuetree.Bool, Key: edgeOfGroup})
		}
	}
	return terms
}

// members gives the terms that an entry for a group stands for.
func (e *expansion) members(entry *node) (terms []*node) {
	name := entry.Get("group")
	group := e.groups.Get(name.Text)
	e.used[name.Text] = true
	e.terms += len(group.Items())
	switch {
	case group == nil:
		known := cuetree.Each(e.groups, func(group *node) string { return group.Key })
		e.refuse(name, finding.UnknownName, "there is no group %q under groups", name.Text).
			WithHint(finding.Suggest(name.Text, known))
		return nil
	case len(group.Children) == 0:
		e.refuse(group, finding.TermSet, "the list is empty")
	case e.terms > mostGroupedTerms:
		e.refuse(entry, finding.TooLarge, "groups may give %d terms in all", mostGroupedTerms)
		return nil
	}
	for _, field := range entry.Without(entryFields...).Children {
		e.refuse(field, finding.Invalid, "an entry for a group cannot have %s", field.Key).
			WithHint("state it on the terms of " + group.Path)
	}
	for _, member := range group.Children {
		terms = append(terms, e.member(member, entry))
	}
	for _, param := range entry.Get("params").Items() {
		if !slices.ContainsFunc(terms, func(term *node) bool { return term.Get("params").Get(param.Key) == param }) {
			e.idle(param, finding.UnknownName, "no formula of the group uses it")
		}
	}
	if stated := entry.Get("new_block"); stated != nil && terms != nil {
		set(terms[0], stated)
	}
	return terms
}

// member copies one of a group's terms, with what the entry says of all of them.
func (e *expansion) member(member, entry *node) *node {
	term := member.Without()
	if inner := term.Get("group"); inner != nil {
		e.refuse(inner, finding.TermSet, "a group cannot hold another").WithHint("list both in the input's terms")
	}
	if prefix := entry.Get("name"); prefix != nil && term.Get("name") != nil {
		name := term.Get("name").Without()
		name.Text = prefix.Text + "_" + name.Text
		set(term, name)
	}
	set(term, inheritHistory(entry.Get("history"), term.Get("history")))
	for _, key := range []string{"description", "delay", "delay_fill", "steps"} {
		if term.Get(key) == nil {
			set(term, entry.Get(key))
		}
	}
	e.shareClip(term, entry.Get("clip"))
	shareParams(term, entry.Get("params"))
	return term
}

// shareClip limits a term after its scale.
func (e *expansion) shareClip(term, clip *node) {
	if clip == nil {
		return
	}
	if own := term.Get("clip"); own != nil {
		e.refuse(clip, finding.Clip, "%s has a clip of its own", term.Path).WithHint("use the tensor's clip")
	}
	set(term, clip)
	order := &node{Kind: cuetree.String, Key: "order", Text: "scale_then_clip"}
	order.Path, order.Position = clip.Path, clip.Position
	set(term, order)
}

// shareParams gives a term those of some parameters that its formula uses.
func shareParams(term, params *node) {
	expr, err := formula.Parse(term.Get("formula").String())
	if params == nil || err != nil {
		return
	}
	used := params.Without()
	used.Children = slices.DeleteFunc(used.Children, func(param *node) bool { return !expr.Mentions(param.Key) })
	set(term, overlaid(term.Get("params"), used))
}

// set gives a struct a field, in place of any with its key. It ignores nil.
func set(section, field *node) {
	if field != nil {
		section.Children = append(section.Without(field.Key).Children, field)
	}
}
