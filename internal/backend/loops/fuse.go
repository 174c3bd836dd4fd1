package loops

import "slices"

// fuse joins neighbouring loops of one length that do not depend on each other, so that they
// share their counter and their index lookups. A comment between two moves inside.
func fuse(code []Stmt) []Stmt {
	var out []Stmt
	for _, stmt := range code {
		loop, isLoop := stmt.(For)
		last := len(out) - 1
		if last > 0 && isComment(out[last]) {
			last--
		}
		if last >= 0 && isLoop {
			earlier, ok := out[last].(For)
			if ok && earlier.Count == loop.Count && independent(earlier.Body, loop.Body) {
				earlier.Body = slices.Concat(earlier.Body, out[last+1:], loop.Body)
				out = append(out[:last], earlier)
				continue
			}
		}
		out = append(out, stmt)
	}
	return out
}

func isComment(stmt Stmt) bool {
	_, ok := stmt.(Comment)
	return ok
}

// independent reports whether two lists only assign, and neither reads an array that either writes.
func independent(a, b []Stmt) bool {
	const longestBody = 16
	both := slices.DeleteFunc(slices.Concat(a, b), isComment)
	if len(both) > longestBody {
		return false
	}
	for _, stmt := range both {
		if _, assigns := stmt.(Assign); !assigns {
			return false
		}
	}
	read, written := map[*Array]bool{}, map[*Array]bool{}
	walk(both, func(at Element, writes bool) {
		if writes {
			written[at.Array] = true
		} else {
			read[at.Array] = true
		}
	})
	for array := range written {
		if read[array] {
			return false
		}
	}
	return true
}
