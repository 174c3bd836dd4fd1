package testkit

import (
	"fmt"
)

func (a author) term(index int, driven []string) object {
	term := object{"name": fmt.Sprint("term", index)}
	perJoint := []string{"joint_pos", "joint_vel", "q0", "slow"}
	switch a.IntN(6) {
	case 0:
		term["formula"] = a.formula(a.IntN(3), perJoint...)
		a.maybe(term, "joints", a.some(a.policy))
	case 1:
		term["formula"] = a.formula(a.IntN(2), append(perJoint, "ref.joint_vel")...) + " * tanh(ref.joint_pos)"
		a.maybe(term, "steps", Shuffled(a.Rand, []int{0, 2, 5})[:1+a.IntN(3)])
	case 2:
		term["formula"] = a.formula(a.IntN(3), "root_ang_vel", "rotate_inverse(root_quat, down)", "command",
			"body_pos_in_root(tip)", "cross(command, root_ang_vel)")
	case 3:
		term["formula"] = oneOf(a.Rand,
			"rot6d(quat_mul(conj(anchor_quat), ref.anchor_quat), xy_rows)",
			"quat_as(anchor_quat, xyzw)",
			"vec(rotate_inverse(ref.anchor_quat, ref.anchor_lin_vel), ref.anchor_ang_vel.z)",
			"matrix(root_quat)[2:7]",
			"vec(rotate(ref.anchor_quat, command).z, command, sum(ref.joint_pos))",
			"sin(2 * pi * cycle(clock, 0.3) + vec(0, 1))",
			"vec(tick, 3, time)",
			"rot6d(quat_mul(conj(at_reset(root_quat)), past(root_quat, 2, root_quat)), xy_columns)",
			"vec(past(command.vx > 0, 1, true), held(command, command.vy > 0), moving_average(root_ang_vel, 3, 0))",
			"past(sum(action.row), 1, 0.5) * sign(command.vx)",
			"pair")
	case 4:
		term["formula"] = "joint_pos." + oneOf(a.Rand, a.all...)
	default:
		term["formula"] = "previous_action"
		term["stage"] = oneOf(a.Rand, "raw", "clipped", "scaled")
		term["age"] = 1 + a.IntN(3)
		if a.often() {
			term["stage"] = oneOf(a.Rand, "target", "filtered")
			term["initial"] = oneOf(a.Rand, "zeros", "q0", "measured")
		}
		a.maybe(term, "joints", a.some(driven))
	}
	a.maybe(term, "scale", a.number())
	if index == 1 && len(driven)%3 > 0 {
		term["delay"], term["delay_fill"] = len(driven)%3, oneOf(a.Rand, "first_frame", "zeros")
	}
	if a.IntN(6) == 0 {
		term[oneOf(a.Rand, "normalize", "denormalize")] = a.normalizer()
	}
	a.maybe(term, "clip", []float64{-a.number(), a.number()})
	term["order"] = oneOf(a.Rand, "scale_then_clip", "clip_then_scale")
	return term
}

func (a author) input(driven []string) object {
	var terms []object
	for i := range 1 + a.IntN(5) {
		terms = append(terms, a.term(i, driven))
	}
	input := object{"terms": terms, "step_layout": oneOf(a.Rand, "per_term", "per_step")}
	if a.often() {
		layout := "per_frame"
		if input["step_layout"] == "per_term" {
			layout = oneOf(a.Rand, "per_term", "per_frame")
			a.maybe(terms[0], "history", object{"frames": 1 + a.IntN(3)})
		}
		input["history"] = a.history(layout)
	}
	if input["history"] != nil && a.often() {
		const formula = "rotate_inverse(root_quat, frames(rotate(root_quat, root_ang_vel)))"
		seen := object{"name": "seen_from_now", "formula": formula}
		if a.often() {
			seen["history"] = object{"fill": "before_reset", "skip_ticks": 0, "keep_on_reset": false}
		}
		input["terms"] = append(terms, seen)
	}
	a.maybe(input, "normalize", a.normalizer())
	return input
}

// group gives some contracts an input with one frame in two places, and statistics for each of its elements.
func (a author) group(c object) {
	if a.IntN(3) > 0 {
		return
	}
	turn := object{"name": "turn", "formula": "gain * root_ang_vel", "params": object{"gain": 1}}
	c["groups"] = object{"frame": []object{turn, {"name": "speed", "formula": "command.vx"}}}
	frames := 2 + a.IntN(2)
	history := object{"frames": frames, "newest_age": 1, "layout": "per_frame", "order": "oldest_first", "fill": "zeros"}
	past := object{"group": "frame", "name": "past", "history": history, "params": object{"gain": a.number()}}
	var mean []float64
	for range 4 * (1 + frames) {
		mean = append(mean, a.number())
	}
	c["inputs"].(object)["grouped"] = object{
		"terms":     []object{{"group": "frame", "clip": a.number()}, past},
		"normalize": object{"mean": mean, "std": a.number()},
	}
}

func (a author) history(layout string) object {
	history := object{
		"frames": 2 + a.IntN(3), "stride": 1 + a.IntN(2), "layout": layout,
		"order": oneOf(a.Rand, "oldest_first", "newest_first"), "fill": oneOf(a.Rand, "zeros", "first_frame"),
	}
	a.maybe(history, "newest_age", 1+a.IntN(2))
	switch a.IntN(8) {
	case 0:
		history["fill"] = "zeros_then_first_frame"
		a.maybe(history, "skip_ticks", 1)
	case 1:
		history["skip_ticks"] = 1 + a.IntN(2)
	case 2:
		history["keep_on_reset"] = true
	case 3:
		delete(history, "fill")
		history["fill_value"] = oneOf[any](a.Rand, a.number(), "command.vx * 2")
		a.maybe(history, "skip_ticks", 1)
		a.maybe(history, "keep_on_reset", true)
	case 4:
		history = object{"ages": []int{4, 1, 0}, "layout": layout, "fill": history["fill"], "order": "oldest_first"}
	}
	return history
}

func (a author) normalizer() object {
	low, width := -a.number(), 0.5+a.number()
	statistics := oneOf(a.Rand,
		object{"mean": low, "std": width},
		object{"mean": low, "variance": width, "epsilon": 0.125, "epsilon_on": oneOf(a.Rand, "std", "variance")},
		object{"min": low, "max": low + width},
		object{"q01": low, "q99": low + width, "epsilon": 0.125})
	a.maybe(statistics, "clip", 1+a.number())
	return statistics
}
