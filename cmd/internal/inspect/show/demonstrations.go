package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (s *sheet) images() {
	cameras := contract.ByName(s.c.Cameras)
	for _, image := range s.c.Images {
		s.heading("Input %s %v", image.Name, contract.ImageShape(image))
		for _, name := range image.Cameras {
			camera := cameras[name]
			s.rowf("camera "+name, "%d by %d, %s bytes", camera.Width, camera.Height, contract.Word(camera.Colors))
		}
		s.row("resized", cmp.Or(contract.Word(image.Resize), "no"))
		s.rowf("pixels", "%s, %s, in %s",
			contract.Word(image.Colors), contract.Word(image.Layout), contract.RangeText(image.Range))
		if len(image.Mean) > 0 {
			s.rowf("normalised", "by the %s, with the mean %s and the std %s",
				contract.Word(image.NormalizedBy), list(image.Mean, number), list(image.Std, number))
		}
	}
}

func (s *sheet) chunk() {
	chunk := s.c.Action.Chunk
	if chunk == nil {
		return
	}
	seconds := float64(chunk.Horizon) * contract.Float(contract.Dt(s.c))
	s.heading("Chunks of %d rows (%s s)", chunk.Horizon, number(seconds))
	switch {
	case chunk.Mode == pb.Chunk_QUEUE:
		s.rowf("queue", "the network runs every %d ticks", chunk.ReplanTicks)
	case chunk.K == 0:
		s.row("ensemble", "the network runs on every tick, and all predictions weigh alike")
	default:
		s.rowf("ensemble", "the network runs on every tick, and the %s prediction weighs most, with k = %s",
			contract.Word(chunk.Heaviest), number(chunk.K))
	}
}

func (s *sheet) normalization() {
	n := s.c.Normalization
	if n == nil {
		return
	}
	s.heading("Statistics, applied by the %s: (state - mean) / (std + %s), and output * std + mean",
		contract.Word(n.AppliedBy), number(n.Epsilon))
	s.row("joint", "state mean", "std", "action mean", "std")
	state, action := contract.ByName(n.State), contract.ByName(n.Action)
	cells := func(of *pb.Statistics) []string {
		if of == nil {
			return []string{"", ""}
		}
		return []string{number(of.Mean), number(of.Std)}
	}
	for _, joint := range s.c.Robot.Joints {
		if state[joint.Name] != nil || action[joint.Name] != nil {
			s.row(slices.Concat([]string{joint.Name}, cells(state[joint.Name]), cells(action[joint.Name]))...)
		}
	}
	s.heading("Where the statistics come from")
	s.row("method", cmp.Or(n.Method, "not stated"))
	s.row("episodes", cmp.Or(strings.Join(n.Episodes, ", "), "not stated"))
	s.row("kept out", cmp.Or(strings.Join(n.ValidationEpisodes, ", "), "none"))
}

func (s *sheet) data() {
	if data := s.c.Training.Data; data != nil {
		s.heading("Demonstrations")
		s.row("collected at", hz(data.Hz))
		s.row("columns", data.StateColumn+" and "+data.ActionColumn)
		s.row("label offset", fmt.Sprint(data.GetLabelOffset()))
		s.row("grippers", cmp.Or(strings.Join(data.Grippers, ", "), "none"))
	}
}
