package stamp

import (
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
	return vouchedFor(Entries(model), model.Path, model.WeightsHash())
}

// Entries gives the last value of each key in a model's metadata.
func Entries(model *onnxfile.Model) map[string]string {
	entries := map[string]string{}
	for _, entry := range model.Metadata {
		entries[entry.Key] = entry.Value
	}
	return entries
}

// vouchedFor returns a stamp's contract, if the stamp is of these weights.
func vouchedFor(entries map[string]string, path, weightsHash string) (*pb.Contract, *finding.Finding) {
	c, refusal := ReadEntries(entries)
	if refusal == nil {
		refusal = checkHash(entries, weightsHash)
	}
	if refusal != nil {
		return nil, refusal.At(finding.Position{File: path})
	}
	return c, nil
}

func checkHash(entries map[string]string, weightsHash string) *finding.Finding {
	hash, stated := entries[WeightsKey]
	switch {
	case !stated:
		return refuse("the stamp lacks %s, so nothing vouches for the weights", WeightsKey).
			WithHint("stamp the model with lockstep stamp, or Python's stamp_model")
	case hash != weightsHash:
		return refuse("the graph or the weights have changed since the model was stamped").
			WithHint("if that is meant, stamp it again from the contract's CUE file")
	}
	return nil
}

// ReadEntries is Read for a stamp without its model.
func ReadEntries(entries map[string]string) (*pb.Contract, *finding.Finding) {
	keys := []string{VersionKey, ContractKey, FingerprintKey, DeploymentFingerprintKey}
	var missing []string
	for _, key := range keys {
		if _, present := entries[key]; !present {
			missing = append(missing, key)
		}
	}
	_, hashed := entries[WeightsKey]
	if len(missing) == len(keys) && !hashed {
		return nil, refuse("the model is not stamped, so it holds no contract").
			WithHint("run: lockstep stamp CONTRACT MODEL -o OUT")
	}
	version, stated := entries[VersionKey]
	if stated && version != strconv.Itoa(FormatVersion) {
		return nil, refuse("the stamp has format %.20q, and this lockstep reads format %d", version, FormatVersion).
			WithHint("upgrade lockstep")
	}
	if len(missing) > 0 {
		return nil, refuse("the stamp lacks %s, so the file may be cut short", missing[0])
	}
	c, err := contract.Decode([]byte(entries[ContractKey]))
	if err != nil {
		return nil, refuse("the stamped contract cannot be read: %.200v", err)
	}
	samePolicy := contract.Fingerprint(c) == entries[FingerprintKey]
	sameDeployment := contract.DeploymentFingerprint(c) == entries[DeploymentFingerprintKey]
	if !samePolicy || !sameDeployment {
		return nil, refuse("the stamped contract does not have its stated fingerprint: " +
			"it was edited, or uses a field that this lockstep does not know").
			WithHint("upgrade lockstep, or stamp the model again")
	}
	return c, nil
}
