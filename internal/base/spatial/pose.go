package spatial

// Pose places a frame in its parent.
type Pose struct {
	Pos  Vector
	Quat Quaternion
}

// Translation is the pose that moves a frame and does not rotate it.
func Translation(by Vector) Pose { return Pose{Pos: by, Quat: Identity()} }

// Apply takes a point from the frame into its parent.
func (p Pose) Apply(point Vector) Vector { return p.Pos.Add(p.Quat.Rotate(point)) }

// Mul takes a pose that is given in this frame into its parent.
func (p Pose) Mul(inner Pose) Pose {
	return Pose{Pos: p.Apply(inner.Pos), Quat: p.Quat.Mul(inner.Quat)}
}
