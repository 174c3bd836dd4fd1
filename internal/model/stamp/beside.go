package stamp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/big"
	"os"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/textfile"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// BesideSuffix is added to the name of weights that are not ONNX, to name their stamp.
// That file is one JSON object with the usual keys.
const BesideSuffix = ".lockstep.json"

// maxBesideSize is far more than any contract takes.
const maxBesideSize = 256 << 20

// Beside is Apply for such weights. It returns the stamp's own file, which lies beside a copy if copied is true.
func Beside(controller *lower.Controller, file *weights.File, options Options, copied bool) ([]byte, error) {
	expected := Expect(controller)
	expected.replaces = options.Replaces
	if err := expected.checkWeightsFile(file, options.TrainedHz); err != nil {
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
	for _, entry := range append(metadata, options.NoteEntries(EntriesBeside(file), file.Hash)...) {
		entries[entry.Key] = entry.Value
	}
	text, err := json.MarshalIndent(entries, "", "  ")
	return append(text, '\n'), err
}

// checkWeightsFile applies the rules that need no graph.
func (e Expectation) checkWeightsFile(file *weights.File, trainedHz *big.Rat) error {
	var metadata []onnxfile.Entry
	for _, key := range slices.Sorted(maps.Keys(file.Metadata)) {
		metadata = append(metadata, onnxfile.Entry{Key: key, Value: file.Metadata[key]})
	}
	facts := append(exporterFacts(metadata), rateFact(trainedHz))

	notFinite, err := file.NotFinite()
	if err != nil {
		return err
	}
	if notFinite != "" {
		label := fmt.Sprintf("the weights %.80q hold a value that is not finite", notFinite)
		facts = append(facts, fact{name: badWeightsFact, label: label})
	}

	// A stamp of other weights is left over from an earlier export.
	earlier := EntriesBeside(file)
	if earlier[WeightsKey] == file.Hash {
		facts = append(facts, fact{FingerprintKey, earlier[FingerprintKey], shorten(earlier[FingerprintKey])})
	}

	rules := append(e.exporterRules(), finiteWeightsRule, e.sameContractRule("delete "+file.Path+BesideSuffix))
	return e.check(append(rules, e.rateRules()...), facts, file.Path).Err()
}

func readEntries(path string) (entries map[string]string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	err = json.NewDecoder(textfile.NewReader(io.LimitReader(file, maxBesideSize))).Decode(&entries)
	return entries, err
}

// EntriesBeside is Entries for such weights. It is nil if they have no stamp that can be read.
func EntriesBeside(file *weights.File) map[string]string {
	entries, _ := readEntries(file.Path + BesideSuffix)
	return entries
}

// ReadBeside is Read for such weights.
func ReadBeside(file *weights.File) (*pb.Contract, *finding.Finding) {
	entries, err := readEntries(file.Path + BesideSuffix)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, refuse("the stamp cannot be read: %v", err).At(finding.Position{File: file.Path + BesideSuffix})
	}
	return vouchedFor(entries, file.Path, file.Hash)
}
