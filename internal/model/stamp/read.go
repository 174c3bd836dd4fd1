package stamp

import (
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func refuse(format string, args ...any) *finding.Finding {
	return finding.New(finding.MetadataGap, "", format, args...)
}

// Read returns the contract that a model carries, or the reason not to trust it.
func Read(model *onnxfile.Model) (*pb.Contract, *finding.Finding) {
	entries := map[string]string{}
	for _, entry := range model.Metadata {
		entries[entry.Key] = entry.Value
	}
	return vouchedFor(entries, model.Path, model.WeightsHash())
}

func vouchedFor(entries map[string]string, path, weightsHash string) (*pb.Contract, *finding.Finding) {
	c, refusal := ReadEntries(entries)
	if hash, stated := entries[WeightsKey]; refusal == nil && !stated {
		refusal = refuse("the stamp lacks %s, so nothing vouches for the weights", WeightsKey).WithHint("stamp the model with lockstep stamp, or Python's stamp_model")
	} else if refusal == nil && hash != weightsHash {
		refusal = refuse("the graph or the weights have changed since the model was stamped").WithHint("if that is meant, stamp it again from the contract's CUE file")
	}
	if refusal != nil {
		return nil, refusal.At(finding.Position{File: path})
	}
	return c, nil
}

// ReadEntries is Read for a stamp without its model.
func ReadEntries(entries map[string]string) (*pb.Contract, *finding.Finding) {
	keys := []string{VersionKey, ContractKey, FingerprintKey, DeploymentFingerprintKey}
	missing := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { _, ok := entries[key]; return ok })
	if _, hashed := entries[WeightsKey]; len(missing) == len(keys) && !hashed {
		return nil, refuse("the model is not stamped, so it holds no contract").WithHint("run: lockstep stamp CONTRACT MODEL -o OUT")
	}
	if version, stated := entries[VersionKey]; stated && version != strconv.Itoa(FormatVersion) {
		return nil, refuse("the stamp has format %.20q, and this lockstep reads format %d", version, FormatVersion).WithHint("upgrade lockstep")
	}
	if len(missing) > 0 {
		return nil, refuse("the stamp lacks %s, so the file may be cut short", missing[0])
	}
	c, err := contract.Decode([]byte(entries[ContractKey]))
	if err != nil {
		return nil, refuse("the stamped contract cannot be read: %.200v", err)
	}
	if contract.Fingerprint(c) != entries[FingerprintKey] || contract.DeploymentFingerprint(c) != entries[DeploymentFingerprintKey] {
		return nil, refuse("the stamped contract does not have its stated fingerprint: it was edited, or uses a field that this lockstep does not know").
			WithHint("upgrade lockstep, or stamp the model again")
	}
	return c, nil
}
