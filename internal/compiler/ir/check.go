package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Problem is why a stage refuses to run.
type Problem string

// The problems, worded to follow the name of a value.
const (
	NotFinite Problem = "is not finite"
	NotUnit   Problem = "is not a unit quaternion"
	NotPrimed Problem = "is not primed"
	NotWarm   Problem = "lacks its readings from before the reset"
	BadPixels Problem = "has pixels that were scaled already"
	BadDepth  Problem = "has no usable depth picture"
	NoPicture Problem = "gave no picture on this tick"
)

// Check fails unless every element of Holds is true.
type Check struct {
	Holds   *Node
	Subject string
	Problem Problem
	// Detail continues the message, as with the limit that was passed.
	Detail string
	// A guard names the first element that fails. Value has the number to report for each element of Holds,
	// and Joint the index of its joint in the robot. Value is nil for other checks, and Joint may be for any.
	Value, Joint *Node
}

// Message words the failure, as far as it is known before the stage runs.
func (c Check) Message() string { return c.Subject + " " + string(c.Problem) + c.Detail }

// Nodes lists what the check needs computed.
func (c Check) Nodes() []*Node {
	return slices.DeleteFunc([]*Node{c.Holds, c.Value, c.Joint}, func(n *Node) bool { return n == nil })
}

// NoJoint is the Joint of a Failure that is not about one.
const NoJoint = -1

// Failure is a check that does not hold, with its Value and Joint at the first element that fails.
type Failure struct {
	Check Check
	Value float64
	Joint int
}

func (f *Failure) Error() string { return f.Check.Message() }

// Culprit continues the message with the joint and the value. joints names the robot's joints.
func (f *Failure) Culprit(joints []string) string {
	if f.Check.Value == nil {
		return ""
	}
	text := ""
	if f.Joint != NoJoint {
		text = fmt.Sprintf(", at %q", joints[f.Joint])
	}
	// Every language spells the number as C's "%g" does.
	number := strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(f.Value, 'g', 6, 64)), "+")
	return text + " (value " + number + ")"
}
