package cuewrite

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// signal leaves out what a standard signal has already.
func (w *Writer) signal(signal *pb.Signal) Struct {
	fields := w.plain(signal, "name")
	if slices.Equal(signal.Shape, []int64{int64(len(signal.Names))}) {
		fields = fields.Without("shape")
	}
	if standard := resolve.Standard().Get("signals").Get(signal.Name); standard != nil {
		return beyond(standard, fields)
	}
	// To declare one of these is to replace it whole.
	if standard := resolve.Standard().Get("per_body").Get(signal.Name); standard != nil {
		if len(beyond(standard, fields)) == 0 {
			return nil
		}
	}
	return fields
}

// beyond returns the fields in which a signal differs from a standard one.
func beyond(standard *cuetree.Node, fields Struct) Struct {
	return slices.DeleteFunc(slices.Clone(fields), func(field Field) bool {
		usual := standard.Get(field.Key)
		if field.Key == "frame" && usual.String() == "root" {
			return true // the resolved contract has the root's name there
		}
		return usual != nil && text(field.Value) == text(valueOf(usual))
	})
}

// valueOf converts text, a truth value or a list of those.
func valueOf(node *cuetree.Node) any {
	switch node.Kind {
	case cuetree.Bool:
		return node.Bool
	case cuetree.List:
		return packed(lists.Map(node.Children, valueOf))
	}
	return node.Text
}
