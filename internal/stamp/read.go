package stamp

import (
	"strconv"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/onnxfile"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Read returns the contract that a model carries, or the reason not to trust it.
func Read(model *onnxfile.Model) (*pb.Contract, *finding.Finding) {
	refuse := func(format string, args ...any) *finding.Finding {
		return finding.New("metadata-gap", "", format, args...).At(finding.Position{File: model.Path})
	}
	values, missing := map[string]string{}, []string{}
	keys := []string{VersionKey, ContractKey, FingerprintKey, DeploymentFingerprintKey, WeightsKey}
	for _, key := range keys {
		var ok bool
		if values[key], ok = model.Lookup(key); !ok {
			missing = append(missing, key)
		}
	}
	if len(missing) == len(keys) {
		return nil, refuse("the model is not stamped, so it holds no contract").WithHint("run: lockstep stamp CONTRACT MODEL -o OUT")
	}
	if version := values[VersionKey]; version != "" && version != strconv.Itoa(FormatVersion) {
		return nil, refuse("the stamp has format %.20q, and this lockstep reads format %d", version, FormatVersion).WithHint("upgrade lockstep")
	}
	if len(missing) > 0 {
		return nil, refuse("the stamp lacks %s, so the file may be cut short", missing[0])
	}
	if model.WeightsHash() != values[WeightsKey] {
		return nil, refuse("the graph or the weights have changed since the model was stamped").WithHint("if that is meant, stamp it again from the contract's CUE file")
	}
	c, err := contract.Decode([]byte(values[ContractKey]))
	if err != nil {
		return nil, refuse("the stamped contract cannot be read: %.200v", err)
	}
	if contract.Fingerprint(c) != values[FingerprintKey] || contract.DeploymentFingerprint(c) != values[DeploymentFingerprintKey] {
		return nil, refuse("the stamped contract does not have its stated fingerprint: it was edited, or uses a field that this lockstep does not know").
			WithHint("upgrade lockstep, or stamp the model again")
	}
	return c, nil
}
