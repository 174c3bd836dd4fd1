package sim

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Margin is the boundary of one kind of error. Survives and Fails are neighbours among the kind's levels.
type Margin struct {
	Error string `json:"error"`
	Unit  string `json:"unit"`
	// Survives is nil if the mildest level fails, and Fails is nil if the worst does not.
	Survives *float64 `json:"survives"`
	Fails    *float64 `json:"fails"`
	// Seed is the first that fails at that level, and Stopped tells that a guard ended its run before a fall.
	Seed    uint64 `json:"seed"`
	Stopped bool   `json:"stopped"`
}

// Search finds margins. Each level is tried with the same seeds, and is survived only if all of them survive it.
type Search struct {
	// Trial has the length, the first seed, and any errors that every run has.
	Trial
	Seeds int
	Kinds []*Kind
	// Progress is told of each run that ends, by one goroutine at a time.
	Progress func(runs, marginsFound int)

	turns chan struct{}
	// mutex guards the counts.
	mutex       sync.Mutex
	runs, found int
}

// Margins is a search's result for one world.
type Margins struct {
	// Baseline is that of the first seed that fails without any error, or else of the first. If one fails, there are
	// no Margins.
	Baseline *Outcome `json:"baseline"`
	Seed     uint64   `json:"seed"`
	Margins  []Margin `json:"margins"`
}

// Run searches each world, on all processors.
func (s *Search) Run(ctx context.Context, worlds ...*World) ([]Margins, error) {
	s.turns = make(chan struct{}, runtime.GOMAXPROCS(0))
	return all(ctx, worlds, s.world)
}

// all applies a function to each item at once, and keeps their order. An error ends the others.
func all[From, To any](ctx context.Context, items []From, apply func(context.Context, From) (To, error)) ([]To, error) {
	results := make([]To, len(items))
	group, ctx := errgroup.WithContext(ctx)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = apply(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}

func (s *Search) world(ctx context.Context, w *World) (result Margins, err error) {
	result.Margins = []Margin{}
	if result.Baseline, result.Seed, err = s.try(ctx, w, s.Errors); err != nil || result.Baseline.Failed() {
		return result, err
	}
	kinds := slices.DeleteFunc(slices.Clone(s.Kinds), func(kind *Kind) bool { return !kind.appliesTo(w) })
	result.Margins, err = all(ctx, kinds, func(ctx context.Context, kind *Kind) (Margin, error) {
		defer s.count(&s.found)
		return s.boundary(ctx, w, kind)
	})
	return result, err
}

// lowestConfirmed gives the level from which all must be survived, up to one that fails. Luck decides near a boundary.
func lowestConfirmed(kind *Kind, failed int) int {
	const fewest = 3
	// A push may fell a robot that survives one of twice the size, by the moment of its gait that the next one meets.
	if kind == Push {
		return 0
	}
	return max(0, min(failed-fewest, 2*failed/3))
}

// boundary bisects, and then goes down for as long as a level just below fails too.
func (s *Search) boundary(ctx context.Context, w *World, kind *Kind) (Margin, error) {
	margin := Margin{Error: kind.ID, Unit: kind.Unit}
	errs := Errors{}
	maps.Copy(errs, s.Errors)
	survived, failed := map[int]bool{}, len(kind.Levels)
	test := func(level int) error {
		errs[kind] = kind.Levels[level]
		outcome, seed, err := s.try(ctx, w, errs)
		survived[level] = err == nil && !outcome.Failed()
		if err == nil && outcome.Failed() {
			failed = level
			margin.Fails, margin.Seed, margin.Stopped = &kind.Levels[level], seed, outcome.Stopped
		}
		return err
	}
	for low := -1; failed-low > 1; {
		middle := (low + failed) / 2
		if err := test(middle); err != nil {
			return margin, err
		}
		if survived[middle] {
			low = middle
		}
	}
	// If the worst level is survived, there is no boundary to be near.
	for level := failed - 1; margin.Fails != nil && level >= lowestConfirmed(kind, failed); level-- {
		if survived[level] {
			continue
		}
		if err := test(level); err != nil {
			return margin, err
		}
	}
	if failed > 0 {
		margin.Survives = &kind.Levels[failed-1]
	}
	return margin, nil
}

// try runs the seeds, and gives the first that fails, or else the first. One that fails ends those after it.
func (s *Search) try(ctx context.Context, w *World, errs Errors) (*Outcome, uint64, error) {
	outcomes, failures := make([]*Outcome, s.Seeds), make([]error, s.Seeds)
	var running sync.WaitGroup
	for i := range s.Seeds {
		own := ctx
		later, endLater := context.WithCancel(own)
		defer endLater()
		ctx = later
		s.turns <- struct{}{}
		running.Go(func() {
			defer func() { <-s.turns }()
			if failures[i] = own.Err(); failures[i] != nil {
				return
			}
			trial := Trial{Seconds: s.Seconds, Seed: s.Seed + uint64(i), Errors: errs, endsAtFailure: true}
			outcomes[i], failures[i] = w.Run(own, trial)
			if failures[i] != nil || outcomes[i].Failed() {
				endLater()
			}
			s.count(&s.runs)
		})
	}
	running.Wait()
	for i, outcome := range outcomes {
		if failures[i] != nil || outcome.Failed() {
			return outcome, s.Seed + uint64(i), failures[i]
		}
	}
	return outcomes[0], s.Seed, nil
}

func (s *Search) count(counter *int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	*counter++
	s.Progress(s.runs, s.found)
}
