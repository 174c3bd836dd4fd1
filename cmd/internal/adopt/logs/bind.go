package logs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// binder turns a file's streams into the log's series and header.
type binder struct {
	*Log
	file  *contents
	given *logMap

	// names lists the columns in the file's order.
	names   []string
	columns map[string]column
	used    map[string]bool
	// joints gives the contract's joints by their plain names.
	joints map[string]string

	// entries and settings are the map that is in force, with the likely answer to each question.
	entries  []*entry
	settings []setting

	values      int
	hasInfinity bool
}

func (l *Log) bind(file *contents, given *logMap) error {
	b := &binder{Log: l, file: file, given: given, columns: map[string]column{}, used: map[string]bool{}}
	b.joints = plainNames(contract.Names(l.contract.GetRobot().GetJoints()))
	for _, s := range file.streams {
		for i, name := range s.names {
			b.names = append(b.names, name)
			b.columns[name] = column{name: name, stream: s, values: s.columns[i]}
		}
	}
	steps := []func() error{
		b.refuseSeveralRobots, b.setTimes, b.chooseEntries, b.gatherAll, b.settleQuaternions, b.settleJoints,
		b.settleMotorSpace, b.questions, b.alignJoints, b.markResets,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	b.sayWhatWasTaken()
	for _, s := range file.streams {
		s.columns = nil
	}
	l.from = given.from
	return nil
}

// refuseSeveralRobots refuses a table that has the rows of a trainer's parallel environments.
func (b *binder) refuseSeveralRobots() error {
	for _, name := range b.names {
		isNumber := slices.Contains([]string{"env", "envid", "envidx", "envindex"}, plainName(wordsOf(name)))
		if isNumber && slices.ContainsFunc(intervals(b.columns[name].values), isNonZero) {
			return b.errorAt(0, "%s shows rows of several environments, and a log is of one robot: keep one's rows", name)
		}
	}
	return nil
}

// set records a field of the map that is in force. A doubt makes it a question.
func (b *binder) set(field, value, doubt string) {
	b.settings = append(b.settings, setting{field, value, doubt})
}

func (b *binder) entry(key string) *entry {
	if at := slices.IndexFunc(b.entries, func(e *entry) bool { return e.key == key }); at >= 0 {
		return b.entries[at]
	}
	return nil
}

// chooseEntries takes the user's, and adds what the names suggest for the other keys.
func (b *binder) chooseEntries() error {
	known := b.knownKeys()
	for _, e := range b.given.entries {
		isKnown := slices.Contains(known, e.key) || strings.HasPrefix(e.key, "foot_contact.")
		if !isKnown && b.contract != nil {
			return b.refuse(e, "the contract has no use for such a key: %s", finding.Suggest(e.key, known))
		}
		if err := b.reserve(e); err != nil {
			return err
		}
	}
	b.entries = slices.Clone(b.given.entries)
	if formatOf(b.path) == bagFormat {
		b.proposeTopics()
	} else {
		b.proposeColumns()
	}
	return nil
}

// reserve keeps an entry's columns from being proposed for another key.
func (b *binder) reserve(e *entry) error {
	chosen, err := b.selectColumns(e)
	for _, c := range chosen.columns {
		b.used[c.name] = true
	}
	return err
}

// propose adds an entry, unless the user has one for its key or has given its columns another meaning.
func (b *binder) propose(e *entry) {
	chosen, err := b.selectColumns(e)
	isTaken := slices.ContainsFunc(chosen.columns, func(c column) bool { return c.stream != nil && b.used[c.name] })
	if err != nil || isTaken {
		return
	}
	if rival := b.entry(e.key); rival != nil {
		if rival.at == nil {
			rival.doubt = cmp.Or(rival.doubt, e.columns[0]+" could be "+e.key+" too")
		}
		return
	}
	width := b.widthOf(e.key)
	if width != 0 && width != len(chosen.columns) {
		if e.key != contract.Command {
			return
		}
		e.columns = slices.Repeat([]string{"0"}, width)
		for i, c := range chosen.columns[:min(width, len(chosen.columns))] {
			e.columns[i] = cmp.Or(c.name, "0")
		}
		e.scale = nil
		e.doubt = "the log's command has another number of elements than the contract's"
	}
	b.entries = append(b.entries, e)
}

func (b *binder) gatherAll() error {
	for _, e := range b.entries {
		if e.columns == nil {
			continue
		}
		chosen, err := b.selectColumns(e)
		if err != nil {
			return err
		}
		if width := b.widthOf(e.key); width != 0 && width != len(chosen.columns) {
			return b.refuse(e, "it needs %d columns, and has %d", width, len(chosen.columns))
		}
		s, err := b.gather(e, chosen)
		if err != nil {
			return err
		}
		if s == nil {
			b.note("%s is left out, as no row has all of it", e.key)
		} else {
			b.series = append(b.series, s)
		}
	}
	if b.findFunc(func(s *series) bool { return s.clock != nil && s.key != resetKey && s.key != episodeKey }) != nil {
		return nil
	}
	if len(b.used) > 0 && b.given.from > 0 {
		return b.errorAt(0, `it has nothing between the map's "from" and "to", which count seconds from its start`)
	}
	const nothing = "nothing in it is known by its name or its type. It has %s. Say which is what in a --map, " +
		`such as keys: {joint_pos: "q*", target: "cmd{0..11}"}`
	return b.errorAt(0, nothing, cmp.Or(finding.Some(b.unused(), 12), "no values"))
}

var digits = regexp.MustCompile(`\d+`)

// unused lists the topics and the columns that no key takes, with a star for each number.
func (b *binder) unused() (names []string) {
	seen := map[string]bool{}
	for _, s := range b.file.streams {
		if s.topic != "" {
			if !slices.ContainsFunc(s.names, func(name string) bool { return b.used[name] }) {
				names = append(names, s.topic)
			}
			continue
		}
		for _, name := range s.names {
			if pattern := digits.ReplaceAllString(name, "*"); !b.used[name] && !seen[pattern] {
				seen[pattern] = true
				names = append(names, pattern)
			}
		}
	}
	return append(names, b.file.unread...)
}

func (b *binder) sayWhatWasTaken() {
	var sources []string
	keys := map[string][]string{}
	for _, e := range b.entries {
		if e.at == nil && b.find(e.key) != nil {
			source, _, _ := strings.Cut(strings.Join(e.columns, " "), ":")
			if len(e.columns) > 4 {
				source = e.columns[0] + " and its like"
			}
			if keys[source] == nil {
				sources = append(sources, source)
			}
			keys[source] = append(keys[source], e.key)
		}
	}
	if sources != nil {
		taken := lists.Map(sources, func(source string) string { return source + " as " + strings.Join(keys[source], ", ") })
		b.note("took %s", strings.Join(taken, "; "))
	}
	if unused := b.unused(); unused != nil {
		b.note("did not use %s", finding.Some(unused, 8))
	}
}

// markResets turns the number of the episode, and a time that starts anew, into resets.
func (b *binder) markResets() error {
	if episode := b.find(episodeKey); episode != nil {
		b.drop(episode)
		for row := 1; row < len(episode.values); row++ {
			if episode.changesAt(row) {
				b.resets = append(b.resets, episode.times[row])
			}
		}
	}
	b.takeResets()
	return nil
}

// takeResets keeps the times at which the key reset is true.
func (l *Log) takeResets() {
	reset := l.find(resetKey)
	if reset == nil {
		return
	}
	l.drop(reset)
	l.statesResets = true
	for row, values := range reset.values {
		switch {
		case values[0] == 0:
		case reset.clock == nil:
			l.resets = append(l.resets, 0)
		default:
			l.resets = append(l.resets, reset.times[row])
		}
	}
}
