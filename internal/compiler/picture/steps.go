// Package picture builds the steps of an image tensor from the primitives of package ir.
//
// It works on a plane, which is one channel of a picture, of shape [rows, columns, 1]. A resize is two passes, one
// along each axis. A pass makes each line a weighted sum of a few lines, and each addend of that sum is a tap.
// Where a library computes in integers, the sums are arranged so that float32 holds each of them exactly.
package picture

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The axes of a plane.
const (
	rows    = 0
	columns = 1
)

// planeBuilder builds the steps for one plane.
type planeBuilder struct {
	*ir.Builder
	// name starts the name of each value.
	name string
	// position rounds a place in the source as torch does.
	position func(float64) float64
}

// Steps takes a plane of a camera's picture through a tensor's steps, and gives float32.
func Steps(b *ir.Builder, image *pb.Image, camera *pb.Camera, plane *ir.Node, name string) *ir.Node {
	p := planeBuilder{Builder: b, name: name, position: single}
	// The field resize is defined by exact positions. torch's own are off by up to a ten-thousandth of a pixel.
	if image.Resize != pb.Image_RESIZE_UNSTATED {
		p.position = exact
	}
	picture := contract.PictureOf(camera)
	for _, step := range contract.ImageSteps(image) {
		for _, plain := range picture.Plain(step) {
			plane = p.step(plane, plain, picture.IsBytes)
			picture = picture.AfterPlain(plain)
		}
	}
	return p.floats(plane)
}

func (p planeBuilder) step(plane *ir.Node, step *pb.ImageStep, isBytes bool) *ir.Node {
	switch {
	case step.Crop != nil:
		return p.hinted(p.cropped(plane, step.Crop), "cropped")
	case step.Pad != nil:
		return p.hinted(p.padded(plane, step.Pad), "padded")
	case step.Resize != nil:
		return p.hinted(p.resized(plane, step.Resize, isBytes), "resized")
	case step.Flip != pb.ImageStep_FLIP_UNSTATED:
		return p.hinted(p.flipped(plane, step.Flip), "flipped")
	case step.Round == pb.ImageStep_NEAREST:
		return p.hinted(p.nearestEven(p.clipped(plane, 0, math.MaxUint8)), "rounded")
	case step.Round == pb.ImageStep_DOWN:
		return p.hinted(p.Apply(ir.Floor, p.clipped(plane, 0, math.MaxUint8)), "rounded")
	case step.Clip != nil:
		low, high := contract.Bounds(step.Clip)
		return p.hinted(p.clipped(plane, low, high), "clipped")
	}
	if step.Scale != nil {
		plane = p.with(ir.Mul, plane, *step.Scale)
	}
	return p.hinted(p.with(ir.Add, plane, step.Offset), "scaled")
}

func (p planeBuilder) hinted(n *ir.Node, what string) *ir.Node { return ir.Hinted(n, p.name+"_"+what) }

func (p planeBuilder) floats(n *ir.Node) *ir.Node { return p.Apply(ir.Cast, n) }

// with applies an operation to each value and one number.
func (p planeBuilder) with(op ir.Op, n *ir.Node, number float64) *ir.Node {
	return p.Apply(op, p.floats(n), p.Floats(number))
}

func (p planeBuilder) clipped(n *ir.Node, low, high float64) *ir.Node {
	return p.with(ir.Min, p.with(ir.Max, n, low), high)
}

// nearestEven rounds to whole numbers by way of a sum that is too large to have a fraction in float32.
func (p planeBuilder) nearestEven(n *ir.Node) *ir.Node {
	const large = 3 << 22
	return p.with(ir.Sub, p.with(ir.Add, n, large), large)
}

// shifted drops the last bits of whole numbers.
func (p planeBuilder) shifted(n *ir.Node, bits int) *ir.Node {
	return p.Apply(ir.Floor, p.with(ir.Mul, n, math.Ldexp(1, -bits)))
}

func (p planeBuilder) cropped(plane *ir.Node, margins *pb.Region) *ir.Node {
	plane = p.Pick(plane, rows, ir.Span(int(margins.Top), plane.Shape[rows]-int(margins.Bottom))...)
	return p.Pick(plane, columns, ir.Span(int(margins.Left), plane.Shape[columns]-int(margins.Right))...)
}

func (p planeBuilder) padded(plane *ir.Node, margins *pb.Region) *ir.Node {
	plane = p.bordered(p.floats(plane), columns, margins.Left, margins.Right, margins.GetPadValue())
	return p.bordered(p.hinted(plane, "widened"), rows, margins.Top, margins.Bottom, margins.GetPadValue())
}

func (p planeBuilder) bordered(plane *ir.Node, axis int, before, after int64, value float64) *ir.Node {
	border := func(extent int64) []*ir.Node {
		if extent == 0 {
			return nil
		}
		return []*ir.Node{p.hinted(p.Broadcast(p.Floats(value), plane.Shape.With(axis, int(extent))), "border")}
	}
	return p.Concat(axis, slices.Concat(border(before), []*ir.Node{plane}, border(after))...)
}

func (p planeBuilder) flipped(plane *ir.Node, flip pb.ImageStep_Flip) *ir.Node {
	if flip != pb.ImageStep_HORIZONTAL {
		plane = Reversed(p.Builder, plane, rows)
	}
	if flip != pb.ImageStep_VERTICAL {
		plane = Reversed(p.Builder, plane, columns)
	}
	return plane
}

// Reversed flips a picture along an axis.
func Reversed(b *ir.Builder, picture *ir.Node, axis int) *ir.Node {
	order := ir.Span(0, picture.Shape[axis])
	slices.Reverse(order)
	return b.Pick(picture, axis, order...)
}
