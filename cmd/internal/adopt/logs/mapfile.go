package logs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/source"
)

// logMap is what the user says of a log. What it leaves out is found from the log.
type logMap struct {
	path string
	// time names a column, or is none.
	time, timeUnit string
	dt             float64
	from, to       float64
	joints         jointOrder
	quat           string
	motorSpace     *bool
	entries        []*entry
}

// entry says where a key's values are.
type entry struct {
	key string
	// columns has names, patterns and constants. It is nil for a key that is to be left out.
	columns []string
	unit    string
	// scale has no factor, one for all values, or one for each.
	scale  []float64
	joints jointOrder
	quat   string

	// doubt is why the user must confirm it, if so.
	doubt string
	// isRaw tells that the values are known to be the hardware's own.
	isRaw bool
	// at is set if the entry is from the user's map.
	at *finding.Position
}

// jointOrder is a word, a list of names, or neither.
type jointOrder struct {
	word  string
	names []string
}

func (o jointOrder) isStated() bool { return o.word != "" || o.names != nil }

const (
	none        = "none"
	motorsOrder = "motors"
	policyOrder = "policy"
	degrees     = "degrees"
	radians     = "radians"
	wxyz        = "wxyz"
	xyzw        = "xyzw"
)

var (
	quaternionOrders = []string{wxyz, xyzw}
	timeUnits        = []string{"s", "ms", "us", "ns"}
)

// readMap gives an empty map for no path.
func readMap(path string) (*logMap, error) {
	m := &logMap{path: path, to: math.Inf(1)}
	if path == "" {
		return m, nil
	}
	root, err := source.ReadYAML(path)
	if err == nil {
		m.fill(root)
		err = root.Err()
	}
	// A mistake in a map is no finding about the controller.
	if mistakes, isList := errors.AsType[finding.List](err); isList {
		first := mistakes[0]
		parts := []string{first.Position.String(), first.Field, first.Message, first.Hint}
		err = errors.New(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
	}
	return m, err
}

func (m *logMap) fill(root *source.Node) {
	refuseOthers(root, "time", "time_unit", "dt", "from", "to", "joints", "quat", "motor_space", "keys")
	m.time = root.Get("time").OptionalText()
	m.timeUnit = oneOf(root.Get("time_unit"), timeUnits...)
	m.joints = readOrder(root.Get("joints"))
	m.quat = oneOf(root.Get("quat"), quaternionOrders...)
	if dt := root.Get("dt"); dt.Stated() {
		m.dt = dt.Positive()
	}
	if from := root.Get("from"); from.Stated() {
		m.from = from.Float()
	}
	if to := root.Get("to"); to.Stated() {
		m.to = to.Float()
		if m.to <= max(0, m.from) {
			to.Fail(`must be later than "from"`)
		}
	}
	if motorSpace := root.Get("motor_space"); motorSpace.Stated() {
		m.motorSpace = new(motorSpace.True())
	}
	if keys := root.Get("keys"); keys.Stated() {
		m.entries = lists.Map(keys.Fields(), readEntry)
	}
}

func readEntry(node *source.Node) *entry {
	e := &entry{key: node.Key, at: &node.Position}
	if node.IsMapping() {
		refuseOthers(node, "columns", "unit", "scale", "joints", "quat")
		e.unit = oneOf(node.Get("unit"), radians, degrees)
		e.joints = readOrder(node.Get("joints"))
		e.quat = oneOf(node.Get("quat"), quaternionOrders...)
		if scale := node.Get("scale"); scale.Stated() {
			e.scale = lists.Map(oneOrSeveral(scale), (*source.Node).Float)
		}
		node = node.Get("columns")
	}
	e.columns = lists.MapOrNil(oneOrSeveral(node), (*source.Node).Text)
	if slices.Equal(e.columns, []string{none}) {
		e.columns = nil
	}
	return e
}

func oneOrSeveral(node *source.Node) []*source.Node {
	if node.IsList() {
		return node.Items()
	}
	return []*source.Node{node}
}

func readOrder(node *source.Node) jointOrder {
	if node.IsList() {
		return jointOrder{names: lists.MapOrNil(node.Items(), (*source.Node).Text)}
	}
	return jointOrder{word: oneOf(node, motorsOrder, policyOrder)}
}

func oneOf(node *source.Node, choices ...string) string {
	text := strings.ToLower(node.OptionalText())
	if text != "" && !slices.Contains(choices, text) {
		node.Fail("cannot be %.40q: %s", text, finding.Suggest(text, choices))
	}
	return text
}

func refuseOthers(node *source.Node, known ...string) {
	for _, field := range node.Fields() {
		if !slices.Contains(known, field.Key) {
			field.Fail("a map has no such field here: %s", finding.Suggest(field.Key, known))
		}
	}
}

// topics lists those that the entries name.
func (m *logMap) topics() []string {
	topics := []string{}
	for _, e := range m.entries {
		for _, column := range e.columns {
			topic, _, _ := strings.Cut(column, ":")
			topics = append(topics, topic)
		}
	}
	return topics
}

// refuse words a mistake in an entry, at the place that it came from.
func (l *Log) refuse(e *entry, format string, args ...any) error {
	problem := fmt.Sprintf(format, args...)
	if e.at != nil {
		return fmt.Errorf("%s: %s: %s", e.at, e.key, problem)
	}
	const advice = "%s, from %s: %s. Say where it is in a --map, or leave it out there with \"%[1]s: none\""
	return l.errorAt(0, advice, e.key, finding.Some(e.columns, 3), problem)
}
