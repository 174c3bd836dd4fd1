package leapp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *reader) addInput(t *tensor) {
	startsFromZeros := !slices.ContainsFunc(r.initial[t.port], func(value float64) bool { return value != 0 })
	if t.isFedBack() && t.from.turn == t.turn && startsFromZeros && t.dtype == float32Name && t.shape != nil {
		link := &pb.Recurrent{Input: t.full, Output: t.from.full, Shape: t.shape}
		r.Sections.Recurrent = append(r.Sections.Recurrent, link)
		return
	}
	input := draft.Input{Name: t.full, Shape: t.node.Get("shape").Ints(), Fields: t.typeFields()}
	switch {
	case t.isFedBack():
		input.Terms = []draft.Term{r.fedBack(t, startsFromZeros)}
	case t.from != nil:
		input.Terms = []draft.Term{{Name: cuewrite.Identifier(t.from.name), Formula: r.OutputFormula(t.from.full)}}
	case t.dtype != float32Name:
		input.Fields = input.Fields.With("supplied_by", draft.Holef("the source does not say what %q holds: "+
			`write "caller" if your program gives it, or replace this line with its terms`, t.name))
	default:
		input.Terms = []draft.Term{r.term(t)}
	}
	r.Inputs = append(r.Inputs, input)
}

// typeFields states a type other than float32, and has holes for a type or a shape that a contract cannot have.
func (t *tensor) typeFields() (fields cuewrite.Struct) {
	switch t.dtype {
	case float32Name:
	case "int64", "bool":
		fields = fields.With("dtype", t.dtype)
	default:
		fields = fields.With("dtype", draft.Holef("a contract has no tensors of %q: "+
			`export the model with "float32", "int64" or "bool" here, and write that`, t.dtype))
	}
	if t.shape == nil {
		fields = fields.With("shape", draft.Hole("a contract's tensors have at least one axis: "+
			"export the model with the shape [1] here, and write that"))
	}
	return fields
}

// fedBack keeps an output for the next tick as state, which can start from any value and go to any network.
func (r *reader) fedBack(t *tensor, startsFromZeros bool) draft.Term {
	state := &pb.State{
		Name:    unique("fed_"+cuewrite.Identifier(t.name), contract.Names(r.Sections.State)),
		Initial: fmt.Sprintf("zeros(%d)", t.size()),
		Update:  r.OutputFormula(t.from.full),
		When:    pb.State_AFTER_READ,
	}
	if !startsFromZeros {
		r.Put(state, "initial", r.initial[t.port])
	}
	r.Sections.State = append(r.Sections.State, state)
	return draft.Term{Name: cuewrite.Identifier(t.name), Formula: state.Name}
}

// connection is Isaac Lab's note of which body a value is of, and in which frame.
func (t *tensor) connection() string { return t.node.Get("isaaclab_connection").OptionalText() }

func (t *tensor) isOfRobot() bool {
	return t.connection() == "" || strings.HasPrefix(t.connection(), "state:robot:")
}

func (r *reader) term(t *tensor) draft.Term {
	property := strings.TrimPrefix(t.connection(), "state:robot:")
	ofOrigin := strings.Replace(property, "root_link_", "root_", 1)
	switch {
	case t.size() != t.width():
		// Several frames or bodies, in an order that the export does not give.
	case t.kind == jointPosition && t.isOfRobot():
		return t.jointTerm("JointPos", contract.JointPos)
	case t.kind == jointVelocity && t.isOfRobot():
		return t.jointTerm("JointVel", contract.JointVel)
	case t.kind == "state/body/angular_velocity" && ofOrigin == "root_ang_vel_b":
		return draft.Term{Standard: "BaseAngVel"}
	case t.kind == "state/body/linear_velocity" && ofOrigin == "root_lin_vel_b":
		if property == ofOrigin {
			r.NoteCentreOfMass()
		}
		return draft.Term{Standard: "BaseLinVel"}
	case t.kind == "state/body/rotation" && ofOrigin == "root_quat_w":
		return draft.Quaternion("BaseQuat", t.elements)
	case r.isCommand(t):
		r.command = t
		return draft.Term{Standard: "Command"}
	}
	return draft.UnknownTerm(strings.Join(strings.Fields(t.name+" "+t.kind+" "+t.connection()), ", "))
}

func (t *tensor) jointTerm(standard, signal string) draft.Term {
	if t.elements == nil {
		return draft.Term{Hole: draft.Holef("the source does not name the %d joints of %q: write "+
			"{name: %[3]q, formula: %[3]q, joints: [...]}, with them in the tensor's order", t.width(), t.name, signal)}
	}
	return draft.Term{Standard: standard, Joints: t.elements}
}

// isCommand reports whether an input is the velocity command. A contract has one, which several models may read.
func (r *reader) isCommand(t *tensor) bool {
	isFirst := r.command == nil || r.command.name == t.name && r.command.connection() == t.connection()
	return isFirst && t.kind == "command/body/velocity" &&
		slices.Equal(t.elements, []string{"lin_vel_x", "lin_vel_y", "ang_vel_z"})
}
