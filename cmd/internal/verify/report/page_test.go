package report_test

import (
	"bytes"
	"encoding/base64"
	"image/color"
	"image/png"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/report"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

// falling is a run whose swing joint shakes from a second before a tick, on which it starts to tip by 3° a tick.
func falling(start int) func(k int) object {
	return func(k int) object {
		tilt := min(90, 3*max(0, float64(k-start))+1) * math.Pi / 180
		shake := step(k >= start-50) * math.Pow(-1, float64(k))
		tick := object{
			"root_quat": []float64{0, math.Sin(tilt / 2), 0, math.Cos(tilt / 2)}, "target": []float64{0.5, 0.25},
			"joint_pos": []float64{0.5, 0.1 * shake}, "joint_vel": []float64{0, 10 * shake}, "torque": []float64{19, 2},
		}
		if k >= start+15 {
			tick["stop"] = "the base is tilted: it is over 45 degrees from upright"
		}
		return tick
	}
}

// blue counts the pixels on the screen that have the colour of a measured curve.
func (b *browser) blue() (count int) {
	file, err := base64.StdEncoding.DecodeString(b.call("Page.captureScreenshot", object{})["data"].(string))
	testkit.Must(b.t, err)
	picture, err := png.Decode(bytes.NewReader(file))
	testkit.Must(b.t, err)
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA); c.B > 180 && c.R < 110 && c.G > 110 && c.G < 170 {
				count++
			}
		}
	}
	return count
}

func TestThePageInABrowser(t *testing.T) {
	const name = `</title></script>"><script>document.body.remove()</script><img src="x.png">`
	r := report.New(hopper(t))
	r.Explain = func(*trace.Reader) (*report.Explanation, error) {
		return &report.Explanation{Summary: name, Findings: finding.List{finding.New(finding.Sign, "", "%s", name).WithHint(name)}}, nil
	}
	testkit.Must(t, r.Add(run(t, name, object{"category": name, "guards": true}, 201, falling(100))))
	testkit.Must(t, r.Add(run(t, "other", object{"failure_stage": name}, 60, known)))
	page, err := r.Page()
	testkit.Must(t, err)
	address := "file://" + testkit.WriteFile(t, "report.html", string(page))

	b := openBrowser(t)
	want := func(what, within, selector, pattern string) {
		t.Helper()
		if got := b.texts(within, selector); !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
			t.Errorf("%s: got %q, want %q", what, got, pattern)
		}
	}
	const tilt, whole, lastPlot = ".plot .frame", `0 s\|1 s\|2 s\|3 s\|4 s`, ".joint:last-of-type .plot:last-child figure:last-child"
	wantWhole := func(what string) {
		t.Helper()
		want(what, "figure", ".times text", whole)
		want(what, "figure", ".values text", `0\|20\|40\|60\|80`)
		if count := b.blue(); count < 1000 {
			t.Errorf("%s: the curves have %d pixels", what, count)
		}
	}

	b.visit(address)
	want("the verdicts", "body", ".verdict h2", `Was stopped at 2.30 s \(the base is tilted\), then fell forward at 2.40 s\|Ran for 1.18 s.*`)
	want("the causes", ".verdict", ".kind", `sign\|chatter\|stop\|fall`)
	want("the joints", "body", ".joint .name", `swing\|grip`)
	want("users' text", ".verdict", ".run", regexp.QuoteMeta(name))
	wantWhole("at first")

	b.mouse("mouseMoved", tilt, 2.2/4.04, object{"button": "none"})
	want("the tilt under the pointer", "figure", "output", "2.2 s31")
	want("the joint at that time", ".joint figure", "output span", `0.25\|0.1`)

	b.mouse("mousePressed", tilt, 1.95/4.04, nil)
	b.mouse("mouseMoved", tilt, 0.55, nil)
	b.mouse("mouseReleased", tilt, 2.45/4.04, nil)
	const zoomed = `2 s\|2.1 s\|2.2 s\|2.3 s\|2.4 s`
	want("a drag", "figure", ".times text", zoomed)
	want("a drag's values", "figure", ".values text", `0\|20\|40\|60`)
	const fallAt = "parseFloat(document.querySelector('.mark.fall').getAttribute('x1'))"
	if at := b.value(fallAt).(float64); math.Abs(at-90) > 2 || b.blue() < 500 {
		t.Errorf("the fall is at %g%% of the zoomed plot, or its curves are gone", at)
	}
	b.value("document.querySelector('" + lastPlot + "').scrollIntoView()")
	b.settle()
	want("a plot far below", lastPlot, ".times text", zoomed)
	b.value("scrollTo(0, 0)")
	b.click("#whole")
	wantWhole("after a reset")

	const control = 2
	b.mouse("mouseWheel", tilt, 0, object{"deltaX": 0, "deltaY": -200, "modifiers": control})
	want("the wheel", "figure", ".times text", `0 s\|0.5 s\|1 s\|1.5 s\|2 s`)
	b.click("li:last-child button")
	want("the fall's button", "figure", ".times text", `0.5 s\|.*\|3 s`)
	if len(b.problems) > 0 || len(b.loads) != 1 {
		t.Errorf("the page has the errors %q, and loads %q", b.problems, b.loads)
	}
	// The browser must be heard when it does complain.
	b.value("document.body.append(Object.assign(document.createElement('script'), {text: 'document.body.remove()'}))")
	b.settle()
	if len(b.problems) != 1 || !strings.Contains(b.problems[0], "Content Security Policy") {
		t.Errorf("another script gives %q", b.problems)
	}

	b.call("Emulation.setScriptExecutionDisabled", object{"value": true})
	b.visit(address)
	wantWhole("without scripts")
	if b.value("document.querySelector('#whole').checkVisibility()") != false {
		t.Error("a button that does nothing is shown")
	}
}

// curve gives the points of the first measured curve after some text.
func curve(t *testing.T, page, after string) map[float64]float64 {
	_, page, _ = strings.Cut(page, after)
	numbers := strings.Fields(regexp.MustCompile(`<path class="measured" d="M([^"]*)"`).FindStringSubmatch(page)[1])
	points := map[float64]float64{}
	for i := 0; i < len(numbers); i += 2 {
		seconds, err := strconv.ParseFloat(numbers[i], 64)
		testkit.Must(t, err)
		points[seconds], err = strconv.ParseFloat(numbers[i+1], 64)
		testkit.Must(t, err)
	}
	return points
}

func TestALongRunKeepsItsSpikesAndEveryTickOfItsFall(t *testing.T) {
	page, err := measure(t, run(t, "long", object{}, 20000, func(k int) object {
		tick := falling(10000)(k)
		tick["joint_pos"].([]float64)[1] += 0.7*step(k == 3333) - 0.6*step(k == 3334)
		return tick
	})).Page()
	testkit.Must(t, err)
	points := curve(t, string(page), `<span class="name">swing`)
	if len(points) > 2000 || points[66.66] != 0.7 || points[66.68] != -0.6 {
		t.Errorf("there are %d points, and the spikes are %g and %g", len(points), points[66.66], points[66.68])
	}
	for k := 9750; k < 10090; k++ {
		if _, isKept := points[float64(2*k)/100]; !isKept {
			t.Fatalf("tick %d is missing", k)
		}
	}
	if !strings.Contains(string(page), "long has every tick from 193.9 s to 201.9 s and from 392.0 s to 400.0 s") {
		t.Error("the page does not say where it is thinned")
	}
}

func TestJointsAreRankedByTheirLoadJustBeforeAFall(t *testing.T) {
	first := func(ticks int) string {
		page, err := measure(t, run(t, "run", object{}, ticks, func(k int) object {
			torque := []float64{10, 1}
			if k > 900 && k < 1220 {
				torque = []float64{1, 10}
			}
			return object{"torque": torque, "root_quat": falling(1200)(k)["root_quat"]}
		})).Page()
		testkit.Must(t, err)
		return regexp.MustCompile(`class="name">(\w+)`).FindStringSubmatch(string(page))[1]
	}
	if quiet, fell := first(1200), first(1400); quiet != "grip" || fell != "swing" {
		t.Errorf("first is %s with no fall, and %s with one", quiet, fell)
	}
}
