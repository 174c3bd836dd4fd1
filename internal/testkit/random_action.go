package testkit

import "slices"

func (a author) action(driven []string) object {
	action := object{"output": "act", "semantics": "raw", "joints": driven}
	action["scale"] = a.perJoint(driven, func() any { return a.number() })
	action["offset"] = oneOf(a.Rand, "q0", "none", "measured", "last_target")
	switch action["offset"] {
	case "measured":
		action["measured_at"] = oneOf(a.Rand, "observe", "publish")
	case "last_target":
		action["initial_target"] = a.startingValues(driven)
	case "none":
		offset := func() any { return oneOf[any](a.Rand, "q0", "none", a.number(), "0.5 * joint_pos") }
		a.maybe(action, "offset", a.perJoint(driven, offset))
	}
	if action["measured_at"] != "publish" {
		a.filters(action, driven)
	}
	if len(driven) < len(a.all) {
		action["others"] = oneOf(a.Rand, "q0", "command.vx", "joint_pos")
	}
	a.maybe(action, "clip", a.perJoint(a.some(driven), func() any { return a.number() }))
	a.maybe(action, "target_clip", a.number())
	a.maybe(action, "limit_by_effort", "publish")
	a.maybe(action, "formulas", a.stageFormulas(action, driven))
	torque := func() any { return a.formula(1, "kp * (target - fresh.joint_pos)", "joint_vel", "kd") }
	a.maybe(action, "command", object{"torque": a.perJoint(a.some(driven), torque)})
	a.maybe(action, "channels", object{"extra": "vec(root_ang_vel, sum(outputs.act))"})
	a.delayOrRows(action)
	return action
}

func (a author) startingValues(joints []string) any {
	start := func() any { return oneOf[any](a.Rand, "q0", "measured", "zeros", a.number(), "joint_pos * command.vx") }
	return oneOf[any](a.Rand, start(), a.perJoint(joints, start))
}

func (a author) filters(action object, driven []string) {
	a.maybe(action, "accel_limit", a.number())
	// A weight of 1 would turn the average off.
	a.maybe(action, "ema", a.number()/2.5)
	for _, filter := range []string{"accel_limit", "ema"} {
		if action[filter] != nil && a.often() {
			action[filter+"_initial"] = a.startingValues(driven)
		}
	}
}

func (a author) stageFormulas(action object, driven []string) object {
	stages := []string{"raw", "clipped", "scaled"}
	formulas := object{}
	for _, stage := range Shuffled(a.Rand, stages)[:2] {
		formula := func() any {
			return "action." + stage + " + 0.25 * tanh(" + a.formula(1, "previous_action", "q0") + ")"
		}
		formulas[stage] = a.perJoint(a.some(driven), formula)
	}
	if action["measured_at"] != "publish" {
		a.maybe(formulas, "target", "0.5 * action.target + command.vy")
	}
	return formulas
}

// delayOrRows adds one of two features that do not go together.
func (a author) delayOrRows(action object) {
	if action["channels"] == nil {
		a.maybe(action, "delay", 1+a.IntN(3))
	} else if a.often() {
		action["from_row"] = object{"turn": "quat_mul(root_quat, quat_from_rotvec(action.row[0] * vec(1, 0.5, -1)))"}
		action["channels"] = object{"extra": "matrix(quat_from_rot6d(2 * rot6d(action.turn, top_rows), top_rows))"}
	}
	if action["delay"] != nil {
		action["delay_initial"] = oneOf[any](a.Rand, "zeros", "first", a.number())
	}
}

// completeAction adds the features of the action that also touch other sections of a contract.
func (a author) completeAction(c object, driven []string) {
	action, deployment := c["action"].(object), c["deployment"].(object)
	if action["delay"] != nil {
		deployment["action_delay"] = oneOf(a.Rand, "added", "omitted")
	}
	if deployment["publish_ema"] != nil && a.often() {
		start := func() any { return oneOf[any](a.Rand, "q0", "measured", a.number()) }
		deployment["publish_ema_initial"] = a.perJoint(a.some(a.all), start)
	}
	if a.IntN(4) == 0 {
		ends := oneOf(a.Rand, [2]string{"min", "max"}, [2]string{"q01", "q99"})
		statistics := object{ends[0]: object{"otherwise": -a.number()}, ends[1]: object{"otherwise": a.number()}}
		c["normalization"] = object{"applied_by": "controller", "action": statistics}
	}
	var fedBack []object
	for _, name := range []string{"first", "second"} {
		for _, term := range c["inputs"].(object)[name].(object)["terms"].([]object) {
			if term["stage"] != nil {
				a.maybe(term, "initial", a.number())
				fedBack = append(fedBack, term)
			}
		}
	}
	if a.IntN(4) == 0 {
		a.emptySlot(action, driven, fedBack)
	} else if action["offset"] != "last_target" && action["measured_at"] != "publish" && a.IntN(3) == 0 {
		a.chunk(action, fedBack)
	}
}

func (a author) emptySlot(action object, driven []string, fedBack []object) {
	action["joints"] = slices.Insert(slices.Clone(driven), a.IntN(len(driven)+1), "-")
	for _, term := range fedBack {
		if term["joints"] != nil {
			continue
		}
		term["empty_slots"] = a.number()
		if term["stage"] == "raw" || term["stage"] == "clipped" {
			term["empty_slots"] = "action"
		}
	}
}

// chunk also takes away what needs the one raw action of a tick.
func (a author) chunk(action object, fedBack []object) {
	rows, first := 1+a.IntN(4), a.IntN(2)
	chunk := object{"horizon": first + rows, "first_row": first, "mode": "queue", "replan_ticks": 1 + a.IntN(rows)}
	if a.often() {
		delete(chunk, "replan_ticks")
		chunk["mode"], chunk["k"], chunk["heaviest"] = "ensemble", a.number(), oneOf(a.Rand, "oldest", "newest")
	}
	action["chunk"] = chunk
	if action["formulas"] != nil {
		action["formulas"] = object{"scaled": "action.scaled * tanh(command.vx)"}
	}
	if action["delay"] != nil {
		action["delay_initial"] = oneOf(a.Rand, "first", "measured")
	}
	for _, term := range fedBack {
		term["stage"], term["initial"] = "filtered", "measured"
	}
}
