package operate

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// console prints from a goroutine of its own, so that a terminal which is stuck holds up nothing else.
type console struct {
	texts chan string
	done  chan struct{}
	// isLive tells that the last line can be written over.
	isLive  bool
	width   int
	restore func()
}

// newConsole has a terminal give each key at once.
func newConsole(in *os.File, out io.Writer) *console {
	c := &console{texts: make(chan string, 1024), done: make(chan struct{}), restore: func() {}}
	if state, err := term.MakeRaw(int(in.Fd())); err == nil {
		c.restore = func() { _ = term.Restore(int(in.Fd()), state) } // the terminal may be gone
	}
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		c.isLive = true
		c.width, _, _ = term.GetSize(int(file.Fd())) // without a width, a line is not cut
	}
	go func() {
		defer close(c.done)
		for text := range c.texts {
			_, _ = io.WriteString(out, text) // the robot matters more than a message
		}
	}()
	return c
}

const clearLine = "\r\x1b[K"

func (c *console) print(text string) {
	select {
	case c.texts <- text:
	default:
	}
}

func (c *console) say(format string, args ...any) {
	text := fmt.Sprintf(format, args...) + "\n"
	if c.isLive {
		text = clearLine + strings.ReplaceAll(text, "\n", "\r\n")
	}
	c.print(text)
}

// status replaces the last line of a terminal.
func (c *console) status(text string) {
	if letters := []rune(text); c.width > 0 && len(letters) >= c.width {
		text = string(letters[:c.width-1])
	}
	c.print(clearLine + text)
}

func (c *console) close() {
	if c == nil {
		return
	}
	if c.isLive {
		c.status("")
	}
	close(c.texts)
	select {
	case <-c.done:
	case <-time.After(time.Second):
	}
	c.restore()
}
