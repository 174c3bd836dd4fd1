package spec

import (
	"fmt"
	"strings"
	"testing"
)

func TestAConstraintThatWouldGoUncheckedIsRefused(t *testing.T) {
	for _, field := range []string{
		`x?: number & !=0`,
		`x?: string & =~"^a"`,
		`x?: string & >"a"`,
		`x?: >0`,
		`x?: number & int`,
		`x?: (number | string) & >0`,
		`x?: uint8`,
		`x?: null`,
		`x?: 1 + 2`,
		`x?: strings.MinRunes(1)`,
		`x?: []`,
		`x?: [...]`,
		`x?: [number, ...number]`,
		`x?: [number, number & >0]`,
		`x?: [...(*1 | int)]`,
		`x?: [=~"^a"]: number`,
		`x?: {a?: int, [string]: number}`,
		`x?: {a?: int, ...}`,
		`x: number`,
		`x?: *1 | int`,
		`x?: int @falt(rate)`,
	} {
		t.Run(field, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "a.cue:1:") {
					t.Errorf("want a panic that gives the place, got %s", got)
				}
			}()
			read(Fields("a.cue", []byte("#A: {"+field+"}")))
		})
	}
}

func TestABoundDoesNotChangeTheDefinitionThatItNarrows(t *testing.T) {
	types := read(Fields("a.cue", []byte("#Positive: number & >0\n#Share: #Positive & <1")))
	got := fmt.Sprint(types["#Positive"], "; ", types["#Share"])
	if want := "a number above 0; a number above 0 and below 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
