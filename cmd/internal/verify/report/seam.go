package report

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func knowsItsPlace(c *pb.Contract) bool { return contract.ByName(c.Signals)[contract.RootPos] != nil }

// sharesRobotsWorld reports whether the policy is to go where an unaligned clip is, and not just to move as that does.
func sharesRobotsWorld(c *pb.Contract) bool {
	return c.Playback.GetAlign() == pb.Reference_NONE && knowsItsPlace(c)
}

// crossSeam lays the next lap of a loop where the last one ended, for a policy that cannot know that its reference has
// jumped back. A trace does not mark the seam, so it is told by a move that no robot could make in a tick.
func (m *meter) crossSeam(now state.Frame) {
	const fastestMove, fastestTurn = 10, 20
	before := m.lastReference
	m.lastReference = now
	if m.contract.Playback.GetLoop() == nil || knowsItsPlace(m.contract) || before.AnchorQuat == nil ||
		now.AnchorQuat == nil {
		return
	}
	turn := spatial.Quaternion(before.AnchorQuat).Yaw() - spatial.Quaternion(now.AnchorQuat).Yaw()
	turn = math.Remainder(turn, 2*math.Pi)
	jumped := math.Abs(turn) > fastestTurn*m.header.Dt
	back := spatial.Pose{Quat: spatial.FromYaw(turn)}
	if before.AnchorPos != nil && now.AnchorPos != nil {
		jumped = jumped || spatial.Distance(before.AnchorPos[:2], now.AnchorPos[:2]) > fastestMove*m.header.Dt
		back.Pos = spatial.Vector(before.AnchorPos).Sub(back.Apply(spatial.Vector(now.AnchorPos)))
		back.Pos[2] = 0
	}
	if jumped {
		*m.alignment = m.alignment.Mul(back)
	}
}
