package lower

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

const actionPrefix = "action."

// chunkRows holds what formulas make of the output's rows.
//
// A chunk's rows are worked out together, on the tick of the run and with that tick's signals. Only then are they
// queued or blended, so an ensemble averages poses in one frame, and not in the frames of several ticks.
type chunkRows struct {
	// inRows tells that the formula at hand is computed for all rows of a chunk at once.
	inRows bool
	// computed has the values of action.from_row, and played those of this tick. computing are under way.
	computed, played map[string]value
	computing        []string
	// weightSum is the weight of this tick's rows, once they are played.
	weightSum *ir.Node
	// whenAsked has the copies that asWhenAsked has made.
	whenAsked map[*ir.Node]*ir.Node
}

// outputRows gives the action's output. A chunk has a row for each tick, from its first row on.
func (l *lowering) outputRows() *ir.Node {
	action := l.Contract.Action
	if action.Chunk == nil {
		return l.output(action.Output)
	}
	n, _ := l.newOutput(action.Output)
	horizon := int(action.Chunk.Horizon)
	n = l.b.Reshape(n, horizon, n.Shape.Size()/horizon)
	if action.Chunk.FirstRow == 0 {
		return n
	}
	return ir.Hinted(l.b.Pick(n, 0, ir.Span(int(action.Chunk.FirstRow), horizon)...), "playable_rows")
}

// rowsOfChunk tags a chunk's rows as the future steps that they are.
func (l *lowering) rowsOfChunk() (tags rows) {
	for step := range contract.PlayableRows(l.Contract.Action.Chunk) {
		tags.steps = append(tags.steps, step)
	}
	return tags
}

func (l *lowering) isOfChunk(v value) bool { return l.action.inRows && v.rows.equal(l.rowsOfChunk()) }

// wholeRow is what action.row stands for.
func (s *scope) wholeRow() value {
	row := value{node: s.outputRows()}
	if s.Contract.Action.Chunk == nil {
		return row
	}
	row.rows = s.rowsOfChunk()
	return s.inThisTick("row", row)
}

// rowValue gives the entry of action.from_row that a name stands for, or nil.
func (l *lowering) rowValue(name string) *pb.NamedFormula {
	member, isMember := strings.CutPrefix(name, actionPrefix)
	if !isMember {
		return nil
	}
	return contract.ByName(l.Contract.Action.FromRow)[member]
}

// fromRow is what action.NAME stands for.
func (s *scope) fromRow(named *pb.NamedFormula, joints []string) value {
	if slices.Contains(s.action.computing, named.Name) {
		s.fail(finding.Invalid, "%s is defined in terms of itself", actionPrefix+named.Name)
	}
	const longestChain = 100
	if len(s.action.computing) > longestChain {
		s.fail(finding.TooLarge, "the values of action.from_row may build on each other %d deep", longestChain)
	}
	if _, isKnown := s.action.computed[named.Name]; !isKnown {
		s.computeFromRow(named)
	}
	return s.restrict(s.inThisTick(named.Name, s.action.computed[named.Name]), joints, actionPrefix+named.Name)
}

func (l *lowering) computeFromRow(named *pb.NamedFormula) {
	wasInRows, outer := l.action.inRows, l.action.computing
	defer func() { l.action.inRows, l.action.computing = wasInRows, outer }()
	l.action.inRows = l.Contract.Action.Chunk != nil
	l.action.computing = append(outer, named.Name)

	s := l.newScope(finding.Path("action.from_row", named.Name), acting).over(l.driven())
	v := s.evaluate(named.Formula)
	if v.kind == duration {
		v = s.asNumbers(v)
	}
	if l.action.inRows && !l.isOfChunk(v) {
		if v.rows.count() > 1 {
			s.fail(finding.Lookahead, "the formula has rows of its own, at the future steps %v", v.rows.steps)
		}
		v.rows = l.rowsOfChunk()
		v.node = l.b.Broadcast(l.b.Flatten(v.node), ir.Shape{v.rows.count(), v.width()})
		v.exact, v.sums = nil, nil
	}
	ir.Named(v.node, "row_"+named.Name)
	if l.action.computed == nil {
		l.action.computed = map[string]value{}
	}
	l.action.computed[named.Name] = v
}

// inThisTick gives a formula outside the chunk this tick's part of a value that has the chunk's rows.
func (s *scope) inThisTick(name string, v value) value {
	if s.Contract.Action.Chunk == nil || s.action.inRows {
		return v
	}
	if played, isKnown := s.action.played[name]; isKnown {
		return played
	}
	s.checkSize(v.node.Shape.Size())
	played := v
	played.rows, played.sums = rows{}, nil
	played.node = s.playChunks(name+"_rows", s.b.Apply(ir.Cast, v.node), v.kind)
	ir.Named(played.node, "played_"+name)
	if s.action.played == nil {
		s.action.played = map[string]value{}
	}
	s.action.played[name] = played
	return played
}

// checkRowsAreRead refuses what would be computed for nothing.
func (l *lowering) checkRowsAreRead() {
	action := l.Contract.Action
	for _, named := range action.FromRow {
		if _, isRead := l.action.computed[named.Name]; !isRead {
			failWith("read it as "+actionPrefix+named.Name+", for instance in action.channels", finding.Invalid,
				finding.Path("action.from_row", named.Name), "has no effect: nothing reads it")
		}
	}
	if action.Chunk != nil && len(action.Joints) == 0 && l.action.played == nil {
		failWith("read action.row, or a value of action.from_row, in action.channels", finding.TermSet,
			"action.chunk", "has no effect: the action drives no joints, and no formula reads its rows")
	}
}
