package explain

import (
	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/load"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Overlay gives a CUE file that extends a contract, at the path base, into the one that a log follows.
func Overlay(base string, stated *load.Loaded, followed *pb.Contract) ([]byte, error) {
	return cuewrite.Overlay("explain", base, withoutNoise(stated.Contract), withoutNoise(followed), stated.Sources)
}

// withoutNoise drops the terms' training noise, as a fault may have reordered or resized what it applies to.
func withoutNoise(c *pb.Contract) *pb.Contract {
	c = proto.CloneOf(c)
	for _, input := range c.Inputs {
		for _, term := range input.Terms {
			term.Noise = nil
		}
	}
	return c
}
