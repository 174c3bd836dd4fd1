package logs

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
)

// Questions is the error of a log that leaves a convention open.
type Questions struct {
	// Draft is a whole map, with the likely answers.
	Draft string

	path string
	// asked has the lines of the draft that are in doubt.
	asked []string
}

func (q *Questions) Error() string {
	return fmt.Sprintf("%s does not say all that it holds, and a wrong guess would blame the controller. "+
		"These are the questions, each with its likely answer:\n  %s",
		q.path, strings.Join(q.asked, "\n  "))
}

// setting is a line of a drafted map, with the reason to confirm it if there is one.
type setting struct{ field, value, doubt string }

// questions gives nil if nothing is in doubt.
func (b *binder) questions() error {
	q := &Questions{path: b.path}
	var draft strings.Builder
	fmt.Fprintf(&draft, "# What %s holds. Check each line after a CONFIRM, and then give this file as --map.\n",
		words.OneLine(b.path))
	write := func(indent string, s setting) {
		line := s.field + ": " + s.value
		if s.doubt != "" {
			doubt := words.OneLine(s.doubt)
			fmt.Fprintf(&draft, "%s# CONFIRM: %s\n", indent, doubt)
			q.asked = append(q.asked, doubt+"\n      "+line)
		}
		fmt.Fprintln(&draft, indent+line)
	}
	for _, s := range b.settings {
		write("", s)
	}
	draft.WriteString("keys:\n")
	for _, e := range b.entries {
		write("  ", setting{yamlText(e.key), e.text(), e.doubt})
	}
	if unused := b.unused(); unused != nil {
		fmt.Fprintf(&draft, "# Not used: %s\n", words.OneLine(strings.Join(unused, ", ")))
	}
	if q.asked == nil {
		return nil
	}
	q.Draft = draft.String()
	return q
}

func (e *entry) text() string {
	if e.columns == nil {
		return none
	}
	columns := yamlList(e.columns)
	if len(e.columns) == 1 {
		columns = yamlText(e.columns[0])
	}
	fields := []string{"columns: " + columns}
	if e.unit != "" {
		fields = append(fields, "unit: "+e.unit)
	}
	if e.scale != nil {
		fields = append(fields, "scale: "+strings.ReplaceAll(fmt.Sprint(e.scale), " ", ", "))
	}
	if e.joints.isStated() {
		fields = append(fields, "joints: "+e.joints.text())
	}
	if e.quat != "" {
		fields = append(fields, "quat: "+e.quat)
	}
	if len(fields) == 1 {
		return columns
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func (o jointOrder) text() string {
	if o.word != "" {
		return o.word
	}
	return yamlList(o.names)
}

var plainText = regexp.MustCompile(`^\w[\w.*]*$`)

func yamlText(text string) string {
	if plainText.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func yamlList(items []string) string {
	return "[" + strings.Join(lists.Map(items, yamlText), ", ") + "]"
}
