package diff

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) reference() {
	older, newer := d.old.Reference, d.new.Reference
	p := at("reference")
	if (older == nil) != (newer == nil) {
		d.noteFormulas(d.add(finding.Lookahead, Behavior, p, "",
			"the reference %s comes out of the model", comesOrGoes(newer != nil)))
	}
	if older == nil || newer == nil {
		return
	}
	signals := paired(older.Signals, newer.Signals, (*pb.NamedFormula).GetName, func(a, b *pb.NamedFormula) {
		source := at(finding.Path("reference.from_model", b.Name))
		d.formula(source, contract.RefPrefix+b.Name, a.Formula, b.Formula, false)
	})
	if signals.any() {
		d.add(finding.TermSet, Behavior, p.field("from_model"), "", "the reference from the model %s", signals)
	}
	if differs(older, newer, "priming") {
		d.add(finding.Lookahead, Behavior, p.field("priming"), "",
			"the priming run has other inputs: an episode starts from another frame")
	}
	d.fields(older, newer, p, "").except("signals", "priming").rest()
}
