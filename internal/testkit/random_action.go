package testkit

func (a author) action(driven []string) object {
	action := object{"output": "act", "semantics": "raw", "joints": driven}
	action["scale"] = a.perJoint(driven, func() any { return a.number() })
	action["offset"] = oneOf(a.Rand, "q0", "none", "measured", "last_target")
	switch action["offset"] {
	case "measured":
		action["measured_at"] = oneOf(a.Rand, "observe", "publish")
	case "last_target":
		action["initial_target"] = oneOf(a.Rand, "q0", "measured", "zeros")
	}
	if action["measured_at"] != "publish" {
		a.maybe(action, "accel_limit", a.number())
		a.maybe(action, "ema", a.number()/2)
	}
	if len(driven) < len(a.all) {
		action["others"] = oneOf(a.Rand, "q0", "command.vx", "joint_pos")
	}
	a.maybe(action, "clip", a.perJoint(a.some(driven), func() any { return a.number() }))
	a.maybe(action, "target_clip", a.number())
	torque := func() any { return a.formula(1, "kp * (target - fresh.joint_pos)", "joint_vel", "kd") }
	a.maybe(action, "command", object{"torque": a.perJoint(a.some(driven), torque)})
	a.maybe(action, "channels", object{"extra": "vec(root_ang_vel, sum(outputs.act))"})
	return action
}
