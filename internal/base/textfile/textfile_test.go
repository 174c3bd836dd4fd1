package textfile_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/lockstep/lockstep/internal/base/textfile"
)

func TestNewReader(t *testing.T) {
	for saved, want := range map[string]string{
		"":                      "",
		"a":                     "a",
		"aé\xff":                "aé\xff",
		"\xef\xbb\xbfaé":        "aé",
		"\xff\xfea\x00\xe9\x00": "aé",
		"\xfe\xff\x00a\x00\xe9": "aé",
	} {
		got, err := io.ReadAll(textfile.NewReader(iotest.OneByteReader(strings.NewReader(saved))))
		if err != nil || string(got) != want {
			t.Errorf("%q is read as %q (%v), want %q", saved, got, err, want)
		}
	}
}
