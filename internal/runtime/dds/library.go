package dds

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/base/native"
)

// LibraryVariable names the environment variable that may give the path of Cyclone DDS.
const LibraryVariable = "LOCKSTEP_DDS_LIBRARY"

// entity is a handle of Cyclone's. A negative one is an error's code.
type entity = int32

// library has the functions of libddsc. Those that a control loop calls are addresses, as a bound function allocates.
type library struct {
	createDomain        func(domain uint32, config string) entity
	createParticipant   func(domain uint32, qos, listener uintptr) entity
	createTopic         func(participant entity, description *descriptor, name string, qos, listener uintptr) entity
	createReader        func(participant, topic entity, qos, listener uintptr) entity
	createWriter        func(participant, topic entity, qos, listener uintptr) entity
	createReadCondition func(reader entity, mask uint32) entity
	createWaitSet       func(participant entity) entity
	attach              func(waitSet, condition entity, token uintptr) int32
	trigger             func(waitSet entity, isTriggered bool) int32
	remove              func(entity) int32
	matchedReaders      func(writer entity, handles, count uintptr) int32
	freeContents        func(sample unsafe.Pointer, description *descriptor, what int32)
	errorText           func(code int32) string

	createQoS      func() uintptr
	deleteQoS      func(qos uintptr)
	setReliability func(qos uintptr, kind int32, longestBlock int64)
	setHistory     func(qos uintptr, kind, depth int32)
	setIgnoreLocal func(qos uintptr, scope int32)

	take, write, wait uintptr
}

var load = sync.OnceValues(func() (*library, error) {
	if strconv.IntSize != 64 {
		return nil, errors.New("DDS needs a 64-bit system")
	}
	// Debian's library has a name of its own.
	paths := []string{"libddsc.so.0debian", "libddsc.so.0", "libddsc.so", "libddsc.dylib", "ddsc.dll"}
	if path := os.Getenv(LibraryVariable); path != "" {
		paths = []string{path}
	}
	for _, path := range paths {
		if _, err := native.Symbol(path, "dds_write"); err == nil {
			return bind(path)
		}
	}
	return nil, fmt.Errorf("the library of Cyclone DDS, %s, cannot be loaded: install the package libddsc0debian on "+
		"Debian or libddsc0 on Ubuntu, or give the path of libddsc in %s", paths[0], LibraryVariable)
})

func bind(path string) (_ *library, err error) {
	l := &library{}
	addresses := map[string]*uintptr{"dds_take": &l.take, "dds_write": &l.write, "dds_waitset_wait": &l.wait}
	for name, address := range addresses {
		if *address, err = native.Symbol(path, name); err != nil {
			return nil, err
		}
	}
	return l, native.Bind(path, map[string]any{
		"dds_create_domain":             &l.createDomain,
		"dds_create_participant":        &l.createParticipant,
		"dds_create_topic":              &l.createTopic,
		"dds_create_reader":             &l.createReader,
		"dds_create_writer":             &l.createWriter,
		"dds_create_readcondition":      &l.createReadCondition,
		"dds_create_waitset":            &l.createWaitSet,
		"dds_waitset_attach":            &l.attach,
		"dds_waitset_set_trigger":       &l.trigger,
		"dds_delete":                    &l.remove,
		"dds_get_matched_subscriptions": &l.matchedReaders,
		"dds_sample_free":               &l.freeContents,
		"dds_strretcode":                &l.errorText,
		"dds_create_qos":                &l.createQoS,
		"dds_delete_qos":                &l.deleteQoS,
		"dds_qset_reliability":          &l.setReliability,
		"dds_qset_history":              &l.setHistory,
		"dds_qset_ignorelocal":          &l.setIgnoreLocal,
	})
}

// check turns a negative result into an error. It completes "DDS cannot ...".
func (l *library) check(result int32, action string) error {
	if result < 0 {
		return fmt.Errorf("DDS cannot %s: %s", action, l.errorText(result))
	}
	return nil
}
