package policy

import "github.com/lockstep/lockstep/internal/runtime/network"

// OpenModel is Open without a file.
var OpenModel = open

// WrapNetwork lets a test make the network hang or panic.
func (c *Controller) WrapNetwork(wrap func(run func() error) error) {
	run := c.network.Run
	c.network.Run = func() error { return wrap(run) }
}

// Output is the network's memory for a tensor.
func (c *Controller) Output(name string) []float32 { return network.Data(c.network.Outputs, name) }
