package logs

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
)

// settleQuaternions puts the scalar of each first.
func (b *binder) settleQuaternions() error {
	b.header.Quat = wxyz
	if euler := b.find(anglesKey); euler != nil {
		if b.find(contract.RootQuat) != nil {
			return b.refuse(euler.entry, "the log has %s too: write none for one of them", contract.RootQuat)
		}
		euler.key, euler.hasAxes = contract.RootQuat, true
		for row, angles := range euler.values {
			turned := spatial.FromRollPitchYaw(angles[0], angles[1], angles[2])
			euler.values[row] = turned[:]
		}
	}
	for _, s := range slices.Clone(b.series) {
		if !b.isQuaternion(s.key) {
			continue
		}
		if s.width() != 4 {
			return b.refuse(s.entry, "it needs 4 columns, and has %d", s.width())
		}
		if !slices.ContainsFunc(s.values, func(q []float64) bool { return length(q) > 0 }) {
			b.note("%s is left out, as it is always zero", s.key)
			b.drop(s)
		} else if b.quaternionOrder(s) == xyzw {
			for _, q := range s.values {
				q[0], q[1], q[2], q[3] = q[3], q[0], q[1], q[2]
			}
		}
	}
	b.checkGyroUnit()
	return nil
}

func (b *binder) quaternionOrder(s *series) string {
	switch {
	case s.hasAxes:
		return wxyz
	case s.entry.quat != "":
		return s.entry.quat
	case s.isOfUnitree():
		return wxyz
	}
	if order := cmp.Or(b.given.quat, b.file.quat); order != "" {
		return order
	}
	first, _ := b.gyroAgreement(s, wxyz)
	last, _ := b.gyroAgreement(s, xyzw)
	if max(first, last) > 0.8 && math.Abs(first-last) > 0.3 {
		s.entry.quat = wxyz
		if last > first {
			s.entry.quat = xyzw
		}
		b.note("took %s as %s, since only so does it turn as the gyro does", s.key, s.entry.quat)
		return s.entry.quat
	}
	// An upright robot has an x and a y near 0. Those are the first two in one order, and the middle two in the other.
	s.entry.quat = wxyz
	if start := s.values[0]; math.Abs(start[0]) < math.Abs(start[2]) || math.Abs(start[3]) > 0.99 {
		s.entry.quat = xyzw
	}
	s.entry.doubt = cmp.Or(s.entry.doubt, "is "+s.key+" in the order wxyz or xyzw?")
	return s.entry.quat
}

// gyroAgreement compares the gyro with the rate at which the root's quaternion turns. It gives the cosine between
// them over the start of the log, and how many times larger the gyro is. Both are 0 if there is too little to tell.
func (b *binder) gyroAgreement(s *series, order string) (agreement, size float64) {
	const leastSteps, mostSteps, span = 5, 500, 0.01
	gyro := b.find(contract.RootAngVel)
	if s.key != contract.RootQuat || gyro == nil || s.clock == nil || s.spacing == 0 {
		return 0, 0
	}
	read := func(row int) spatial.Quaternion {
		if order == xyzw {
			return spatial.FromXYZW(s.values[row]).Unit()
		}
		return spatial.Quaternion(s.values[row]).Unit()
	}
	var turning, measured []float64
	stride := int(min(max(1, span/s.spacing), mostSteps))
	for row := stride; row < min(len(s.values), stride*mostSteps); row += stride {
		before := row - stride
		turn := read(before).Conjugate().Rotate(read(before).RotationTo(read(row)))
		rate := turn.Scale(1 / (s.times[row] - s.times[before]))
		// A reset moves the robot faster than it could turn.
		if length(rate[:]) < 10 {
			turning = append(turning, rate[:]...)
			measured = append(measured, along(gyro.at(s.times[before]), gyro.at(s.times[row]), 1)...)
		}
	}
	if len(turning) < 3*leastSteps {
		return 0, 0
	}
	return cosine(turning, measured), ratio(length(measured)/2, length(turning))
}

func (b *binder) checkGyroUnit() {
	orientation, gyro := b.find(contract.RootQuat), b.find(contract.RootAngVel)
	if orientation == nil || gyro == nil || !b.hasOpenUnit(gyro) {
		return
	}
	if agreement, size := b.gyroAgreement(orientation, wxyz); agreement > 0.5 && size > 20 {
		gyro.entry.unit = degrees
		gyro.entry.doubt = "the gyro is far larger than the quaternion's rate: did the controller read it in degrees?"
	}
}

// hasOpenUnit reports whether nothing states the unit of a series. ROS and Unitree do for their messages.
func (b *binder) hasOpenUnit(s *series) bool {
	return s.clock != nil && s.stream.topic == "" && s.entry.unit == "" && s.entry.scale == nil
}
