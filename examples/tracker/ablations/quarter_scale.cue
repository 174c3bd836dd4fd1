extends: "../lamp.cue"
contract: action: scale: "0.25 * effort / kp"
