package load

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"os"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/retime"
)

// At returns the contract at another control rate. With round, a fraction of a tick is no error.
func (l *Loaded) At(hz *big.Rat, round bool) (*Loaded, error) {
	moved := *l
	c := proto.CloneOf(l.Tuned)
	c.Deployment = l.Contract.Deployment
	err := cmp.Or(retime.To(c, hz, round || l.rounds), contract.CheckCollectionRate(c)).Err()
	if err == nil {
		err = moved.compile(c)
	}
	if findings, ok := errors.AsType[finding.List](err); ok {
		return nil, l.Sources.Locate(findings)
	}
	return &moved, err
}

// RewrittenAt returns the text of the contract's file at the rate of a result of At, to be stored at out.
func (l *Loaded) RewrittenAt(want *Loaded, out string) ([]byte, error) {
	path := l.Files[0]
	hz := contract.Rat(want.Contract.ControlHz)
	if !IsCUE(path) {
		return nil, fmt.Errorf("%s: a model's weights belong to its rate: give the contract's .cue file", path)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	line := 0
	if stated := l.Sources["time.control_hz"]; stated.File == path {
		line = stated.Line
	}
	misfit := retime.To(proto.CloneOf(l.Tuned), hz, l.rounds)
	if source, err = retime.Rewrite(path, source, line, hz, misfit != nil); err != nil {
		return nil, err
	}
	// Other fields may refer to the rate, and paths are relative, so the result is tried where it will be.
	got, err := As(out, source)
	if err != nil {
		return nil, fmt.Errorf("%s would not be a valid contract; keep it beside the files that it extends or "+
			"imports, or edit time.control_hz by hand: %w", out, err)
	}
	got.Contract.Deployment = want.Contract.Deployment
	if !proto.Equal(got.Contract, want.Contract) {
		f := finding.New(finding.Rate, "time.control_hz", "rewriting this would change more than the rate derives").
			WithHint("another field refers to it. State tuned_hz, and whatever is counted in ticks, as plain numbers")
		return nil, l.Sources.Locate(finding.List{f})
	}
	return source, nil
}

// As opens a text as if it were stored at out. Its findings come back as a plain error, as the text is not the user's.
func As(out string, source []byte) (*Loaded, error) {
	var loaded *Loaded
	file, err := ReadText(out, source)
	if err == nil {
		loaded, err = file.Contract()
	}
	if err == nil {
		loaded, err = loaded.On(nil)
	}
	if err != nil {
		return nil, errors.New(err.Error())
	}
	return loaded, nil
}
