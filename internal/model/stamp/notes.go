package stamp

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// NotePrefix starts the key of each note. A note says where the weights came from, and no fingerprint covers it.
const NotePrefix = Prefix + "note."

// Notes gives those among a stamp's entries, by their own keys. It is nil if there are none.
func Notes(entries map[string]string) (notes map[string]string) {
	for key, value := range entries {
		if name, isNote := strings.CutPrefix(key, NotePrefix); isNote {
			if notes == nil {
				notes = map[string]string{}
			}
			notes[name] = value
		}
	}
	return notes
}

// NoteEntries lays the user's notes over those of an earlier stamp of the same weights. An empty one removes its key.
func (o Options) NoteEntries(earlier map[string]string, weightsHash string) (entries []onnxfile.Entry) {
	notes := map[string]string{}
	if earlier[WeightsKey] == weightsHash {
		maps.Copy(notes, Notes(earlier))
	}
	maps.Copy(notes, o.Notes)
	for _, key := range slices.Sorted(maps.Keys(notes)) {
		if notes[key] != "" {
			entries = append(entries, onnxfile.Entry{Key: NotePrefix + key, Value: notes[key]})
		}
	}
	return entries
}
