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

// WatchNetworks calls a function after each run of a network.
func (c *Controller) WatchNetworks(ran func(name string)) {
	run := c.network.Run
	c.network.Run = func(name string) error {
		defer ran(name)
		return run(name)
	}
}

// Inferring names the first network of the latest inference.
func (c *Controller) Inferring() string { return c.inference.networks[0].Name }
