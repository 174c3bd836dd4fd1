package trace

import (
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"
)

// maxNesting is that of encoding/json, which words the error for a line that parse refuses.
const maxNesting = 10000

// parser reads a tick's JSON. A tick is nearly all lists of numbers, for which encoding/json takes ten times as long.
// Its values are those of encoding/json, except that a list of nothing but numbers is a []float64.
type parser struct {
	line []byte
	at   int
	// numbers holds the list that is being read.
	numbers []float64
}

// parse gives nil unless the line is one object.
func (p *parser) parse(line []byte) map[string]any {
	p.line, p.at = line, 0
	value, ok := p.value(1)
	p.peek()
	if !ok || p.at != len(line) {
		return nil
	}
	object, _ := value.(map[string]any)
	return object
}

// peek skips white space, and gives the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.line); p.at++ {
		if c := p.line[p.at]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

// take passes a byte, if it is the next.
func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) value(depth int) (_ any, ok bool) {
	switch p.peek() {
	case '{':
		return p.object(depth)
	case '[':
		return p.list(depth)
	case '"':
		return p.text()
	case 't':
		return true, p.word("true")
	case 'f':
		return false, p.word("false")
	case 'n':
		return nil, p.word("null")
	}
	return p.number()
}

func (p *parser) word(word string) bool {
	start := p.at
	p.at = min(start+len(word), len(p.line))
	return string(p.line[start:p.at]) == word
}

func (p *parser) object(depth int) (_ map[string]any, ok bool) {
	object := map[string]any{}
	p.at++
	for !p.take('}') {
		if depth > maxNesting || len(object) > 0 && !p.take(',') || p.peek() != '"' {
			return nil, false
		}
		key, ok := p.text()
		if !ok || !p.take(':') {
			return nil, false
		}
		object[key], ok = p.value(depth + 1)
		if !ok {
			return nil, false
		}
	}
	return object, depth <= maxNesting
}

func (p *parser) list(depth int) (_ any, ok bool) {
	if depth > maxNesting {
		return nil, false
	}
	p.at++
	if numbers := p.listOfNumbers(); numbers != nil {
		return numbers, true
	}
	items := []any{}
	for !p.take(']') {
		if len(items) > 0 && !p.take(',') {
			return nil, false
		}
		item, ok := p.value(depth + 1)
		if !ok {
			return nil, false
		}
		items = append(items, item)
	}
	return items, true
}

// listOfNumbers reads the rest of a list. If that holds anything else, it gives nil and stays where it was.
func (p *parser) listOfNumbers() []float64 {
	start := p.at
	p.numbers = p.numbers[:0]
	for {
		p.peek()
		number, ok := p.number()
		p.numbers = append(p.numbers, number)
		if ok && p.take(',') {
			continue
		}
		if ok && p.take(']') {
			return slices.Clone(p.numbers)
		}
		p.at = start
		return nil
	}
}

func (p *parser) text() (text string, ok bool) {
	start := p.at
	isPlain := true
	for p.at++; p.at < len(p.line); p.at++ {
		switch c := p.line[p.at]; {
		case c == '"' && isPlain:
			p.at++
			return string(p.line[start+1 : p.at-1]), true
		case c == '"':
			p.at++
			return unquote(p.line[start:p.at])
		case c == '\\':
			isPlain = false
			p.at++
		case c < ' ' || c >= utf8.RuneSelf:
			isPlain = false
		}
	}
	return "", false
}

func unquote(quoted []byte) (text string, ok bool) {
	err := json.Unmarshal(quoted, &text)
	return text, err == nil
}

// A whole number of up to exactDigits is exact in float64, and so are these powers. Their quotient is rounded once.
const exactDigits = 15

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func (p *parser) number() (_ float64, ok bool) {
	line, start := p.line, p.at
	first, sign := start, 1.0
	if first < len(line) && line[first] == '-' {
		first, sign = first+1, -1
	}
	point, mantissa := digits(line, first, 0)
	if point == first || line[first] == '0' && point > first+1 {
		return 0, false
	}
	end, decimals := point, 0
	if end < len(line) && line[end] == '.' {
		end, mantissa = digits(line, point+1, mantissa)
		decimals = end - point - 1
		if decimals == 0 {
			return 0, false
		}
	}
	p.at = pastExponent(line, end)
	if p.at == end && point-first+decimals <= exactDigits {
		return sign * float64(mantissa) / powersOfTen[decimals], true
	}
	number, err := strconv.ParseFloat(string(line[start:p.at]), 64)
	return number, err == nil
}

// digits appends a run of digits to a whole number, which may overflow.
func digits(line []byte, at int, whole int64) (end int, _ int64) {
	for ; at < len(line) && line[at]-'0' <= 9; at++ {
		whole = whole*10 + int64(line[at]-'0')
	}
	return at, whole
}

// pastExponent leaves it to strconv to refuse one without digits.
func pastExponent(line []byte, at int) int {
	if at == len(line) || line[at] != 'e' && line[at] != 'E' {
		return at
	}
	at++
	if at < len(line) && (line[at] == '+' || line[at] == '-') {
		at++
	}
	end, _ := digits(line, at, 0)
	return end
}
