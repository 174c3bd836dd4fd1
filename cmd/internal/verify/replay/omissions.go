package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The omissions that a caller may know better about.
const (
	TheDeployment = "the deployment"
	TheGains      = "the gains"
	TheNetwork    = "the network"
	TheOutputs    = "the outputs, which were recovered from the targets as far as those show them"
)

// wantedKeys lists the inputs, and each channel that is more than a constant.
func (c *comparison) wantedKeys() (inputs, channels []string) {
	for _, name := range c.inputNames() {
		inputs = append(inputs, "inputs."+name)
	}
	for _, output := range c.Program.Act().Outputs {
		channel := slices.Index(contract.Channels, output.Port.Name)
		if channel < 0 || slices.ContainsFunc(c.Contract.Robot.Joints, func(joint *pb.Joint) bool {
			formula := *contract.ChannelFormulas(joint.Command)[channel]
			return formula != "0" && formula != "kp" && formula != "kd"
		}) {
			channels = append(channels, trace.ChannelKey(c.Contract, output.Port.Name))
		}
	}
	return inputs, channels
}

// comparedNothing does not count gains that are constant, which would agree under any policy.
func (c *comparison) comparedNothing() bool {
	inputs, channels := c.wantedKeys()
	if c.report.StoppedTicks > 0 && len(c.seen) > 0 {
		return false
	} else if c.recoveredTicks == c.report.Ticks {
		channels = nil // they would agree whatever they held
	}
	wasSeen := func(key string) bool { return c.seen[key] > 0 }
	networks := lists.Map(contract.Names(c.Program.Networks()), networkKey)
	return !slices.ContainsFunc(slices.Concat(inputs, channels, networks), wasSeen)
}

// gaps lists the wanted keys that some ticks lack. A stopped robot's network is given nothing.
func (c *comparison) gaps() (gaps []Gap) {
	inputs, channels := c.wantedKeys()
	for i, key := range inputs {
		// Images are large, so a log may well hold few.
		isImage := i >= len(c.Inputs)
		wanted := c.ticksOf(key)
		if c.seen[key] < wanted && (!isImage || c.seen[key] == 0) {
			gaps = append(gaps, Gap{key, c.seen[key]})
		}
	}
	for _, key := range channels {
		if c.seen[key] < c.report.Ticks-c.report.StoppedTicks {
			gaps = append(gaps, Gap{key, c.seen[key]})
		}
	}
	return gaps
}

// ticksOf counts the ticks on which the network of an input ran.
func (c *comparison) ticksOf(key string) int {
	due := c.networkTicks[c.owner(strings.TrimPrefix(key, "inputs."))]
	return min(due, c.report.Ticks-c.report.StoppedTicks)
}

// partly words what was compared on too few ticks, or gives nothing.
func partly(what string, compared, wanted int) []string {
	switch {
	case compared >= wanted:
		return nil
	case compared == 0:
		return []string{what}
	}
	return []string{fmt.Sprintf("%s on %d of %d ticks", what, wanted-compared, wanted)}
}

// networkOmissions words what was not compared of a network. lacksInputs tells that some input never was.
func (c *comparison) networkOmissions(name string, lacksInputs bool) []string {
	what, outputs := TheNetwork, "outputs"
	if name != "" {
		what += " " + name
		outputs = "the outputs of " + name
	}
	compared, due := c.seen[networkKey(name)], c.networkTicks[name]
	switch {
	case due == 0 && name != "":
		return []string{what + ", which never ran"}
	case c.networkFailures[name] != nil && compared == 0:
		return []string{fmt.Sprintf("%s (%v)", what, c.networkFailures[name])}
	case (c.options.Network != nil || c.report.Executor != "") && compared == 0:
		return []string{outputs}
	case c.options.Network != nil || c.options.OwnNetwork != nil || lacksInputs:
		return partly(what, compared, due)
	}
	return nil
}

// choiceOmissions words each switch whose choices neither the trace nor the model showed.
func (c *comparison) choiceOmissions() (all []string) {
	for _, group := range c.Contract.Switches {
		choices, byModel := 0, 0
		for _, name := range contract.Alternatives(c.Contract, group.Name) {
			choices += c.networkTicks[name]
			byModel += c.seen[networkKey(name)]
		}
		what := "which network the switch " + group.Name + " ran"
		all = append(all, partly(what, max(byModel, c.seen[choiceKey(group.Name)]), choices)...)
	}
	return all
}

// omissions words all that was not compared.
func (c *comparison) omissions() []string {
	all := []string{}
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	report, running := c.report, c.report.Ticks-c.report.StoppedTicks
	if report.Skipped > 0 {
		add("the ticks after dropped ones (%d)", report.Skipped)
	}
	if running == 0 {
		add("the policy, as the robot is stopped throughout")
	}
	inputs, channels := c.wantedKeys()
	lacksInputs := map[string]bool{}
	for _, key := range inputs {
		all = append(all, partly(key, c.seen[key], c.ticksOf(key))...)
		if c.seen[key] == 0 {
			lacksInputs[c.owner(strings.TrimPrefix(key, "inputs."))] = true
		}
	}
	for _, key := range channels {
		all = append(all, partly(key, c.seen[key], running)...)
	}
	if c.recoveredTicks > 0 {
		add(TheOutputs)
	}
	if c.lacksGains(channels) {
		add(TheGains)
	}
	if c.unknownStops > 0 {
		add("what the stop holds on %d of %d stopped ticks", c.unknownStops, report.StoppedTicks)
	}
	for _, network := range c.Program.Networks() {
		all = append(all, c.networkOmissions(network.Name, lacksInputs[network.Name])...)
		if idle := c.idleTicks[network.Name]; idle > 0 {
			add("the runs of %s that the contract does not have (%d)", network.Name, idle)
		}
	}
	all = append(all, c.choiceOmissions()...)
	if !report.OnRobot && contract.HasRawValues(c.Contract) {
		add(TheDeployment)
	}
	return all
}

// lacksGains reports whether the command has constant gains that no tick records.
func (c *comparison) lacksGains(channels []string) bool {
	for _, output := range c.Program.Act().Outputs {
		key := output.Port.Name
		if (key == "kp" || key == "kd") && c.seen[key] == 0 && !slices.Contains(channels, key) {
			return true
		}
	}
	return false
}
