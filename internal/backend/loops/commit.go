package loops

import (
	"maps"
	"reflect"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// pendingWrite is the code of a write, and the other arrays that it reads.
type pendingWrite struct {
	ir.Write
	code  []Stmt
	reads map[*Array]bool
}

// commit orders the writes so that each still reads old values. Where no order does, a value goes through a local.
func (w *writer) commit(writes []ir.Write) {
	var pending []pendingWrite
	for _, write := range writes {
		planned := w.plan(write)
		if !safeInPlace(planned.code, w.slots[write.Slot]) {
			planned = w.planThroughLocal(write)
		}
		pending = append(pending, planned)
	}
	var ordered []Stmt
	spilled := 0
	for len(pending) > 0 {
		next := w.firstUnread(pending)
		if next < 0 {
			// The writes read each other's slots in a circle.
			spilled %= len(pending)
			pending[spilled] = w.planThroughLocal(pending[spilled].Write)
			spilled++
			continue
		}
		ordered = append(ordered, pending[next].code...)
		pending = slices.Delete(pending, next, next+1)
	}
	w.body = append(w.body, ordered...)
}

// firstUnread finds the first write whose slot no other reads, or gives -1.
func (w *writer) firstUnread(pending []pendingWrite) int {
	read := map[*Array]bool{}
	for _, write := range pending {
		maps.Copy(read, write.reads)
	}
	return slices.IndexFunc(pending, func(write pendingWrite) bool { return !read[w.slots[write.Slot]] })
}

func (w *writer) plan(write ir.Write) pendingWrite {
	slot := w.slots[write.Slot]
	code := w.assign(wholeView(slot, write.Value.Shape), write.Value)
	reads := map[*Array]bool{}
	walk(code, func(at Element, written bool) {
		if !written && at.Array != slot {
			reads[at.Array] = true
		}
	})
	return pendingWrite{write, code, reads}
}

// planThroughLocal computes a write's value before any slot changes.
func (w *writer) planThroughLocal(write ir.Write) pendingWrite {
	delete(w.homes, write.Value)
	w.store(write.Value)
	return w.plan(write)
}

// safeInPlace reports whether code that fills a slot front to back never reads an element of it that it has changed.
func safeInPlace(code []Stmt, slot *Array) bool {
	for _, stmt := range code {
		if !stmtSafeInPlace(stmt, slot) {
			return false
		}
	}
	return true
}

func stmtSafeInPlace(stmt Stmt, slot *Array) bool {
	var reads []Index
	noteRead := func(at Element, written bool) {
		if !written && at.Array == slot {
			reads = append(reads, at.Index)
		}
	}
	switch stmt := stmt.(type) {
	case For:
		return safeInPlace(stmt.Body, slot)
	case If:
		walkReads(stmt.Condition, noteRead)
		return reads == nil && safeInPlace(stmt.Then, slot) && safeInPlace(stmt.Else, slot)
	}
	walk([]Stmt{stmt}, noteRead)
	return !slices.ContainsFunc(reads, func(read Index) bool { return !stillOld(stmt, read) })
}

// stillOld reports whether a statement that writes an array reads a place in it that has not been written yet.
func stillOld(stmt Stmt, read Index) bool {
	switch stmt := stmt.(type) {
	case Assign:
		return reflect.DeepEqual(read, stmt.To.Index)
	case Copy:
		fixed := len(read.Terms) == 0 && len(stmt.To.Index.Terms) == 0
		return fixed && read.Offset >= stmt.To.Index.Offset
	}
	return false
}
