package trace

import (
	"bufio"
	"bytes"
	"io"

	"github.com/lockstep/lockstep/internal/base/textfile"
)

// batchSize is the number of bytes that are parsed in one go, or else one line's.
const batchSize = 256 << 10

// line is one that is not blank.
type line struct {
	number int
	text   []byte
	// fields is nil unless the text is a JSON object.
	fields map[string]any
}

// lineReader parses the next batch of lines on another processor while the caller works on this one. It reads only
// within a call, so it needs no closing.
type lineReader struct {
	scanner *bufio.Scanner
	// scanned counts the lines so far, the blank ones too.
	scanned int
	ready   []line
	// coming gives the next batch. It is nil before the first.
	coming chan []line
	// texts has the bytes of the two batches, which take turns.
	texts [2][]byte
}

func newLineReader(source io.Reader) *lineReader {
	scanner := bufio.NewScanner(textfile.NewReader(bufio.NewReaderSize(source, batchSize)))
	scanner.Buffer(nil, MaxLine)
	return &lineReader{scanner: scanner}
}

// scan gives a line that is not parsed, and whose text lasts until the next call. At the end that is nil.
func (r *lineReader) scan() line {
	for r.scanner.Err() == nil && r.scanner.Scan() {
		r.scanned++
		if text := bytes.TrimSpace(r.scanner.Bytes()); len(text) > 0 {
			return line{number: r.scanned, text: text}
		}
	}
	return line{number: r.scanned + 1}
}

// next is scan with the fields.
func (r *lineReader) next() line {
	if r.coming == nil {
		r.coming = r.startBatch()
	}
	if len(r.ready) == 0 {
		parsed := r.coming
		r.coming = r.startBatch()
		r.ready = <-parsed
	}
	first := r.ready[0]
	r.ready = r.ready[1:]
	return first
}

func (r *lineReader) startBatch() chan []line {
	texts := r.texts[0][:0]
	var batch []line
	for len(texts) < batchSize {
		scanned := r.scan()
		if scanned.text == nil {
			batch = append(batch, scanned)
			break
		}
		texts = append(texts, scanned.text...)
		scanned.text = texts[len(texts)-len(scanned.text):]
		batch = append(batch, scanned)
	}
	r.texts = [2][]byte{r.texts[1], texts}
	parsed := make(chan []line, 1)
	go func() {
		var p parser
		for i := range batch {
			batch[i].fields = p.parse(batch[i].text)
		}
		parsed <- batch
	}()
	return parsed
}
