package report_test

import (
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func chromium(t *testing.T, args ...string) string {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		testkit.Missing(t, "needs chromium on the PATH")
	}
	// Its helpers may still write there once it has ended.
	profile, err := os.MkdirTemp("", "profile")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	flags := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // without which it does not start as root
	}
	return testkit.Output(t, exec.Command(browser, append(append(flags, "--user-data-dir="+profile), args...)...))
}

func TestThePageInABrowser(t *testing.T) {
	const name = `</title></th><script>document.body.remove()</script><img src="x.png">`
	r := measure(t, run(t, name, object{"category": name}, 100, known), run(t, "other", object{"failure_stage": name}, 60, func(k int) object { return known(k + 30) }))
	page, err := r.Page()
	testkit.Must(t, err)
	address, shot := "file://"+testkit.WriteFile(t, "report.html", string(page)), filepath.Join(t.TempDir(), "page.png")
	dom := chromium(t, "--dump-dom", address)
	if strings.Count(dom, "&lt;script&gt;document.body.remove()") < 4 || strings.Count(dom, "<path") != 16 || !strings.Contains(dom, "<td>39.98 Hz</td>") {
		t.Errorf("the names, the plots or the figures are missing:\n%s", dom)
	}
	if loads := regexp.MustCompile(`<(script|img|link|iframe)|<[^>]*(src|href)=|url\(|@import`).FindString(dom); loads != "" {
		t.Errorf("the page has %s", loads)
	}
	chromium(t, "--window-size=1280,1600", "--screenshot="+shot, address)
	picture, err := png.Decode(strings.NewReader(testkit.ReadFile(t, shot)))
	testkit.Must(t, err)
	orange := 0
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA); c.R > 200 && c.G < 150 && c.B < 90 {
				orange++
			}
		}
	}
	// Its name in the key has about a tenth as many.
	if orange < 600 {
		t.Errorf("the second run's curves have %d pixels", orange)
	}
}
