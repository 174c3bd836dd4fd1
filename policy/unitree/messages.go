package unitree

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/runtime/dds"
)

// These structs have the layouts of Unitree's own, as the CRC covers the bytes in memory.

// motorTarget is the part of a motor's command that both families share.
type motorTarget struct {
	Mode               uint8
	Q, Dq, Tau, Kp, Kd float32
}

// motorReading is the same for its state.
type motorReading struct {
	Mode               uint8
	Q, Dq, Ddq, TauEst float32
}

type imuReading struct {
	// Quaternion has w first.
	Quaternion                    [4]float32
	Gyroscope, Accelerometer, RPY [3]float32
}

type remoteBytes = [40]uint8

type hgCommand struct {
	ModePR, ModeMachine uint8
	MotorCmd            [35]struct {
		motorTarget
		Reserve uint32
	}
	Reserve [4]uint32
	CRC     uint32
}

type hgState struct {
	Version             [2]uint32
	ModePR, ModeMachine uint8
	Tick                uint32
	IMUState            struct {
		imuReading
		Temperature int16
	}
	MotorState [35]struct {
		motorReading
		// Temperature is that of the casing, and then that of the winding.
		Temperature [2]int16
		Vol         float32
		Sensor      [2]uint32
		MotorState  uint32
		Reserve     [4]uint32
	}
	WirelessRemote remoteBytes
	Reserve        [4]uint32
	CRC            uint32
}

type goCommand struct {
	Head                    [2]uint8
	LevelFlag, FrameReserve uint8
	SN, Version             [2]uint32
	Bandwidth               uint16
	MotorCmd                [20]struct {
		motorTarget
		Reserve [3]uint32
	}
	BMSCmd struct {
		Off     uint8
		Reserve [3]uint8
	}
	WirelessRemote remoteBytes
	LED            [12]uint8
	Fan            [2]uint8
	GPIO           uint8
	Reserve, CRC   uint32
}

type goState struct {
	Head                    [2]uint8
	LevelFlag, FrameReserve uint8
	SN, Version             [2]uint32
	Bandwidth               uint16
	IMUState                struct {
		imuReading
		Temperature uint8
	}
	MotorState [20]struct {
		motorReading
		QRaw, DqRaw, DdqRaw float32
		Temperature         uint8
		Lost                uint32
		Reserve             [2]uint32
	}
	BMSState struct {
		VersionHigh, VersionLow, Status, SOC uint8
		Current                              int32
		Cycle                                uint16
		BqNTC, McuNTC                        [2]uint8
		CellVol                              [15]uint16
	}
	FootForce, FootForceEst          [4]int16
	Tick                             uint32
	WirelessRemote                   remoteBytes
	BitFlag                          uint8
	ADCReel                          float32
	TemperatureNTC1, TemperatureNTC2 uint8
	PowerV, PowerA                   float32
	FanFrequency                     [4]uint16
	Reserve, CRC                     uint32
}

type request struct {
	ID, API, Lease int64
	Priority       int32
	NoReply        bool
	Parameter      dds.String
	Binary         dds.Sequence[uint8]
}

type response struct {
	ID, API int64
	Status  int32
	Data    dds.String
	Binary  dds.Sequence[uint8]
}

func (hgCommand) TypeName() string { return "unitree_hg::msg::dds_::LowCmd_" }
func (hgState) TypeName() string   { return "unitree_hg::msg::dds_::LowState_" }
func (goCommand) TypeName() string { return "unitree_go::msg::dds_::LowCmd_" }
func (goState) TypeName() string   { return "unitree_go::msg::dds_::LowState_" }
func (request) TypeName() string   { return "unitree_api::msg::dds_::Request_" }
func (response) TypeName() string  { return "unitree_api::msg::dds_::Response_" }

// checksum covers a message up to its last word, which is the CRC's own place.
func checksum[T any](message *T) uint32 {
	words := unsafe.Slice((*uint32)(unsafe.Pointer(message)), unsafe.Sizeof(*message)/4)
	return crc(words[:len(words)-1])
}

// crc is CRC-32/MPEG-2 of each word from its highest bit. That is the usual CRC-32 with all bits in reverse, and
// without its last inversion.
func crc(words []uint32) uint32 {
	reversed := crcBuffers.Get().(*crcBuffer)
	defer crcBuffers.Put(reversed)
	for i, word := range words {
		binary.LittleEndian.PutUint32(reversed[4*i:], bits.Reverse32(word))
	}
	return bits.Reverse32(^crc32.ChecksumIEEE(reversed[:4*len(words)]))
}

// crcBuffer has room for the longest message. On the stack, it would escape in each call.
type crcBuffer [unsafe.Sizeof(hgState{})]byte

var crcBuffers = sync.Pool{New: func() any { return new(crcBuffer) }}
