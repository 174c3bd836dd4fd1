package report_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testkit"
)

// browser drives Chromium by its DevTools protocol, over a pair of pipes.
type browser struct {
	t        *testing.T
	requests *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	// problems has each script error and complaint of the browser, and loads each address that a page asked for.
	problems, loads []string
}

func openBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		testkit.Missing(t, "needs chromium on the PATH")
	}
	// Its helpers may still write there once it has ended.
	profile, err := os.MkdirTemp("", "profile")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	flags := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --remote-debugging-pipe --window-size=1300,1100")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // without which it does not start as root
	}
	itsInput, requests, inputErr := os.Pipe()
	replies, itsOutput, outputErr := os.Pipe()
	testkit.Must(t, errors.Join(inputErr, outputErr))
	command := exec.Command(path, append(flags, "--user-data-dir="+profile)...)
	command.ExtraFiles = []*os.File{itsInput, itsOutput}
	testkit.Must(t, command.Start())
	t.Cleanup(func() {
		_ = errors.Join(requests.Close(), replies.Close(), command.Process.Kill(), command.Wait())
	})
	testkit.Must(t, errors.Join(itsInput.Close(), itsOutput.Close(), replies.SetDeadline(time.Now().Add(3*time.Minute))))

	b := &browser{t: t, requests: requests, replies: bufio.NewReader(replies)}
	target := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", object{})
	}
	return b
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error object
}

func (b *browser) receive() (m message) {
	text, err := b.replies.ReadBytes(0)
	testkit.Must(b.t, err)
	testkit.Must(b.t, json.Unmarshal(text[:len(text)-1], &m))
	switch m.Method {
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.problems = append(b.problems, fmt.Sprint(m.Params))
	case "Network.requestWillBeSent":
		b.loads = append(b.loads, fmt.Sprint(m.Params["request"].(object)["url"]))
	}
	return m
}

func (b *browser) send(method string, params object) {
	b.lastID++
	request := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, err := json.Marshal(request)
	testkit.Must(b.t, err)
	_, err = b.requests.Write(append(text, 0))
	testkit.Must(b.t, err)
}

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.send(method, params)
	for {
		if m := b.receive(); m.Error != nil {
			b.t.Fatal(method, m.Error)
		} else if m.ID == b.lastID {
			return m.Result
		}
	}
}

func (b *browser) visit(address string) {
	b.send("Page.navigate", object{"url": address})
	for event := ""; event != "Page.loadEventFired"; {
		event = b.receive().Method
	}
}

// value gives that of an expression in the page.
func (b *browser) value(expression string) any {
	b.t.Helper()
	result := b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true, "awaitPromise": true})
	if result["exceptionDetails"] != nil {
		b.t.Fatal(expression, result["exceptionDetails"])
	}
	return result["result"].(object)["value"]
}

// texts joins those of the elements that a selector finds, within the first that another does.
func (b *browser) texts(within, selector string) string {
	b.t.Helper()
	const format = "[...document.querySelector(%q).querySelectorAll(%q)].map(e => e.textContent).join('|')"
	return b.value(fmt.Sprintf(format, within, selector)).(string)
}

// mouse acts at a share of an element's width, with the left button.
func (b *browser) mouse(action, selector string, share float64, more object) {
	const format = "(box => ({x: box.left + %g * box.width, y: box.top + box.height / 2}))(document.querySelector(%q).getBoundingClientRect())"
	event := b.value(fmt.Sprintf(format, share, selector)).(object)
	event["type"], event["button"], event["clickCount"] = action, "left", 1
	for key, value := range more {
		event[key] = value
	}
	b.call("Input.dispatchMouseEvent", event)
	b.settle()
}

func (b *browser) click(selector string) {
	b.mouse("mousePressed", selector, 0.5, nil)
	b.mouse("mouseReleased", selector, 0.5, nil)
}

// settle waits until the page has had its events.
func (b *browser) settle() {
	b.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
}
