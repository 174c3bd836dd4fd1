package lower

// memory is what lowering keeps for histories, and for formulas that look back. Its zero value is ready for use.
type memory struct{}

// declareWarmUp completes the stage WarmUp, if there is one.
func (l *lowering) declareWarmUp() {}
