// Package leapp reads the description of a LEAPP export, whose graph takes raw state and gives final targets.
package leapp

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/isaaclab"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Matches reports whether a file is of this format.
func Matches(file *source.Node) bool { return file.Has("models") && file.Has("pipeline") }

// Read fills in a contract.
func Read(file *source.Node, c *draft.Contract) {
	models, pipeline := file.Get("models"), file.Get("pipeline")
	if len(models.Fields()) != 1 {
		models.Fail("a contract describes one network, and this pipeline has %d", len(models.Fields()))
		return
	}
	model := models.Fields()[0]
	if frequency := pipeline.Get("configs").Get("frequency"); frequency.Stated() {
		c.Hz = draft.Rate(1 / frequency.Positive())
	}
	agile := file.Get("agile")
	if articulations := agile.Get("articulations"); articulations.Stated() {
		isaaclab.ReadArticulations(articulations, c)
	}
	fedFrom := feedback(pipeline.Get("feedback_flow"), model.Key)
	var terms []draft.Term
	for _, input := range model.Get("inputs").Items() {
		name, shape := input.Get("name").Text(), input.Get("shape").Ints()
		if dtype := input.Get("dtype"); dtype.Text() != "float32" {
			dtype.Fail("a contract's tensors are float32")
		}
		if output, fed := fedFrom[name]; fed {
			link := &pb.Recurrent{Input: name, Output: output, Shape: draft.Int64s(shape)}
			c.Sections.Recurrent = append(c.Sections.Recurrent, link)
			continue
		}
		term := readTerm(input, terms)
		if term.Standard == "BaseLinVel" && !strings.Contains(input.Get("isaaclab_connection").Text(), "root_link_") {
			c.NoteCentreOfMass()
		}
		terms = append(terms, term)
		c.Inputs = append(c.Inputs, draft.Input{Name: name, Shape: shape, Terms: []draft.Term{term}})
		c.Joints = joined(c.Joints, term.Joints)
	}
	if initial := pipeline.Get("initial_values"); initial.Stated() && c.Sections.Recurrent != nil {
		c.Ask("initial_values", draft.Holef("recurrent state starts from zeros, and the source's from the file %q: "+
			"if that holds only zeros, delete this line. If not, write those tensors as state", initial.Text()))
	}
	readOutputs(model.Get("outputs"), c)
	c.Unread(slices.Concat(
		file.Unread("system information"), agile.Unread(), model.Unread("parameters"),
		pipeline.Unread("inputs", "outputs"), pipeline.Get("configs").Unread(),
	)...)
}

// joined adds the names that a list lacks.
func joined(names, more []string) []string {
	known := contract.Positions(names)
	for _, name := range more {
		if _, found := known[name]; !found {
			names = append(names, name)
		}
	}
	return names
}

// feedback maps each input that is carried over from the tick before to its output.
func feedback(flow *source.Node, model string) map[string]string {
	fedFrom := map[string]string{}
	if !flow.Stated() {
		return fedFrom
	}
	for _, output := range flow.Fields() {
		for _, input := range output.Names() {
			fedFrom[strings.TrimPrefix(input, model+"/")] = strings.TrimPrefix(output.Key, model+"/")
		}
	}
	return fedFrom
}

func optionalText(n *source.Node) string {
	if !n.Stated() {
		return ""
	}
	return n.Text()
}

func readTerm(input *source.Node, earlier []draft.Term) draft.Term {
	kind, elements := optionalText(input.Get("kind")), input.Get("element_names").LastAxisNames()
	// Only the connection shows which body a value is of, and in which frame.
	connection := optionalText(input.Get("isaaclab_connection"))
	property, ofRobot := strings.CutPrefix(connection, "state:robot:")
	property = strings.Replace(property, "root_link_", "root_", 1)
	ofRobot = ofRobot || connection == ""
	switch {
	case kind == "state/joint/position" && ofRobot && elements != nil:
		return draft.Term{Standard: "JointPos", Joints: elements}
	case kind == "state/joint/velocity" && ofRobot && elements != nil:
		return draft.Term{Standard: "JointVel", Joints: elements}
	case kind == "state/body/angular_velocity" && property == "root_ang_vel_b":
		return draft.Term{Standard: "BaseAngVel"}
	case kind == "state/body/linear_velocity" && property == "root_lin_vel_b":
		return draft.Term{Standard: "BaseLinVel"}
	case kind == "state/body/rotation" && property == "root_quat_w":
		return draft.Quaternion("BaseQuat", elements)
	case kind == "command/body/velocity" && slices.Equal(elements, []string{"lin_vel_x", "lin_vel_y", "ang_vel_z"}) &&
		!slices.ContainsFunc(earlier, func(t draft.Term) bool { return t.Standard == "Command" }):
		return draft.Term{Standard: "Command"}
	}
	return draft.UnknownTerm(strings.Join(strings.Fields(input.Get("name").Text()+" "+kind+" "+connection), ", "))
}

func readOutputs(outputs *source.Node, c *draft.Contract) {
	const target = "target/joint/position"
	byKind := map[string]string{}
	for _, output := range outputs.Items() {
		kind := optionalText(output.Get("kind"))
		if kind == "" {
			continue
		}
		if !slices.Contains([]string{target, "kp", "kd"}, kind) || byKind[kind] != "" {
			c.Unread(output.Path)
			continue
		}
		names := output.Get("element_names")
		if joints := names.LastAxisNames(); joints == nil || c.Driven != nil && !slices.Equal(joints, c.Driven) {
			names.Fail("the targets and the gains must name the same joints, in the same order")
		}
		byKind[kind], c.Driven = output.Get("name").Text(), names.LastAxisNames()
	}
	c.Joints = joined(c.Joints, c.Driven)
	c.UseJoints(c.Joints, outputs.Place)
	c.TargetAction(byKind[target], byKind["kp"], byKind["kd"])
}
