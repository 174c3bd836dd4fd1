package stamp

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network"
)

// Of describes the models that fit one of a contract's networks. Their tensors have their own names.
func (e Expectation) Of(name string) Expectation {
	own := func(all []onnxfile.Tensor) (tensors []onnxfile.Tensor) {
		for _, tensor := range all {
			owner, ownName := contract.SplitTensorName(e.contract, tensor.Name)
			if owner == name {
				tensor.Name = ownName
				tensors = append(tensors, tensor)
			}
		}
		return tensors
	}
	e.Inputs, e.Outputs = own(e.Inputs), own(e.Outputs)
	e.Networks, e.network = nil, name
	return e
}

func (e Expectation) part(name string, model *onnxfile.Model) onnxfile.Part {
	own := e.Of(name)
	return onnxfile.Part{Name: name, Model: model, Inputs: own.Inputs, Outputs: own.Outputs}
}

// JoinArguments is what the command takes in place of one model, for a contract with these networks.
func JoinArguments(networks []string) string {
	return strings.Join(lists.Map(networks, func(name string) string { return name + "=FILE" }), " ")
}

// checkIsJoined refuses one network's file for a contract that has several.
func (e Expectation) checkIsJoined(model *onnxfile.Model) finding.List {
	if e.Networks == nil || model.IsJoined() || BakedAs(model) != nil {
		return nil
	}
	f := finding.New(finding.TermSet, "", "the contract has the networks %s, and this model does not join them",
		finding.Some(e.Networks, contract.MaxNetworks))
	f.WithHint("run: lockstep stamp CONTRACT " + JoinArguments(e.Networks) + " -o OUT")
	return finding.List{f.At(finding.Position{File: model.Path})}
}

// split gives the networks of a joined model, in the contract's order. Its tensors must have been checked.
func (e Expectation) split(model *onnxfile.Model) ([]onnxfile.Part, error) {
	found, err := model.Split()
	if err != nil {
		return nil, refuse("%v", err).At(finding.Position{File: model.Path}).Err()
	}
	byName := contract.ByName(found)
	var parts []onnxfile.Part
	for _, name := range e.Networks {
		if byName[name].Model == nil {
			return nil, refuse("the model has no network %q", name).At(finding.Position{File: model.Path}).Err()
		}
		parts = append(parts, e.part(name, byName[name].Model))
	}
	return parts, nil
}

// examineParts applies to each network the rules for a model of one, but for those of the rate.
func (e Expectation) examineParts(parts []onnxfile.Part) (all trial, findings finding.List) {
	for _, part := range parts {
		own := e.Of(part.Name)
		tried, refusals := own.examine(part.Model, nil, nil)
		for _, refusal := range refusals {
			refusal.Message = "as the network " + part.Name + ": " + refusal.Message
		}
		findings = append(findings, refusals...)
		all.vectors = append(all.vectors, tried.vectors...)
		all.needsLibrary = all.needsLibrary || tried.needsLibrary
		if tried.untested != nil && all.untested == nil {
			all.untested = fmt.Errorf("the network %s: %w", part.Name, tried.untested)
		}
	}
	return all, findings
}

// examineJoined is examine for a model that has been joined already.
func (e Expectation) examineJoined(model *onnxfile.Model, trainedHz *big.Rat) (trial, error) {
	if findings := e.checkIsJoined(model); findings != nil {
		return trial{}, findings
	}
	rules := slices.Concat([]Rule{unbakedRule}, e.tensorRules(),
		[]Rule{e.sameContractRule("stamp the unstamped exports")}, e.rateRules())
	facts := slices.Concat(stampFacts(model), tensorFacts(model), []fact{rateFact(trainedHz)})
	if findings := e.check(rules, facts, model.Path); findings != nil {
		return trial{}, findings
	}
	parts, err := e.split(model)
	if err != nil {
		return trial{}, err
	}
	tried, findings := e.examineParts(parts)
	return tried, findings.Err()
}

// Join is Apply for a contract with several networks. models has a file for each, by the network's name.
func Join(controller *lower.Controller, models map[string]*onnxfile.Model, options Options) (Stamped, error) {
	e := Expect(controller)
	parts := lists.Map(e.Networks, func(name string) onnxfile.Part { return e.part(name, models[name]) })
	tried, findings := e.examineParts(parts)
	findings = append(findings, e.check(e.rateRules(), []fact{rateFact(options.TrainedHz)}, "")...)
	if findings != nil {
		return Stamped{}, findings
	}
	joined, err := onnxfile.Join(parts)
	if err != nil {
		return Stamped{}, err
	}
	if err := e.checkConverted(parts, joined, tried.vectors); err != nil {
		return Stamped{}, err
	}
	return tried.stamp(controller, joined, options)
}

// checkConverted shows that each network which was moved to a later opset still gives the answers of its own file.
func (e Expectation) checkConverted(originals []onnxfile.Part, joined *onnxfile.Model, vectors []Vector) error {
	isConverted := func(part onnxfile.Part) bool { return part.Model.Opset() != joined.Opset() }
	if !slices.ContainsFunc(originals, isConverted) {
		return nil
	}
	parts, err := e.split(joined)
	if err != nil {
		return err
	}
	for i, part := range parts {
		own := vectorsOf(part.Name, vectors)
		if !isConverted(originals[i]) || own == nil {
			continue
		}
		n, err := network.Open(part.Model, part.Inputs, part.Outputs, network.Options{})
		if errors.Is(err, network.ErrNoExecutor) {
			continue
		}
		if err == nil {
			err = replay(own, n)
			n.Close()
		}
		if err != nil {
			const format = "%s cannot be moved from opset %d to %d, which another network has: %w. " +
				"Export the networks with one opset"
			return fmt.Errorf(format, part.Name, originals[i].Model.Opset(), joined.Opset(), err)
		}
	}
	return nil
}
