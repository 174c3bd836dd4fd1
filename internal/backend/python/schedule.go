package python

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// scheduleSections returns the parts of a controller that say what runs when. A part that it lacks is empty.
func (c *class) scheduleSections() map[string]string {
	signals := c.Program.Observe().Inputs
	sections := map[string]string{
		"NetworkDue":  emit.SlotName(c.NetworkDue, c.slotRef),
		"PicturesDue": emit.SlotName(c.PicturesDue, c.slotRef),
		"TensorType":  c.tensorType(),
		"ClearTick":   c.section(2, c.clearTick),
		"Draw":        c.draw(),
		"Optional":    marker(slices.ContainsFunc(signals, c.isOptional)),
		"Exact":       marker(slices.ContainsFunc(signals, func(port *ir.Port) bool { return port.DType != ir.Float32 })),
		"Needs":       "",
		"Infer":       "",
	}
	rounds := c.Rounds(emit.Spelling{Step: words.Snake, Network: quote, Slot: c.slotRef})
	if rounds != nil {
		sections["Needs"] = c.section(2, func() { c.needs(rounds) })
		sections["Infer"] = c.section(2, func() { c.infer(rounds) })
	}
	return sections
}

// marker is a section that only tells a template whether to have some fixed text.
func marker(has bool) string {
	if has {
		return "yes"
	}
	return ""
}

func (c *class) clearTick() {
	for _, flag := range emit.TickFlags(c.Program) {
		c.text.Line("self._%s = False", flag)
	}
}

// needs writes a branch for each network.
func (c *class) needs(rounds []emit.Round) {
	for _, round := range rounds {
		for _, network := range round.Networks {
			due := network.Due
			switch {
			case c.library == jax && due == "":
				due = "jnp.asarray(True)"
			case c.library == jax:
				due += "[0]"
			case c.batched && due == "":
				due = "torch.ones_like(self.memory.faults, dtype=torch.bool)"
			case c.batched:
				due = "self." + due + "[:, 0].clone()"
			case due == "":
				due = "True"
			}
			c.text.Line("if network == %s:", network.ID)
			c.text.Line("%sreturn %s", indent, due)
		}
	}
}

func (c *class) infer(rounds []emit.Round) {
	for _, round := range rounds {
		if round.Feed != "" && c.library == jax {
			c.text.Line("fed, memory = self.%s(memory, outputs)", round.Feed)
			c.text.Line("inputs = {**inputs, **fed}")
		} else if round.Feed != "" {
			c.text.Line("inputs.update(self.%s(outputs))", round.Feed)
		}
		for _, network := range round.Networks {
			line := "outputs.update(binding.run_network(" + network.ID + ", inputs, run))"
			if !c.pure && network.Due != "" {
				c.text.Line("if %s:", network.Due)
				line = indent + line
			}
			c.text.Line("%s", line)
		}
	}
}

// draw spells the dict of the random signals.
func (c *class) draw() string {
	ports := emit.RandomSignals(c.Program)
	if ports == nil {
		return ""
	}
	inNumPy := map[ir.Distribution]string{ir.Normal: "standard_normal", ir.Uniform: "random"}
	inTorch := map[ir.Distribution]string{ir.Normal: "normal_", ir.Uniform: "uniform_"}
	inJAX := map[ir.Distribution]string{ir.Normal: "normal", ir.Uniform: "uniform"}
	entries := lists.Map(ports, func(port *ir.Port) string {
		name, shape := quote(Identifier(port.Name)), extents(port.Shape)
		if c.library == jax {
			key := fmt.Sprintf("jax.random.fold_in(key, %d)", slices.Index(ports, port))
			return fmt.Sprintf("%s: jax.random.%s(%s, %s, jnp.float32)", name, inJAX[port.Random], key, shape)
		} else if c.batched {
			return fmt.Sprintf("%s: self._zeros(%s, self._precision).%s(generator=generator)", name, shape, inTorch[port.Random])
		}
		return fmt.Sprintf("%s: generator.%s(%s, np.float32)", name, inNumPy[port.Random], shape)
	})
	return c.section(2, func() { c.text.Line("return %s", dict(entries)) })
}

// zeroInputs spells the inputs that a stopped robot gives in place of a stage's.
func (c *class) zeroInputs(stage *ir.Stage) string {
	return dict(lists.Map(stage.Outputs, func(output ir.Output) string {
		name := quote(output.Port.Name)
		return fmt.Sprintf("%s: np.zeros(INPUT_SHAPES[%s], %s)", name, name, c.dtype(output.Port.DType))
	}))
}

// guardedFeeds writes each feed of GuardedController.
func (c *class) guardedFeeds() {
	for _, stage := range c.Program.Feeds() {
		name := stage.Name()
		c.signature(name, []string{"outputs: Mapping[str, npt.ArrayLike]"}, "dict[str, "+c.tensorType()+"]")
		c.text.Indented(func() {
			doc := "As Controller." + name + ". A bad output stops the robot, whose inputs are then zeros."
			c.text.Line("%s", docstring(doc))
			c.text.Line("if self._drives:")
			c.text.Line("%swith self._latching():", indent)
			c.text.Line("%[1]s%[1]sreturn self._controller.%s(outputs)", indent, name)
			c.text.Line("return %s\n", c.zeroInputs(stage))
		})
	}
}
