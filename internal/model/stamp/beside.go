package stamp

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/big"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// BesideSuffix is added to the name of weights that are not ONNX, to name their stamp: one JSON object with the usual keys.
const BesideSuffix = ".lockstep.json"

// maxBesideSize is far more than any contract takes.
const maxBesideSize = 256 << 20

// Beside is Apply for such weights. It returns the stamp's own file, which lies beside a copy if copied is true.
func Beside(controller *lower.Controller, file *weights.File, trainedHz *big.Rat, copied bool) ([]byte, error) {
	described := &onnxfile.Model{Path: file.Path}
	for _, key := range slices.Sorted(maps.Keys(file.Metadata)) {
		described.Metadata = append(described.Metadata, onnxfile.Entry{Key: key, Value: file.Metadata[key]})
	}
	findings := Expect(controller).checkOwnMetadata(described)
	if name, err := file.NotFinite(); err != nil {
		return nil, err
	} else if name != "" {
		findings.Add(finding.Precision, "", "the weights %.80q hold a value that is not finite", name)
	}
	// A stamp of other weights is left over from an earlier export.
	earlier, _ := readEntries(file.Path + BesideSuffix)
	if earlier[WeightsKey] == file.Hash && earlier[FingerprintKey] != contract.Fingerprint(controller.Contract) {
		findings = append(findings, stampedOtherwise(earlier[FingerprintKey], "delete "+file.Path+BesideSuffix))
	}
	if err := withRate(findings, file.Path, controller.Contract, trainedHz); err != nil {
		return nil, err
	}
	metadata, err := Metadata(controller)
	if err != nil {
		return nil, err
	}
	entries := map[string]string{WeightsKey: file.Hash}
	if copied {
		entries[CopyKey] = "true"
	}
	for _, entry := range metadata {
		entries[entry.Key] = entry.Value
	}
	text, err := json.MarshalIndent(entries, "", "  ")
	return append(text, '\n'), err
}

func readEntries(path string) (entries map[string]string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	err = json.NewDecoder(transform.NewReader(io.LimitReader(file, maxBesideSize), unicode.BOMOverride(transform.Nop))).Decode(&entries)
	return entries, err
}

// ReadBeside is Read for such weights.
func ReadBeside(file *weights.File) (*pb.Contract, *finding.Finding) {
	entries, err := readEntries(file.Path + BesideSuffix)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, refuse("the stamp cannot be read: %v", err).At(finding.Position{File: file.Path + BesideSuffix})
	}
	return vouchedFor(entries, file.Path, file.Hash)
}
