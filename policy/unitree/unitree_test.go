package unitree

import (
	"encoding/hex"
	"encoding/json"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/runtime/dds"
	"github.com/lockstep/lockstep/internal/runtime/link"
	"github.com/lockstep/lockstep/internal/testkit"
)

type reference struct {
	Name, Type string
	CRC        uint32
	Wire       string `json:"cdr_hex"`
	Memory     string `json:"crc_input_hex"`
	Fields     json.RawMessage
}

// echo makes a message from its fields, and sends that whenever the same message is received.
func echo[T dds.Message](t *testing.T, p *dds.Participant, r reference) {
	writer, err := dds.NewWriter[T](p, "made/"+r.Name, dds.Reliable)
	testkit.Must(t, err)
	decoder := json.NewDecoder(strings.NewReader(strings.ReplaceAll(string(r.Fields), "_", "")))
	decoder.DisallowUnknownFields()
	testkit.Must(t, decoder.Decode(&writer.Message))
	memory := func(message *T) string {
		return hex.EncodeToString(unsafe.Slice((*byte)(unsafe.Pointer(message)), unsafe.Sizeof(*message)-4))
	}
	if checksum(&writer.Message) != r.CRC || memory(&writer.Message) != r.Memory || writer.Message.TypeName() != r.Type {
		t.Errorf("%s has another CRC, layout or type", r.Name)
	}
	testkit.Must(t, dds.Subscribe(p, "given/"+r.Name, dds.BestEffort, func(message *T) {
		if memory(message) != r.Memory {
			t.Errorf("%s is read as %+v", r.Name, message)
		}
		_ = writer.Write()
	}))
}

func TestTheReferenceMessagesMatchInBytesAndCRC(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	path := testkit.Shared(t, "peers", "unitree_wire", "vectors.json")
	var vectors struct{ Messages []reference }
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, path)), &vectors))
	python := testkit.Installed(t, "LOCKSTEP_UNITREE_PYTHON", "an independent peer")
	p, err := dds.Join("lo", 0)
	testkit.Must(t, err)
	defer p.Close()
	answers := map[string]func(*testing.T, *dds.Participant, reference){
		hgCommand{}.TypeName(): echo[hgCommand], hgState{}.TypeName(): echo[hgState],
		goCommand{}.TypeName(): echo[goCommand], goState{}.TypeName(): echo[goState],
	}
	for _, r := range vectors.Messages {
		answers[r.Type](t, p, r)
	}
	var received map[string]string
	testkit.Must(t, json.Unmarshal([]byte(testkit.Output(t, exec.Command(python, "-B", "testdata/wire.py", path))), &received))
	for _, r := range vectors.Messages {
		if received[r.Name] != r.Wire {
			t.Errorf("%s is sent as %s", r.Name, received[r.Name])
		}
	}
	if len(received) != 14 {
		t.Error(len(received), "messages")
	}
}

func TestTheCRCOfOneWord(t *testing.T) {
	if crc([]uint32{0}) != 0xC704DD7B || crc([]uint32{0x12345678}) != 0xDF8A8A2B {
		t.Error(crc([]uint32{0}), crc([]uint32{0x12345678}))
	}
}

func TestASimulatorIsOnlyOnLoopback(t *testing.T) {
	options := Options{Simulator: true}
	testkit.WantError(t, options.checkNetwork(&net.Interface{Name: "eth0", Flags: net.FlagUp}), "only on loopback")
	testkit.Must(t, options.checkNetwork(&net.Interface{Name: "lo", Flags: net.FlagLoopback}))
}

// A slow loop may not read during the gap, and must be told afterwards.
func TestALinkThatDropsAndReturnsIsReportedOnce(t *testing.T) {
	var arrivals link.Arrivals
	start := time.Now()
	for _, milliseconds := range []time.Duration{0, 2, 150, 152} {
		arrivals.Note(start.Add(milliseconds * time.Millisecond))
	}
	now := start.Add(153 * time.Millisecond)
	_, err := arrivals.Age(now, 100*time.Millisecond)
	testkit.WantError(t, err, "dropped for 0.15 s")
	if age, err := arrivals.Age(now, 100*time.Millisecond); err != nil || age != time.Millisecond {
		t.Error(age, err)
	}
}
