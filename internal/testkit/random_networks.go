package testkit

// typedInputs adds an input of each other type, and one that is random.
func (a author) typedInputs(c object) {
	inputs := c["inputs"].(object)
	a.maybe(inputs, "tokens", object{"supplied_by": "caller", "dtype": "int64", "shape": []int{1, 1 + a.IntN(3)}})
	a.maybe(inputs, "mask", object{"supplied_by": "caller", "dtype": "bool", "shape": []int{1 + a.IntN(2)}})
	a.maybe(inputs, "noise", object{"random": oneOf(a.Rand, "normal", "uniform"), "shape": []int{1, 2, 2}})
	count := object{"name": "count", "formula": oneOf(a.Rand, "tick", "vec(7, tick + 1)")}
	a.maybe(inputs, "step", object{"dtype": "int64", "terms": []object{count}})
	flag := object{"name": "flag", "formula": oneOf(a.Rand, "true", "command > 0", "vec(false, command.vx > 0)")}
	a.maybe(inputs, "flags", object{"dtype": "bool", "terms": []object{flag}})
}

// severalNetworks moves a contract's tensors into two or three networks. The first feeds the others, which take turns.
func (a author) severalNetworks(c object) {
	policy := object{}
	for _, section := range []string{"inputs", "images", "outputs"} {
		if c[section] != nil {
			policy[section] = c[section]
			delete(c, section)
		}
	}
	inputs := policy["inputs"].(object)
	encoder := object{"inputs": object{"second": inputs["first"]}, "outputs": object{"latent": object{"shape": []int{2}}}}
	a.maybe(encoder, "every_ticks", 2+a.IntN(3))
	a.maybe(encoder, "when", oneOf(a.Rand, "command.vy > 0", "tick > 1"))
	if c["recurrent"] != nil {
		oneOf(a.Rand, encoder, policy)["recurrent"] = c["recurrent"]
		delete(c, "recurrent")
	}
	latent := object{"name": "latent", "formula": a.formula(a.IntN(2), "outputs.latent", "outputs.encoder.latent")}
	a.maybe(latent, "history", object{
		"frames": 3, "layout": "per_term", "order": "oldest_first", "fill": oneOf(a.Rand, "zeros", "first_frame"),
	})
	inputs["first"] = object{"terms": []object{latent, {"name": "fresh", "formula": "runs.encoder"}}}
	networks := object{"encoder": encoder, "policy": policy}
	c["networks"] = networks
	action := c["action"].(object)
	action["output"] = "policy/act"
	if a.often() {
		return
	}
	spare := object{"inputs": object{"second": object{"terms": []object{{"name": "speed", "formula": "joint_vel"}}}}}
	if policy["outputs"] != nil {
		spare["outputs"] = policy["outputs"]
	}
	if action["chunk"] == nil && a.IntN(3) == 0 {
		policy["every_ticks"], spare["every_ticks"] = 2, 2
	}
	networks["spare"] = spare
	condition := oneOf(a.Rand, "command.vx > 0", "outputs.latent[0] > 0")
	c["switches"] = object{"turns": []object{{"network": "spare", "when": condition}, {"network": "policy"}}}
	action["output"] = "turns/act"
}
