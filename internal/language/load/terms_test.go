package load_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

// spell writes out a list of terms, in which Q, V and C stand for the name and the formula of three terms.
func spell(terms string) string {
	short := strings.NewReplacer("Q", `name: "q", formula: "joint_pos"`, "V", `name: "v", formula: "joint_vel"`, "C", `name: "c", formula: "command"`)
	return short.Replace(terms)
}

func obs(terms string) string { return "inputs: obs: terms: " + spell(terms) }

func TestEditsByNameGiveWhatTheWholeListDoes(t *testing.T) {
	const three, past = `[{Q}, {V, scale: 0.05}, {C}]`, `history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "zeros"}`
	for name, c := range map[string]struct {
		overlays []string
		whole    string
	}{
		"a scale":               {[]string{obs(three), obs(`v: scale: 0.1`)}, obs(`[{Q}, {V, scale: 0.1}, {C}]`)},
		"a field less":          {[]string{obs(three), obs(`v: scale: null`)}, obs(`[{Q}, {V}, {C}]`)},
		"a term less":           {[]string{obs(three), obs(`v: null`)}, obs(`[{Q}, {C}]`)},
		"a new name":            {[]string{obs(three), obs(`q: name: "p"`), obs(`p: scale: 2`)}, obs(`[{name: "p", formula: "joint_pos", scale: 2}, {V, scale: 0.05}, {C}]`)},
		"first and last":        {[]string{obs(`[{V}]`), obs(`{c: {formula: "command", after: "v"}, q: {formula: "joint_pos", before: "v"}}`)}, obs(`[{Q}, {V}, {C}]`)},
		"by a later one":        {[]string{obs(`[{Q}]`), obs(`{c: {C, after: "v"}, v: {V, after: "q"}}`)}, obs(`[{Q}, {V}, {C}]`)},
		"in place of another":   {[]string{obs(`[{Q}, {V}]`), obs(`{q: null, c: {C, after: "q"}}`)}, obs(`[{C}, {V}]`)},
		"a move":                {[]string{obs(three), obs(`c: before: "q"`)}, obs(`[{C}, {Q}, {V, scale: 0.05}]`)},
		"a whole list again":    {[]string{obs(three), obs(`v: null`), obs(`[{V}]`)}, obs(`[{V}]`)},
		"one of two namesakes":  {[]string{obs(`[{Q}, {Q, delay: 1}]`), obs(`q_2: delay: 2`), `deployment: sensor_delays: "added"`}, obs(`[{Q}, {Q, delay: 2}]`) + `, deployment: sensor_delays: "added"`},
		"a field of a history":  {[]string{obs(`[{Q, ` + past + `}]`), obs(`q: history: frames: 3`)}, obs(`[{Q, ` + strings.Replace(past, "2", "3", 1) + `}]`)},
		"a joint of one scale":  {[]string{obs(three), obs(`v: scale: knee: 2`)}, obs(`[{Q}, {V, scale: [0.05, 2, 0.05]}, {C}]`)},
		"a joint of no scale":   {[]string{obs(`q: scale: knee: 2`)}, obs(`[{Q, scale: [1, 2, 1]}]`)},
		"a joint of a list":     {[]string{obs(`[{Q, scale: [3, 4, 5]}]`), obs(`q: scale: knee: 2`)}, obs(`[{Q, scale: [3, 2, 5]}]`)},
		"a joint of a range":    {[]string{obs(`[{Q, clip: [-1, 3]}]`), obs(`q: clip: knee: 2`)}, obs(`[{Q, clip: [[-1, 3], [-2, 2], [-1, 3]]}]`)},
		"in a group":            {[]string{`groups: g: ` + spell(three), obs(`[{group: "g"}]`), `groups: g: v: null`}, obs(`[{Q}, {C}]`)},
		"a group's entry":       {[]string{`groups: g: ` + spell(`[{V}]`), obs(`g: {group: "g", after: "q"}`), obs(`g: ` + past)}, obs(`[{Q}, {V, ` + past + `}]`)},
		"in the critic":         {[]string{`training: critic: c: terms: ` + spell(three), `training: critic: c: terms: v: null`}, `training: critic: c: terms: ` + spell(`[{Q}, {C}]`)},
		"one joint's clip":      {[]string{`action: clip: 100`, `action: clip: {knee: 2, otherwise: "from base"}`}, `action: clip: {knee: 2, otherwise: 100}`},
		"one joint's clip less": {[]string{`action: target_clip: [-1, 2]`, `action: target_clip: {knee: null, otherwise: "from base"}`}, `action: target_clip: "hip|toe": [-1, 2]`},
		"one joint's command":   {[]string{`action: command: kd: "2 * kd"`, `action: command: kd: {knee: 0, otherwise: "from base"}`}, `action: command: kd: {knee: 0, otherwise: "2 * kd"}`},
		"a command of no base":  {[]string{`action: command: kd: {knee: 0, otherwise: "from base"}`}, `action: command: kd: knee: 0`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, want := testkit.Load(t, chain(t, c.overlays...)), testkit.Load(t, chain(t, c.whole))
			if difference := cmp.Diff(want.Contract, got.Contract, protocmp.Transform()); difference != "" {
				t.Error(difference)
			}
		})
	}
}

func TestMistakesInEditsByName(t *testing.T) {
	base := obs(`[{Q}, {name: "speed", formula: "joint_vel"}, {C, scale: [1, 2]}, {C, delay: 1}]`)
	for overlay, want := range map[string]string{
		obs(`sped: scale: 2`):                     `terms.sped: this list has no term "sped" in the base (unknown-name)` + "\n" + `    did you mean "speed"?`,
		obs(`sped: null`):                         `no term "sped"`,
		obs(`speed: scael: 2`):                    `terms.speed.scael: there is no field "scael"`,
		obs(`speed: 2`):                           "must be a term's fields in braces or null, not 2",
		obs(`c: scale: 2`):                        `the base has 2 terms named "c"`,
		obs(`v: {V}`):                             `so where does it go?`,
		obs(`v: {V, after: "sped"}`):              `did you mean "speed"?`,
		obs(`v: {V, after: 1}`):                   "must be the name of a term",
		obs(`v: {V, after: "q", before: "q"}`):    "either before or after",
		obs(`q: after: "q"`):                      "in a loop",
		obs(`c_1: scale: knee: 2`):                "the base has a list of 2 values for 3 joints",
		obs(`q: joints: ["hip", "kne"]`):          `terms.q.joints[1]: the robot has no joint "kne"`,
		obs(`[{Q, after: "q"}]`):                  "a list gives its terms their places",
		`inputs: ob: terms: q: scale: 2`:          "only in a variant whose base has this list",
		obs(`{c_1: after: "q", c_2: after: "q"}`): "so which comes first?",
	} {
		_, err := load.Contract(chain(t, base, overlay), "")
		oneFinding(t, err, "2.cue", want)
	}
}

func TestAClipThatReplacesItsBaseIsNoted(t *testing.T) {
	for overlay, want := range map[string]int{`knee: 2`: 1, `{knee: 2, otherwise: "from base"}`: 0, `{knee: 2, otherwise: 3}`: 0, `2`: 0} {
		if notes := testkit.Load(t, chain(t, "action: clip: 100", "action: clip: "+overlay)).Notes(); len(notes) != want {
			t.Errorf("%s: %v", overlay, notes)
		}
	}
}
