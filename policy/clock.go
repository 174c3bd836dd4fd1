package policy

import (
	"math/bits"
	"time"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Clock is a loop's time, from any origin. It never runs backwards.
type Clock interface {
	Now() time.Duration
	// Wait returns false when the time has come, or true when it has received from done, if that is sooner.
	// done is nil unless the network is running.
	Wait(until time.Duration, done <-chan struct{}) bool
}

// SimulatedClock jumps to each deadline at once, and gives the network all the time that it takes.
// A simulator follows it by stepping up to Now in each Read and Write. It is for the loop's goroutine alone.
type SimulatedClock struct{ Time time.Duration }

// Now implements [Clock].
func (c *SimulatedClock) Now() time.Duration { return c.Time }

// Wait implements [Clock].
func (c *SimulatedClock) Wait(until time.Duration, done <-chan struct{}) bool {
	if done != nil {
		<-done
		return true
	}
	c.Time = max(c.Time, until)
	return false
}

type systemClock struct {
	origin time.Time
	timer  *time.Timer
}

func newSystemClock() Clock { return &systemClock{time.Now(), time.NewTimer(0)} }

func (c *systemClock) Now() time.Duration { return time.Since(c.origin) }

func (c *systemClock) Wait(until time.Duration, done <-chan struct{}) bool {
	if done == nil {
		for left := until - c.Now(); left > 0; left = until - c.Now() {
			sleep(left)
		}
		return false
	}
	c.timer.Reset(until - c.Now())
	defer c.timer.Stop()
	select {
	case <-done:
		return true
	case <-c.timer.C:
		// After a stall both are ready, and the network was not the one that was late.
		select {
		case <-done:
			return true
		default:
			return false
		}
	}
}

// grid is the deadlines of one rate. Each comes from its number, exactly, so they never drift.
type grid struct {
	start time.Duration
	// A period is nanoseconds / count.
	nanoseconds, count uint64
	// next is the number of the first deadline that has not come.
	next int64
}

func newGrid(start time.Duration, hz *pb.Fraction) grid {
	return grid{start: start, nanoseconds: uint64(hz.Denominator) * uint64(time.Second), count: uint64(hz.Numerator)}
}

// time gives a deadline, rounded up.
func (g grid) time(number int64) time.Duration {
	high, low := bits.Mul64(uint64(number), g.nanoseconds)
	whole, rest := bits.Div64(high, low, g.count)
	return g.start + time.Duration(whole+min(rest, 1))
}

// advance returns how many more deadlines have come.
func (g *grid) advance(now time.Duration) int {
	if now < g.time(g.next) {
		return 0
	}
	high, low := bits.Mul64(uint64(now-g.start), g.count)
	last, _ := bits.Div64(high, low, g.nanoseconds)
	before := g.next
	g.next = int64(last) + 1
	return int(g.next - before)
}
