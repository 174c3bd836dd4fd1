package python

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// expectation spells the data that model.py checks a model against, and writes into it.
func expectation(request *emit.Request) string {
	e := request.Expected
	shapes := func(tensors []onnxfile.Tensor) (table emit.Table) {
		for _, tensor := range tensors {
			table = append(table, emit.Row{Key: tensor.Name, Value: tensor.Shape})
		}
		return table
	}
	quantities := lists.Map(e.Quantities, func(q stamp.Quantity) string {
		var values emit.Table
		for _, joint := range slices.Sorted(maps.Keys(q.Values)) {
			values = append(values, emit.Row{Key: joint, Value: q.Values[joint]})
		}
		return tuple([]string{quote(q.Name), quote(string(q.Kind)), spell(q.Keys), spell(values)})
	})
	var metadata emit.Table
	for _, entry := range request.Metadata {
		metadata = append(metadata, emit.Row{Key: entry.Key, Value: entry.Value})
	}
	return strings.Join([]string{
		fmt.Sprintf("_PREFIX, _VERSION_KEY = %q, %q", stamp.Prefix, stamp.VersionKey),
		fmt.Sprintf("_FINGERPRINT_KEY, _WEIGHTS_KEY = %q, %q", stamp.FingerprintKey, stamp.WeightsKey),
		fmt.Sprintf("_BAKED_KEY, _DEPLOYMENT_KEY = %q, %q", stamp.BakedKey, stamp.DeploymentFingerprintKey),
		fmt.Sprintf("_VECTORS_KEY, _PROBES = %q, %s", stamp.VectorsKey, tuple(lists.Map(stamp.Probes, func(probe stamp.Vector) string {
			return tuple([]string{spell(probe.Offset), spell(probe.Scale)})
		}))),
		fmt.Sprintf("_BESIDE_SUFFIX, _NOT_ONNX = %q, %s", stamp.BesideSuffix, spell(weights.Extensions)),
		"_BOUNDING = " + spell(onnxfile.Bounding),
		fmt.Sprintf("_CONTROL_HZ, _TUNED_HZ = %q, %q", e.ControlHz, e.TunedHz),
		"_INPUTS: dict[str, tuple[int, ...]] = " + spell(shapes(e.Inputs)),
		"_OUTPUTS: dict[str, tuple[int, ...]] = " + spell(shapes(e.Outputs)),
		"_POLICY_JOINTS: tuple[str, ...] = " + spell(e.PolicyJoints),
		"_DRIVEN_JOINTS: tuple[str, ...] = " + spell(e.DrivenJoints),
		"_ANCHOR: str = " + spell(e.Anchor),
		"_JOINT_KEYS, _ANCHOR_KEYS = " + spell(e.JointKeys) + ", " + spell(e.AnchorKeys),
		"_QUANTITIES: tuple[tuple[str, str, tuple[str, ...], dict[str, float]], ...] = " + tuple(quantities),
		"_METADATA = " + spell(metadata),
	}, "\n")
}
