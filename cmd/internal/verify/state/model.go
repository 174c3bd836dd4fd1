package state

import (
	"regexp"
	"strconv"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// outputQuaternion is four elements of one of the model's outputs. The zero value is none.
type outputQuaternion struct {
	tensor string
	start  int
	isXYZW bool
}

// plainQuaternion matches a formula that only picks a quaternion out of an output, as all known exports need.
var plainQuaternion = regexp.MustCompile(`^quat_from\(outputs\.(\w+)(?:\[(\d*):\d*\])?, *(wxyz|xyzw)\)$`)

// findModelAnchor is for a reference inside the model, which a trace has under outputs and not under ref.
func findModelAnchor(c *pb.Contract) outputQuaternion {
	source := contract.ByName(c.Reference.GetSignals())["anchor_quat"]
	parts := plainQuaternion.FindStringSubmatch(source.GetFormula())
	if parts == nil {
		return outputQuaternion{}
	}
	start, _ := strconv.Atoi(parts[2]) // none is 0
	return outputQuaternion{parts[1], start, parts[3] == "xyzw"}
}

func (o outputQuaternion) read(fields *Fields) []float64 {
	values := fields.Numbers(0, "outputs", o.tensor)
	if len(values)-4 < o.start {
		return nil
	}
	q := spatial.Quaternion(values[o.start:])
	if o.isXYZW {
		q = spatial.FromXYZW(q[:])
	}
	return q[:]
}
