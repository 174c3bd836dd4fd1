package lower

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// A signal of the reference that no clip gives comes from the caller, in the clip's world. The player aligns it with
// the rest. One that it cannot align stops only a clip from being played: a caller may still supply every signal.

// findOwnSignals lists the caller's signals that the player aligns, and asks about the first that it cannot.
func (p *playing) findOwnSignals() {
	for _, name := range slices.Sorted(maps.Keys(p.signalPorts)) {
		refusal := contract.AlignmentQuestion(p.Contract, p.signals[name])
		switch {
		case p.columns[name] != nil || !p.aligns(name):
		case p.fresh.ports[name] != nil:
			refusal = finding.New(finding.Anchor, finding.Path("signals", name),
				"a clip's alignment turns %s once in a tick, and the command reads fresh.%[1]s between ticks", name).
				WithHint("read it without fresh")
		default:
			p.Own = append(p.Own, name)
		}
		p.Refusal = cmp.Or(p.Refusal, refusal)
	}
}

// alignOwn aligns one of the caller's signals in place. It checks nothing, and leaves a bad value bad for Observe.
func (p *playing) alignOwn(signal *pb.Signal) {
	b, port := p.b, p.signalPorts[signal.Name]
	name := strings.TrimPrefix(signal.Name, contract.RefPrefix)
	shape := ir.Shape{1, port.Shape.Size()}
	lastGiven := &ir.Slot{Name: "last_given_" + name, DType: ir.Float32, Shape: shape, Lasts: true}
	lastAligned := &ir.Slot{Name: "last_aligned_" + name, DType: ir.Float32, Shape: shape, Lasts: true}
	read := func(slot *ir.Slot) *ir.Node { return b.Reshape(b.Read(ir.Follow, slot), port.Shape...) }

	// A caller that sets the signal only once hands back the stage's own result, which must not be turned again.
	raw := b.Input(ir.Follow, port)
	gaps := ir.Hinted(b.Apply(ir.Abs, b.Apply(ir.Sub, raw, read(lastAligned))), name+"_gaps")
	change := ir.Hinted(b.Reduce(ir.Sum, b.Flatten(gaps), 0), name+"_change")
	isResult := ir.Hinted(b.Apply(ir.LessEqual, change, b.Floats(0)), name+"_is_aligned")
	given := ir.Named(b.Apply(ir.Select, isResult, read(lastGiven), raw), "given_"+name)

	rows := given
	if signal.Type == pb.Signal_QUATERNION {
		rows = ir.Hinted(b.Gather(given, len(given.Shape)-1, p.quaternionPlaces), name+"_wxyz")
	}
	aligned := p.inCallerOrder(signal, p.align.apply(signal, rows))
	p.stage.Inputs = append(p.stage.Inputs, port)
	p.stage.Write(lastGiven, b.Reshape(given, shape...))
	p.stage.Write(lastAligned, b.Reshape(aligned, shape...))
	p.give(signal, aligned)
}
