package testkit

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const isolatedVariable = "LOCKSTEP_ISOLATED_TEST"

// Isolated runs a test again in a network namespace of its own, which has only loopback, and reports whether this is
// that run. DDS finds its peers by multicast, so a test that opens it must return unless this is true.
func Isolated(t *testing.T) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) == t.Name() {
		raiseLoopback(t)
		return true
	}
	only := "-test.run=^" + regexp.QuoteMeta(t.Name()) + "$"
	again := exec.Command(os.Args[0], only, "-test.v", "-test.parallel=8", "-test.timeout=5m")
	again.Env = append(os.Environ(), isolatedVariable+"="+t.Name())
	if commandDir != "" {
		again.Env = append(again.Env, "LOCKSTEP_COMMAND="+Command(t))
	}
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	switch text := string(output); {
	case again.ProcessState == nil:
		Missing(t, "needs a network namespace: "+err.Error())
	case err != nil:
		t.Errorf("%s", text)
	case strings.Contains(text, "--- SKIP"):
		Missing(t, text)
	default:
		t.Log(text)
	}
	return false
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	Must(t, err)
	defer func() { Must(t, unix.Close(socket)) }()
	request, err := unix.NewIfreq("lo")
	Must(t, err)
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		Missing(t, "needs a network namespace with loopback: "+err.Error())
	}
	interfaces, err := net.Interfaces()
	Must(t, err)
	for _, other := range interfaces {
		if other.Flags&net.FlagUp != 0 && other.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the namespace has the interface %s", other.Name)
		}
	}
}
