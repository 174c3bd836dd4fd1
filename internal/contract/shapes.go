package contract

// Size is the number of elements in a tensor.
func Size(shape []int64) int {
	size := 1
	for _, extent := range shape {
		size *= int(extent)
	}
	return size
}
