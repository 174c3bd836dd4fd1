package simd

import "slices"

// reach is how many elements one vector of a pick may span, for it to be done by permuting.
const reach = 3 * lanes

// vectorPick is nil if the processor lacks the instructions. It loads reach elements from the first that it needs,
// which each group of places gives after its offsets from that.
var vectorPick func(out, source []float32, groups [][lanes + 1]int32)

// vectorTranspose is nil likewise. It fills a square of out, whose columns are the vectors of the source at the starts.
var vectorTranspose func(out *float32, width int, source *float32, starts *int32)

// Picker returns a function that sets out[i] to source[places[i]], for a source of that size.
func Picker(places []int32, size int) func(out, source []float32) {
	width, transposed := transposition(places)
	if transposed > 0 {
		return transposer(places, size, width, transposed)
	}
	groups := nearGroups(places, size)
	done := len(groups) * lanes
	return func(out, source []float32) {
		out, source = out[:len(places)], source[:size]
		if done > 0 {
			vectorPick(out[:done], source, groups)
		}
		pickEach(out[done:], source, places[done:])
	}
}

// pickEach takes four at a time, which halves the time that a loop's own count and checks take.
func pickEach(out, source []float32, places []int32) {
	for len(places) >= 4 && len(out) >= 4 {
		out[0], out[1], out[2], out[3] = source[places[0]], source[places[1]], source[places[2]], source[places[3]]
		out, places = out[4:], places[4:]
	}
	for i, place := range places {
		out[i] = source[place]
	}
}

// nearGroups gives the leading vectors of places that each lie close together, as those of a resize do.
func nearGroups(places []int32, size int) (groups [][lanes + 1]int32) {
	if vectorPick == nil || size < reach {
		return nil
	}
	for group := range slices.Chunk(places, lanes) {
		first := min(slices.Min(group), int32(size-reach))
		if len(group) < lanes || first < 0 || slices.Max(group)-first >= reach {
			break
		}
		near := [lanes + 1]int32{lanes: first}
		for i, place := range group {
			near[i] = place - first
		}
		groups = append(groups, near)
	}
	return groups
}

// transposition counts the leading places that form bands. A band has as many rows as a vector has lanes, and each row
// takes the elements that follow those of the row above.
func transposition(places []int32) (width, count int) {
	if vectorTranspose == nil || len(places) == 0 {
		return 0, 0
	}
	width = slices.Index(places, places[0]+1)
	if width < lanes {
		return 0, 0
	}
	follows := func(above, below int32) bool { return below == above+1 }
	for band := range slices.Chunk(places, lanes*width) {
		if len(band) < lanes*width || !slices.EqualFunc(band[:len(band)-width], band[width:], follows) {
			break
		}
		count += len(band)
	}
	return width, count
}

func transposer(places []int32, size, width, count int) func(out, source []float32) {
	return func(out, source []float32) {
		out, source = out[:len(places)], source[:size]
		for band := 0; band < count; band += lanes * width {
			for column := 0; column < width; column += lanes {
				// The last square may overlap the one before.
				corner := band + min(column, width-lanes)
				vectorTranspose(&out[corner], width, &source[0], &places[corner])
			}
		}
		pickEach(out[count:], source, places[count:])
	}
}
