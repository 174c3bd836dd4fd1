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
		formula := func() any { return "action." + stage + " + 0.25 * tanh(" + a.formula(1, "previous_action", "q0") + ")" }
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

// deployAction adds what the deployment says of the action. It follows stop.
func (a author) deployAction(deployment, action object) {
	if action["delay"] != nil {
		deployment["action_delay"] = oneOf(a.Rand, "added", "omitted")
	}
	if deployment["publish_ema"] != nil && a.often() {
		start := func() any { return oneOf[any](a.Rand, "q0", "measured", a.number()) }
		deployment["publish_ema_initial"] = a.perJoint(a.some(a.all), start)
	}
}

// withEmptySlot puts one somewhere in a list of joints.
func (a author) withEmptySlot(joints []string) []string {
	return slices.Insert(slices.Clone(joints), a.IntN(len(joints)+1), "-")
}
