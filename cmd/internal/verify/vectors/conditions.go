package vectors

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// onConditions plans an episode for each network that runs on a condition: some ticks on which that holds, between
// others. A network for which the search finds none is left to the other episodes.
func (g *generator) onConditions() (episodes [][]draw) {
	const attempts = 60
	sizes := []float64{1, 0.1, 0.01, 0, 10}
	for _, network := range g.Contract.Networks {
		if !g.hasCondition(network.Name) {
			continue
		}
		for attempt := range attempts {
			now := g.scaled(sizes[attempt%len(sizes)])
			r, err := g.try(now, 1)
			if err != nil || !slices.Contains(r.ran, network.Name) {
				continue
			}
			again := func() stimulus { return stimulus{now.signals, g.movingOutputs()} }
			interval := int(contract.RunInterval(g.Contract, network.Name))
			holds := slices.Repeat([]draw{again}, min(interval, shortMemory))
			episodes = append(episodes, slices.Concat(holds, []draw{g.moving, g.idle}, holds, []draw{again}))
			break
		}
	}
	return episodes
}

func (g *generator) hasCondition(network string) bool {
	return contract.ByName(g.Contract.Networks)[network].GetWhen() != "" || contract.SwitchOf(g.Contract, network) != nil
}

// scaled is moving, with what an operator gives of another size.
func (g *generator) scaled(size float64) stimulus {
	now := g.moving()
	for _, port := range g.ports {
		signal := g.signal(port)
		if signal.Source != pb.Signal_GIVEN || signal.Type != pb.Signal_ARRAY || port.DType != ir.Float32 {
			continue
		}
		for i := range now.signals[port.Name] {
			now.signals[port.Name][i] = short(size * now.signals[port.Name][i])
		}
	}
	return now
}
