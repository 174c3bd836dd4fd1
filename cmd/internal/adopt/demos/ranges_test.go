package demos_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/cmd/internal/adopt/demos"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestRangesAgreeWithTheSortedValuesAndReplaceOtherStatistics(t *testing.T) {
	base := testkit.WriteFile(t, "base.cue", testkit.ArmsText(t, parquetColumns))
	loaded := testkit.Load(t, base)
	var waist []float64
	keepWaist := inEach(func(f *frame) { waist = append(waist, float64(f.State[0])) })
	dataset := open(t, recording{episodes: 3, edit: keepWaist}.write(t), loaded.Contract)
	slices.Sort(waist)
	quantile := func(share float64) float64 {
		rank := share * float64(len(waist)-1)
		below := int(rank)
		return waist[below] + (rank-float64(below))*(waist[below+1]-waist[below])
	}
	for kind, want := range map[string][]float64{
		demos.MinMax:    {waist[0], waist[len(waist)-1]},
		demos.Quantiles: {quantile(0.01), quantile(0.99)},
	} {
		n, err := dataset.Normalize(dataset.NewSplit(0, 0), kind, 0.01)
		testkit.Must(t, err)
		overlay, err := n.Overlay(base, 0, loaded.Sources)
		testkit.Must(t, err)
		stored := contract.ByName(testkit.LoadText(t, string(overlay)).Contract.Normalization.State)["left_waist"]
		got := []float64{stored.Range.GetMin(), stored.Range.GetMax()}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1.0/65536)); diff != "" {
			t.Errorf("%s: %s", kind, diff)
		}
	}
}
