package trace

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// agreesWithTheLibrary compares the printed values, which tells -0 from 0 and not a []float64 from a []any.
func agreesWithTheLibrary(t *testing.T, line string) {
	var want map[string]any
	if json.Unmarshal([]byte(line), &want) != nil {
		want = nil
	}
	got := new(parser).parse([]byte(line))
	if (got == nil) != (want == nil) || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%.200q gives %.200v, and in encoding/json %.200v", line, got, want)
	}
}

func FuzzParse(f *testing.F) {
	values := []string{
		`0`, `-0`, `-0.0`, `01`, `-`, `1.`, `.5`, `+1`, `1e`, `1e+`, `1E-2`, `1e999`, `1e-999`, `0x1p3`, `1_0`, `NaN`,
		`999999999999999`, `9007199254740993`, `0.30000000000000004`, `123456789012345678901234567890`,
		`[]`, `[ 1 , 2 ]`, `[1,]`, `[,1]`, `[1 2]`, `[1,null,true]`, `[[1],[2,"a"]]`, `[1`, `{}`, `{,}`, `{"b":1,}`,
		`{"b":1,"b":2}`, `{"b" 1}`, `{b:1}`, `tru`, `nulll`, `"é\n\ud800"`, "\"\xff\"", "\"\t\"", `"\"`, `"\x"`, "1\x00",
	}
	for _, value := range values {
		f.Add(`{"a":` + value + `}`)
		f.Add(value)
	}
	f.Add(`{"a":1} {}`)
	f.Add(`{"a":"\`)
	f.Fuzz(agreesWithTheLibrary)
}

func TestNestingEndsWhereItDoesInTheLibrary(t *testing.T) {
	for depth := maxNesting - 2; depth <= maxNesting; depth++ {
		agreesWithTheLibrary(t, `{"a":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+"}")
		agreesWithTheLibrary(t, strings.Repeat(`{"a":`, depth)+"{}"+strings.Repeat("}", depth))
	}
}

func TestNumbersAreRoundedAsInTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		number := random.NormFloat64() * math.Pow10(random.IntN(20)-10)
		agreesWithTheLibrary(t, `{"a":[`+strconv.FormatFloat(number, 'f', random.IntN(20), 64)+`]}`)
	}
}

func TestAListOfNumbersIsOneSlice(t *testing.T) {
	rows := new(parser).parse([]byte(`{"a":[[1,2],[3,null]]}`))["a"].([]any)
	if got := fmt.Sprintf("%T %T", rows[0], rows[1]); got != "[]float64 []interface {}" {
		t.Errorf("the rows are %s", got)
	}
}
