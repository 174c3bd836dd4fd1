package ir

import (
	"fmt"
	"slices"
)

// The inputs of the Bind stage. Arrays in the caller's order have one place per joint of the robot.
const (
	// JointPlaces gives each joint's place in the caller's arrays.
	JointPlaces = "joint_places"
	// PlaceJoints is the inverse: the joint at each place.
	PlaceJoints = "place_joints"
	// QuaternionPlaces gives the places of w, x, y and z in the caller's quaternions.
	QuaternionPlaces = "quaternion_places"
	// InOrder is true if JointPlaces is 0, 1, 2, and so on.
	InOrder = "in_order"
	// OnRobot is true if the deployment layer applies.
	OnRobot = "on_robot"
)

// Binding is what the Bind stage is told.
type Binding struct {
	// Places comes from the function of that name.
	Places              []int
	ScalarLast, OnRobot bool
}

// Values gives each input of the Bind stage.
func (b Binding) Values() map[string][]float64 {
	values := map[string][]float64{
		JointPlaces:      make([]float64, len(b.Places)),
		PlaceJoints:      make([]float64, len(b.Places)),
		QuaternionPlaces: {0, 1, 2, 3},
		InOrder:          {truth(slices.IsSorted(b.Places))},
		OnRobot:          {truth(b.OnRobot)},
	}
	for joint, place := range b.Places {
		values[JointPlaces][joint] = float64(place)
		values[PlaceJoints][place] = float64(joint)
	}
	if b.ScalarLast {
		values[QuaternionPlaces] = []float64{3, 0, 1, 2}
	}
	return values
}

// Places binds a caller's joint order by name, and returns JointPlaces. The caller may lack
// joints that are not needed; they take the places after its own.
func Places(joints []string, needed []bool, caller []string) ([]int, error) {
	places := slices.Repeat([]int{-1}, len(joints))
	index := make(map[string]int, len(joints))
	for i, name := range joints {
		index[name] = i
	}
	for place, name := range caller {
		joint, ok := index[name]
		if !ok {
			return nil, fmt.Errorf("the contract has no joint %q", name)
		}
		if places[joint] >= 0 {
			return nil, fmt.Errorf("joint %q is listed twice", name)
		}
		places[joint] = place
	}
	spare := len(caller)
	for joint, place := range places {
		if place < 0 && needed[joint] {
			return nil, fmt.Errorf("joint %q is missing", joints[joint])
		}
		if place < 0 {
			places[joint] = spare
			spare++
		}
	}
	return places, nil
}
