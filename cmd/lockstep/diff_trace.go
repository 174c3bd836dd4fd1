package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/cmd/internal/verify/impact"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// measure adds to a comparison what the change does on the trace. If the two sides cannot both run on it, the
// findings still stand, and the text says why there are no figures.
func (job *diffJob) measure(older, newer *diff.Source, result *diffResult) error {
	if job.model != "" && networkOf(older) != nil && networkOf(newer) != nil {
		return errors.New("--model is the network for a side that has none, and both sides are models")
	}
	var c *pb.Contract
	if older.IsWhole() {
		c = older.Contract.Contract
	}
	err := job.readTrace(job.command, c, job.trace, func(ticks *trace.Reader) (err error) {
		weightsDiffer := result.WeightsDiffer != nil && *result.WeightsDiffer
		if weightsDiffer && (networkOf(older) == nil || networkOf(newer) == nil) {
			return notRunnable("the weights differ, and only ONNX that is not baked can be run")
		}
		result.Trace, err = job.runBoth(older, newer, !weightsDiffer, ticks)
		return err
	})
	if errors.Is(err, impact.ErrNeedsNetwork) {
		err = notRunnable("%v. Give --model", err)
	}
	if misfit, isMisfit := errors.AsType[finding.List](err); isMisfit {
		result.Omit("the motor commands, as " + job.copies.renamed(misfit[0].Message))
		return nil
	} else if err != nil {
		return err
	}
	outputs := "the recorded outputs"
	switch {
	case !result.Trace.RanNetworks:
	case job.networkPath(older, newer) == job.networkPath(newer, older):
		outputs = "the network of " + job.copies.renamed(job.networkPath(older, newer))
	default:
		outputs = "each side's network"
	}
	if result.Trace.OwnActions {
		outputs += ", which sees its own earlier actions and so may drift"
	}
	heading := fmt.Sprintf("On the %s of %s, with %s", counted(result.Trace.Ticks, "tick"), job.trace, outputs)
	result.Tables = append(result.Tables, diff.Table{Heading: heading, Rows: result.Trace.Rows()})
	for _, omission := range result.Trace.NotCompared {
		result.Omit(omission)
	}
	return nil
}

// networkPath names the file whose network a side runs.
func (job *diffJob) networkPath(side, other *diff.Source) string {
	if networkOf(side) != nil {
		return side.Path
	}
	return cmp.Or(job.model, other.Path)
}

func notRunnable(format string, args ...any) error {
	return finding.New(finding.MetadataGap, "", format, args...).Err()
}

// runBoth gives each side its own network, or else that of --model, or else the other side's.
func (job *diffJob) runBoth(
	older, newer *diff.Source, sameWeights bool, ticks *trace.Reader,
) (_ *impact.Result, err error) {
	var given *onnxfile.Model
	if job.model != "" {
		if given, err = onnxfile.Read(job.model); err != nil {
			return nil, err
		}
	}
	for _, source := range []*diff.Source{older, newer} {
		if !source.IsWhole() {
			return nil, notRunnable("%s is no whole contract", source.Path)
		}
	}
	// Few traces hold every image, so such a network runs only if it must.
	runsNetworks := len(older.Contract.Contract.Cameras) == 0 || given != nil || !sameWeights
	var sides []impact.Side
	for _, source := range []*diff.Source{older, newer} {
		side := impact.Side{Controller: source.Contract.Controller}
		if model := cmp.Or(networkOf(source), given, networkOf(older), networkOf(newer)); model != nil && runsNetworks {
			if side.Network, err = stamp.Network(side.Controller, model, network.Options{}); err != nil {
				return nil, err
			}
			defer side.Network.Close()
		}
		sides = append(sides, side)
	}
	return impact.Measure(sides[0], sides[1], sameWeights, ticks)
}

// networkOf is nil unless a side is a model whose network can be run by itself.
func networkOf(source *diff.Source) *onnxfile.Model {
	if source.Model == nil || stamp.BakedAs(source.Model) != nil {
		return nil
	}
	return source.Model
}
