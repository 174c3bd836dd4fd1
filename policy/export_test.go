package policy

// OpenModel is Open without a file.
var OpenModel = open

// WrapNetwork lets a test make the network hang or panic.
func (c *Controller) WrapNetwork(wrap func(run func() error) error) {
	run := c.network.Run
	c.network.Run = func(name string) error { return wrap(func() error { return run(name) }) }
}

// Output is the network's memory for a tensor.
func (c *Controller) Output(name string) []float32 { return c.network.Output(name).Data }
