package kernels

import "unsafe"

// pack lays the weights out in panels. Each has some of the outputs, with a row for each input.
// Call refresh before each use.
func (d Dense) pack(panelWidth int) (panels []float32, refresh func()) {
	if d.Computed != nil && !d.Transposed && d.Outputs == panelWidth {
		return d.Computed[:d.Inputs*d.Outputs], func() {}
	}
	panels = aligned(d.Inputs * roundUp(d.Outputs, panelWidth))
	fill := func() { d.copyRows(panels, panelWidth) }
	if d.Transposed {
		stored := make([]float32, min(block, d.Outputs)*d.Inputs)
		fill = func() { d.copyColumns(panels, panelWidth, stored) }
	}
	if d.Computed != nil {
		return panels, fill
	}
	fill()
	return panels, func() {}
}

func (d Dense) copyRows(panels []float32, panelWidth int) {
	for first := 0; first < d.Outputs; first += panelWidth {
		panel, count := panels[first*d.Inputs:], min(panelWidth, d.Outputs-first)
		for input := range d.Inputs {
			d.Read(input*d.Outputs+first, panel[input*panelWidth:][:count])
		}
	}
}

// copyColumns takes a block of outputs at a time, so that it writes whole cache lines.
func (d Dense) copyColumns(panels []float32, panelWidth int, stored []float32) {
	for first := 0; first < d.Outputs; first += block {
		count := min(block, d.Outputs-first)
		d.Read(first*d.Inputs, stored[:count*d.Inputs])
		columns := panels[first/panelWidth*panelWidth*d.Inputs+first%panelWidth:]
		for input := range d.Inputs {
			line := columns[input*panelWidth:][:count]
			for output := range line {
				line[output] = stored[output*d.Inputs+input]
			}
		}
	}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// hugePage is the number of elements in one.
const hugePage = 2 << 20 / 4

// aligned returns zeros that fill whole blocks. They start on a cache line, or on a huge page if they would fill one.
func aligned(size int) []float32 {
	size = roundUp(size, block)
	alignment := block
	if size >= hugePage {
		alignment = hugePage
	}
	all := make([]float32, size+alignment)
	past := int(uintptr(unsafe.Pointer(&all[0])) / 4 % uintptr(alignment))
	values := all[alignment-past:][:size:size]
	if size >= hugePage {
		askForHugePages(values[:size/hugePage*hugePage])
	}
	return values
}
