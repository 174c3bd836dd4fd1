package lower

import "github.com/lockstep/lockstep/internal/base/finding"

// A mistake in a contract may show at any depth of a formula, and nothing after it in that formula makes sense.
// So fail and failWith never return: they panic with a finding, and the nearest attempt records it. No such panic
// leaves the package, as each entry point does its work inside attempt.

// attempt runs one piece of lowering, such as a term. A mistake ends that piece alone, so that one run can report
// the mistakes of several. Any other panic is a bug, and passes on.
func (l *lowering) attempt(piece func()) {
	defer func() {
		switch raised := recover().(type) {
		case nil:
		case *finding.Finding:
			l.findings = append(l.findings, raised)
		default:
			panic(raised)
		}
	}()
	piece()
}

// fail reports a mistake in a field, and ends the current attempt.
func fail(kind finding.Kind, field, format string, args ...any) {
	failWith("", kind, field, format, args...)
}

// failWith is fail with advice for the user.
func failWith(hint string, kind finding.Kind, field, format string, args ...any) {
	panic(finding.New(kind, field, format, args...).WithHint(hint))
}

// fail reports a mistake in the scope's formula.
func (s *scope) fail(kind finding.Kind, format string, args ...any) {
	fail(kind, s.field, format, args...)
}

func (s *scope) failWith(hint string, kind finding.Kind, format string, args ...any) {
	failWith(hint, kind, s.field, format, args...)
}
