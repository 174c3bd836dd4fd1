// Package dds publishes and subscribes through Cyclone DDS, which it loads at run time.
package dds

import (
	"fmt"
	"html"
	"net"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Participant is this process's place in one domain, on one network interface.
type Participant struct {
	*library
	domain, handle entity
	closing        atomic.Bool
	waitSets       []entity
	receivers      sync.WaitGroup
	// descriptors keeps what Cyclone may still point to.
	descriptors []*descriptor
}

// FindInterface gives the network interface of a name, if it is up.
func FindInterface(name string) (*net.Interface, error) {
	found, err := net.InterfaceByName(name)
	if err != nil {
		all, _ := net.Interfaces() // without them, the list is empty
		var names []string
		for _, other := range all {
			names = append(names, other.Name)
		}
		return nil, fmt.Errorf("there is no network interface %q. This computer has %q", name, names)
	}
	if found.Flags&net.FlagUp == 0 {
		return nil, fmt.Errorf("the network interface %q is down", name)
	}
	return found, nil
}

// Join enters a domain on one interface, and no other. A process can join each domain once at a time.
// The caller must Close the result.
func Join(interfaceName string, domain int) (*Participant, error) {
	const highestDomain = 232
	if domain < 0 || domain > highestDomain {
		return nil, fmt.Errorf("a DDS domain is from 0 to %d, and not %d", highestDomain, domain)
	}
	network, err := FindInterface(interfaceName)
	if err != nil {
		return nil, err
	}
	l, err := load()
	if err != nil {
		return nil, err
	}
	p := &Participant{library: l}
	p.domain = l.createDomain(uint32(domain), configFor(network))
	if err := l.check(p.domain, fmt.Sprintf("use %q, which needs an IPv4 address", interfaceName)); err != nil {
		return nil, err
	}
	p.handle = l.createParticipant(uint32(domain), 0, 0)
	if err := l.check(p.handle, "join the domain"); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func configFor(network *net.Interface) string {
	const config = `<CycloneDDS><Domain Id="any">
		<General><Interfaces><NetworkInterface name="%s"/></Interfaces><AllowMulticast>%s</AllowMulticast></General>
		<Discovery>%s</Discovery>
	</Domain></CycloneDDS>`
	// Without multicast, Cyclone asks at the ports of that many participants on this computer.
	const locally = `<ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>64</MaxAutoParticipantIndex>
		<Peers><Peer address="127.0.0.1"/></Peers>`
	if network.Flags&(net.FlagLoopback|net.FlagMulticast) == net.FlagLoopback {
		return fmt.Sprintf(config, html.EscapeString(network.Name), "false", locally)
	}
	return fmt.Sprintf(config, html.EscapeString(network.Name), "default", "")
}

// Close ends the subscriptions, and leaves the domain.
func (p *Participant) Close() {
	if p.closing.Swap(true) {
		return
	}
	for _, waitSet := range p.waitSets {
		p.trigger(waitSet, true)
	}
	p.receivers.Wait()
	p.remove(p.domain)
}

// Reliability says whether messages that are lost are sent again. A best-effort reader matches any writer, and a
// reliable writer any reader.
type Reliability int32

// The values are Cyclone's.
const (
	BestEffort Reliability = iota
	Reliable
)

// endpoint makes a reader or a writer that keeps the last few messages, and does not match its own participant.
func (p *Participant) endpoint(
	create func(entity, entity, uintptr, uintptr) entity, name string, d *descriptor, reliability Reliability, depth int32,
) (entity, error) {
	// A writer that keeps only its last message has no reason to block.
	const keepLast, ownParticipant, longestBlock = 0, 1, time.Millisecond
	p.descriptors = append(p.descriptors, d)
	topic := p.createTopic(p.handle, d, name, 0, 0)
	if err := p.check(topic, "make the topic "+name); err != nil {
		return 0, err
	}
	qos := p.createQoS()
	defer p.deleteQoS(qos)
	p.setReliability(qos, int32(reliability), int64(longestBlock))
	p.setHistory(qos, keepLast, depth)
	p.setIgnoreLocal(qos, ownParticipant)
	handle := create(p.handle, topic, qos, 0)
	return handle, p.check(handle, "use the topic "+name)
}

// sampleInfo is dds_sample_info_t.
type sampleInfo struct {
	_       [3]uint32
	hasData bool
	_       [6]uint64
}

// Subscribe has each message of a topic given to a function, on a goroutine of its own, until Close.
// The message is overwritten by the next.
func Subscribe[T Message](p *Participant, topic string, reliability Reliability, receive func(*T)) error {
	const depth, anySample, contents = 16, 127, 3
	d := describe[T]()
	reader, err := p.endpoint(p.createReader, topic, d, reliability, depth)
	if err != nil {
		return err
	}
	waitSet := p.createWaitSet(p.handle)
	// A wait set that is attached to itself wakes when it is triggered.
	attached := min(p.attach(waitSet, p.createReadCondition(reader, anySample), 0), p.attach(waitSet, waitSet, 0))
	if err := p.check(attached, "wait for "+topic); err != nil {
		return err
	}
	p.waitSets = append(p.waitSets, waitSet)

	buffers := &struct {
		message T
		info    sampleInfo
		pointer *T
	}{}
	buffers.pointer = &buffers.message
	wait := []uintptr{uintptr(waitSet), 0, 0, uintptr(time.Second)}
	take := []uintptr{uintptr(reader), address(&buffers.pointer), address(&buffers.info), 1, 1}
	p.receivers.Go(func() {
		defer p.freeContents(unsafe.Pointer(buffers.pointer), d, contents)
		for !p.closing.Load() {
			if call(p.take, take) <= 0 {
				call(p.wait, wait)
			} else if buffers.info.hasData {
				receive(&buffers.message)
			}
		}
	})
	return nil
}

// address is for memory on the heap, which does not move, and which the caller keeps in use.
func address[T any](pointer *T) uintptr { return uintptr(unsafe.Pointer(pointer)) }

func call(function uintptr, arguments []uintptr) int32 {
	result, _, _ := purego.SyscallN(function, arguments...)
	return int32(result)
}

// Writer sends its Message on one topic.
type Writer[T Message] struct {
	Message T

	participant *Participant
	handle      entity
	action      string
	arguments   []uintptr
}

// NewWriter announces a topic. It lasts as long as its participant.
func NewWriter[T Message](p *Participant, topic string, reliability Reliability) (*Writer[T], error) {
	handle, err := p.endpoint(p.createWriter, topic, describe[T](), reliability, 1)
	w := &Writer[T]{participant: p, handle: handle, action: "write to " + topic}
	w.arguments = []uintptr{uintptr(handle), address(&w.Message)}
	return w, err
}

// Write sends the Message as it is now.
func (w *Writer[T]) Write() error {
	return w.participant.check(call(w.participant.write, w.arguments), w.action)
}

// Readers counts those of other participants that take the topic.
func (w *Writer[T]) Readers() int { return int(w.participant.matchedReaders(w.handle, 0, 0)) }
