// Playground's Go1 joystick task as it is trained. That observes an action which is a tick older than in its
// deploy script.
extends: "lockstep.cue/contract/playground_go1.cue"
contract: {
	name: "go1"
	inputs: obs: terms: previous_action: age: 2
}
