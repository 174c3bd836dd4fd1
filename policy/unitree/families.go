package unitree

import (
	"github.com/lockstep/lockstep/internal/runtime/dds"
	"github.com/lockstep/lockstep/internal/runtime/link"
)

const (
	stateTopic   = "rt/lowstate"
	commandTopic = "rt/lowcmd"
)

// report is a state of either family.
type report struct {
	hasRightCRC bool
	tick        uint32
	// variant is mode_machine, and linkage is mode_pr. The family "go" has neither.
	variant, linkage uint8
	imu              imuReading
	motors           [len(hgState{}.MotorState)]motorReport
	remote           remoteBytes
}

type motorReport struct {
	motorReading
	casing, winding int16
	fault           uint32
}

// family is one of the two sets of messages.
type family interface {
	subscribe(p *dds.Participant, receive func(*report)) error
	watch(p *dds.Participant, rival *link.Rival) error
	newSender(p *dds.Participant) (sender, error)
}

// sender holds one command.
type sender interface {
	target(slot int64) *motorTarget
	send(variant uint8) error
	Readers() int
}

func watch[T dds.Message](p *dds.Participant, rival *link.Rival) error {
	return dds.Subscribe(p, commandTopic, dds.BestEffort, func(*T) { rival.Note() })
}

type hgFamily struct{}

func (hgFamily) subscribe(p *dds.Participant, receive func(*report)) error {
	r := &report{}
	return dds.Subscribe(p, stateTopic, dds.BestEffort, func(state *hgState) {
		r.hasRightCRC = checksum(state) == state.CRC
		r.tick, r.variant, r.linkage = state.Tick, state.ModeMachine, state.ModePR
		r.imu, r.remote = state.IMUState.imuReading, state.WirelessRemote
		for slot := range state.MotorState {
			motor := &state.MotorState[slot]
			r.motors[slot] = motorReport{motor.motorReading, motor.Temperature[0], motor.Temperature[1], motor.MotorState}
		}
		receive(r)
	})
}

func (hgFamily) watch(p *dds.Participant, rival *link.Rival) error { return watch[hgCommand](p, rival) }

func (hgFamily) newSender(p *dds.Participant) (sender, error) {
	writer, err := dds.NewWriter[hgCommand](p, commandTopic, dds.Reliable)
	return hgSender{writer}, err
}

type hgSender struct{ *dds.Writer[hgCommand] }

func (s hgSender) target(slot int64) *motorTarget { return &s.Message.MotorCmd[slot].motorTarget }

// send leaves mode_pr at 0, so that ankles and waist are commanded as pitch and roll.
func (s hgSender) send(variant uint8) error {
	s.Message.ModeMachine = variant
	s.Message.CRC = checksum(&s.Message)
	return s.Write()
}

type goFamily struct{}

func (goFamily) subscribe(p *dds.Participant, receive func(*report)) error {
	r := &report{}
	return dds.Subscribe(p, stateTopic, dds.BestEffort, func(state *goState) {
		r.hasRightCRC = checksum(state) == state.CRC
		r.tick, r.imu, r.remote = state.Tick, state.IMUState.imuReading, state.WirelessRemote
		for slot := range state.MotorState {
			motor := &state.MotorState[slot]
			// Unitree's sources differ on its sign. Up to 127 degrees it is the same, and a motor may be below 0.
			r.motors[slot] = motorReport{motorReading: motor.motorReading, casing: int16(int8(motor.Temperature))}
		}
		receive(r)
	})
}

func (goFamily) watch(p *dds.Participant, rival *link.Rival) error { return watch[goCommand](p, rival) }

func (goFamily) newSender(p *dds.Participant) (sender, error) {
	// These are the header of a low-level command, and the position and velocity of a slot that is idle.
	const lowLevel, noPosition, noVelocity = 0xFF, 2.146e9, 16000
	writer, err := dds.NewWriter[goCommand](p, commandTopic, dds.Reliable)
	writer.Message.Head, writer.Message.LevelFlag = [2]uint8{0xFE, 0xEF}, lowLevel
	for slot := range writer.Message.MotorCmd {
		writer.Message.MotorCmd[slot].motorTarget = motorTarget{Q: noPosition, Dq: noVelocity}
	}
	return goSender{writer}, err
}

type goSender struct{ *dds.Writer[goCommand] }

func (s goSender) target(slot int64) *motorTarget { return &s.Message.MotorCmd[slot].motorTarget }

func (s goSender) send(uint8) error {
	s.Message.CRC = checksum(&s.Message)
	return s.Write()
}
