package resolve

import (
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) reference(source *node) {
	if source == nil {
		return
	}
	r.c.Reference = &pb.Reference{
		Signals: r.namedFormulas(source.Get("from_model")),
		Align:   word[pb.Reference_Align](source.Get("align")),
	}
	for _, input := range sorted(source.Get("priming")) {
		priming := &pb.Constant{Name: input.Key, Values: []float64{input.Float()}}
		r.c.Reference.Priming = append(r.c.Reference.Priming, priming)
	}
}
