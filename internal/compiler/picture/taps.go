package picture

import (
	"math"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Products are converted explicitly wherever a sum follows, so that no processor fuses the two.

// tap is a line of the source, and its weight in a line of the result.
type tap struct {
	source int
	weight float64
}

// line has the extents of one axis before and after a resize.
type line struct{ from, to int }

func (l line) scale() float64 { return float64(l.from) / float64(l.to) }

// each lists the taps of each line of the result. One that lies beyond an edge repeats that edge.
func (l line) each(of func(i int) []tap) [][]tap {
	all := make([][]tap, l.to)
	for i := range all {
		all[i] = of(i)
		for j := range all[i] {
			all[i][j].source = min(max(all[i][j].source, 0), l.from-1)
		}
	}
	return all
}

// single rounds to float32.
func single(x float64) float64 { return float64(float32(x)) }

func exact(x float64) float64 { return x }

// cubic is Keys's kernel. Libraries differ in its parameter a.
func cubic(x, a float64) float64 {
	x = math.Abs(x)
	switch {
	case x < 1:
		return float64((float64((a+2)*x)-(a+3))*x*x) + 1
	case x < 2:
		return (float64((float64((x-5)*x)+8)*x) - 4) * a
	}
	return 0
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(x*math.Pi) / (x * math.Pi)
}

// around interpolates at a place, from two or four lines however much the picture shrinks.
func around(place float64, filter pb.Resizing_Filter) []tap {
	first := int(math.Floor(place))
	past := place - float64(first)
	if filter != pb.Resizing_BICUBIC {
		return []tap{{first, 1 - past}, {first + 1, past}}
	}
	var taps []tap
	for offset := -1; offset <= 2; offset++ {
		taps = append(taps, tap{first + offset, cubic(float64(offset)-past, -0.75)})
	}
	return taps
}

// kernel gives one of Pillow's filters, and the distance beyond which it is zero.
func kernel(filter pb.Resizing_Filter) (weight func(float64) float64, support float64) {
	within := func(support float64, weight func(float64) float64) (func(float64) float64, float64) {
		return func(x float64) float64 {
			if x <= -support || x > support {
				return 0
			}
			return weight(x)
		}, support
	}
	switch filter {
	case pb.Resizing_AREA:
		return within(0.5, func(float64) float64 { return 1 })
	case pb.Resizing_BICUBIC:
		return within(2, func(x float64) float64 { return cubic(x, -0.5) })
	case pb.Resizing_LANCZOS:
		return within(3, func(x float64) float64 { return sinc(x) * sinc(x/3) })
	}
	return within(1, func(x float64) float64 { return 1 - math.Abs(x) })
}

// antialiased widens a filter by as much as the picture shrinks, as Pillow does.
func (l line) antialiased(filter pb.Resizing_Filter, position func(float64) float64) [][]tap {
	weight, support := kernel(filter)
	scale := position(l.scale())
	widening := max(1, scale)
	reach := float64(support * widening)
	return l.each(func(i int) (taps []tap) {
		middle := position(float64((float64(i) + 0.5) * scale))
		total := 0.0
		for at := max(0, int(middle-reach+0.5)); at < min(l.from, int(middle+reach+0.5)); at++ {
			taps = append(taps, tap{at, weight((float64(at) - middle + 0.5) * (1 / widening))})
			total += taps[len(taps)-1].weight
		}
		for j := range taps {
			taps[j].weight /= total
		}
		return taps
	})
}

func (l line) pillow(filter pb.Resizing_Filter) [][]tap {
	if filter != pb.Resizing_NEAREST {
		return l.antialiased(filter, exact)
	}
	// Pillow adds up its steps, and so does this.
	next := l.scale() / 2
	return l.each(func(int) []tap {
		source := int(next)
		next += l.scale()
		return []tap{{source, 1}}
	})
}

func (l line) torch(resize *pb.Resizing, position func(float64) float64) [][]tap {
	if resize.Library == pb.Resizing_TORCH_ANTIALIAS {
		return l.antialiased(resize.Filter, position)
	}
	return l.each(func(i int) []tap {
		switch {
		case resize.Filter == pb.Resizing_NEAREST:
			return []tap{{int(float32(i) * float32(l.scale())), 1}}
		case resize.Filter == pb.Resizing_AREA:
			return evenly(i*l.from/l.to, ((i+1)*l.from+l.to-1)/l.to)
		case resize.Library == pb.Resizing_TORCH_ALIGN_CORNERS:
			scale := position(line{l.from - 1, max(1, l.to-1)}.scale())
			return around(position(float64(i)*scale), resize.Filter)
		}
		// torch's bicubic kernel fuses this product with its sum. Its usual bilinear one on a processor does not.
		place := float64((float64(i) + 0.5) * position(l.scale()))
		if resize.Filter == pb.Resizing_BILINEAR {
			place = position(place)
		}
		return around(position(place-0.5), resize.Filter)
	})
}

// evenly gives the mean of the lines from first up to end.
func evenly(first, end int) (taps []tap) {
	for at := first; at < end; at++ {
		taps = append(taps, tap{at, 1 / float64(end-first)})
	}
	return taps
}

// openCVScale is the inverse of an inverse, which may differ from scale in its last bit.
func (l line) openCVScale() float64 { return 1 / (float64(l.to) / float64(l.from)) }

// openCV is for every filter but an area filter that shrinks both sides.
func (l line) openCV(filter pb.Resizing_Filter, axis int, position func(float64) float64) [][]tap {
	scale := l.openCVScale()
	return l.each(func(i int) []tap {
		start := int(float64(i) * scale)
		var taps []tap
		switch filter {
		case pb.Resizing_NEAREST:
			return []tap{{start, 1}}
		case pb.Resizing_AREA:
			beyond := max(0, single(float64(i+1)-float64(float64(start+1)*(float64(l.to)/float64(l.from)))))
			taps = around(float64(start)+beyond-math.Floor(beyond), filter)
		default:
			taps = around(position(float64((float64(i)+0.5)*scale)-0.5), filter)
		}
		// At the left and right edges it takes one column whole, which rounds otherwise than the same one twice.
		if len(taps) == 2 && axis == columns && (taps[0].source < 0 || taps[1].source >= l.from) {
			return []tap{{taps[0].source, 1}}
		}
		return taps
	})
}

// covered weights each line by how much of it a line of the result covers, as OpenCV's area filter does.
func (l line) covered() [][]tap {
	const negligible = 1e-3
	scale := l.openCVScale()
	return l.each(func(i int) (taps []tap) {
		start := float64(float64(i) * scale)
		end := start + scale
		width := min(scale, float64(l.from)-start)
		lastWhole := min(int(end), l.from-1)
		firstWhole := min(int(math.Ceil(start)), lastWhole)
		if part := float64(firstWhole) - start; part > negligible {
			taps = append(taps, tap{firstWhole - 1, part / width})
		}
		for at := firstWhole; at < lastWhole; at++ {
			taps = append(taps, tap{at, 1 / width})
		}
		if part := end - float64(lastWhole); part > negligible {
			taps = append(taps, tap{lastWhole, min(part, 1, width) / width})
		}
		return taps
	})
}
