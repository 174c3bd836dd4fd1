package ir

// Network is a place in the schedule at which the caller runs a model.
type Network struct {
	// Name is empty if the program has only this one.
	Name string
	// Inputs come from the stage before the network, or from Look. Outputs are those that a later stage takes.
	Inputs, Outputs []*Port
	// Due is nil if the network runs on every tick. Otherwise it tells whether the network runs on this one, once
	// the stage before it has run. Where it does not, its inputs mean nothing and its outputs are ignored.
	Due *Slot
}

// GetName returns the network's name.
func (n *Network) GetName() string { return n.Name }

// Observe gives the stage that begins a tick.
func (p *Program) Observe() *Stage { return p.Schedule[0] }

// Act gives the stage that ends a tick.
func (p *Program) Act() *Stage { return p.Schedule[len(p.Schedule)-1] }

// Feeds lists the stages between those two.
func (p *Program) Feeds() []*Stage { return p.Schedule[1 : len(p.Schedule)-1] }

// Networks lists the networks in the order that they run.
func (p *Program) Networks() (networks []*Network) {
	for _, stage := range p.Schedule {
		networks = append(networks, stage.Networks...)
	}
	return networks
}

// ToNetworks lists what the stages of the schedule give to the networks.
func (p *Program) ToNetworks() (outputs []Output) {
	for _, stage := range p.Schedule[:len(p.Schedule)-1] {
		outputs = append(outputs, stage.Outputs...)
	}
	return outputs
}

// FromNetworks lists what the stages of the schedule take from the networks.
func (p *Program) FromNetworks() (ports []*Port) {
	for _, stage := range p.Schedule[1:] {
		ports = append(ports, stage.Inputs...)
	}
	return ports
}
