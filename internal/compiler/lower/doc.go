// Package lower turns a resolved contract into a program of package ir. That step is called lowering. History,
// clocks, filters, kinematics, chunks, guards and the deployment get their meaning here, once, for every back end.
// docs/compiler.md follows one term through it.
//
// [Lower] builds the program that runs a policy, and [ForTrainer] a second one with the critic's inputs, the noise
// and the rewards. A [Style] chooses among programs that compute the same, by what is quick in a back end.
// A [Feature] adds a part that only some callers want.
//
// # Formulas
//
// A formula is an expression in the contract, such as "joint_pos - q0". It is compiled in a scope (expr.go), which
// says which joints, future steps and bodies it covers, and which field to blame for a mistake. The scope's phase is
// the moment in a tick at which the formula is evaluated. It decides what the formula may see: a term cannot use the
// action, as the network has not run yet.
//
// The result is a value (value.go): a node with tags. The tags give its kind, unit, frame and the names of its
// elements. They catch the mistakes that leave every shape valid, such as adding vectors in two frames. A value is
// one row of elements, or has a row for each future step or for each body.
//
// The built-in names are in names.go, and the functions in functions.go and rotations.go.
//
// # From signals to the network
//
// A signal is something that the caller reports on each tick, such as the joints' positions. The type sensors
// (sensors.go) reads it in the caller's conventions, and gives it in the policy's: it reorders joints and, on the
// robot, takes out each motor's sign and zero and each sensor's mounting.
//
// A term is a formula with its scale, clip, delay and history. An input of the network is a list of terms
// (inputs.go). A frame of a history is a term's value on one tick, and its age is how many ticks ago that was.
// A [Layout] records what each element of the input means.
//
// A delay line (delayline.go) is a slot that holds the last few values of a vector. Histories, delays, the fed-back
// action, filters, recurrent state and the contract's own state are all delay lines. Histories are in history.go
// and warmup.go, the functions that look back in recall.go, and statistics in normalizer.go.
//
// # Networks
//
// A contract may have several networks (networks.go). One is lowered when a formula first reads its outputs
// (outputs.go), and that gives the order of the schedule. A network is due on the ticks where it runs, and its
// outputs are held in between. The need of a value (needs.go) is the set of ticks on which anything depends on it.
//
// # From the network to the motors
//
// The action passes through stages of its own (action.go): raw, clipped, scaled, target and filtered. The delay and
// the filters are in filters.go, and what is fed back in feedback.go. A chunk (chunks.go) is an action with a row for
// each of several ticks, and formulas over its rows are computed for all of them at once (rowvalues.go). The command
// (command.go) has channels, such as position and kp, each with a formula for each joint.
//
// The guards' stages are built in guards.go, readings.go, stop.go and effort.go. They work on the caller's own
// values, so that they also catch a mistake in the conversion.
//
// # References
//
// A reference is a motion that the policy tracks. The player (player.go) reads it from a clip. Some models hold
// their own (modelreference.go), and must be primed: run once before the first tick, to give the first frame.
// Alignment (alignment.go) turns and moves a reference so that it starts where the robot is.
// A clip may loop, and each lap may start where the last one ended (playerlaps.go). The player also aligns the signals
// that the caller supplies in the clip's world (playerown.go).
//
// # Clocks
//
// A clock is a value that grows with time. Float32 would round it more coarsely each hour, so it is kept as a count,
// which is an integer. Arithmetic on it is followed exactly, as a sum of weighted counts, until a function that
// repeats, such as the sine, makes it small again. See clock.go.
//
// # Mistakes
//
// Lowering is also the type checker of formulas. A mistake ends the term or the channel that it is in, and is
// returned as a finding. See mistakes.go.
package lower
