package stamp

import "github.com/lockstep/lockstep/internal/format/onnxfile"

// Baked is what a model was baked for.
type Baked struct {
	ForRobot bool `json:"for_robot"`
	Guards   bool `json:"guards"`
}

// BakedAs returns nil for a model that is not baked.
func BakedAs(model *onnxfile.Model) *Baked {
	target, baked := model.Lookup(BakedKey)
	if !baked {
		return nil
	}
	_, guards := model.Lookup(GuardsKey)
	return &Baked{ForRobot: target == "robot", Guards: guards}
}

// String follows the words "baked for".
func (b Baked) String() string {
	switch {
	case b.Guards:
		return "the robot, with every guard that needs no clock"
	case b.ForRobot:
		return "the robot, without guards"
	}
	return "a simulator"
}
