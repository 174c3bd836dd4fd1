package leapp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

const float32Name = "float32"

// tensor is an input or an output of one model.
type tensor struct {
	node *source.Node
	// turn is its model's place in the order of running.
	turn int
	// name is the tensor's in its model, port in the pipeline, and full in the contract.
	name, port, full string
	kind, dtype      string
	shape            []int64
	// elements names what lies along the last axis. It is nil if the export does not.
	elements []string
	// from is the output that feeds an input, if any.
	from *tensor
	// isRead marks an output that the contract uses, and goesOn one that feeds a later model.
	isRead, goesOn bool
}

func (t *tensor) size() int { return contract.Size(t.shape) }

// width is the length of the last axis.
func (t *tensor) width() int {
	if len(t.shape) == 0 {
		return 1
	}
	return int(t.shape[len(t.shape)-1])
}

// isFedBack reports whether an input gets an output of the tick before. LEAPP runs its models in the file's order,
// so that decides, whichever flow lists the link.
func (t *tensor) isFedBack() bool { return t.from != nil && t.from.turn >= t.turn }

func (r *reader) readModels(models *source.Node) {
	all := models.Fields()
	if len(all) == 0 || len(all) > contract.MaxNetworks {
		models.Fail("a contract describes from 1 to %d networks, and this pipeline has %d",
			contract.MaxNetworks, len(all))
		return
	}
	for turn, model := range all {
		network := ""
		if len(all) > 1 {
			network = r.addNetwork(model)
		}
		r.inputs = append(r.inputs, readTensors(model.Get("inputs"), turn, model.Key, network)...)
		r.outputs = append(r.outputs, readTensors(model.Get("outputs"), turn, model.Key, network)...)
		r.Unread(model.Unread("parameters")...)
	}
}

func (r *reader) addNetwork(model *source.Node) string {
	network := &pb.Network{Name: unique(cuewrite.Identifier(model.Key), contract.Names(r.Sections.Networks))}
	if path := model.Get("parameters").Get("model_path").OptionalText(); path != "" {
		network.Description = "LEAPP exported it as " + path + "."
	}
	r.Sections.Networks = append(r.Sections.Networks, network)
	return network.Name
}

// unique numbers a name that is taken.
func unique(name string, taken []string) string {
	free := name
	for i := 2; slices.Contains(taken, free); i++ {
		free = fmt.Sprint(name, "_", i)
	}
	return free
}

func readTensors(list *source.Node, turn int, model, network string) (tensors []*tensor) {
	seen := map[string]bool{}
	for _, node := range list.Items() {
		name := node.Get("name").Text()
		if seen[name] {
			list.Fail("lists %q twice", name)
		}
		seen[name] = true
		tensors = append(tensors, &tensor{
			node:     node,
			turn:     turn,
			name:     name,
			port:     model + "/" + name,
			full:     contract.TensorName(network, name),
			kind:     node.Get("kind").OptionalText(),
			dtype:    node.Get("dtype").Text(),
			shape:    draft.Int64s(node.Get("shape").Shape(contract.MaxElements)),
			elements: elementNames(node.Get("element_names")),
		})
	}
	return tensors
}

// elementNames allows for a last axis that is null, or marked as time.
func elementNames(axes *source.Node) []string {
	all := axes.OptionalItems()
	if len(all) == 0 || !all[len(all)-1].IsList() {
		return nil
	}
	return axes.LastAxisNames()
}

// connect reads a flow, which lists the inputs that each output goes to.
func (r *reader) connect(flow *source.Node) {
	if !flow.Stated() {
		return
	}
	inputs, outputs := byPort(r.inputs), byPort(r.outputs)
	for _, link := range flow.Fields() {
		output := outputs[link.Key]
		for _, port := range link.Names() {
			input := inputs[port]
			switch {
			case output == nil:
				link.Fail("no model has this output")
			case input == nil:
				link.Fail("no model has the input %q", port)
			case input.from != nil:
				link.Fail("%q is fed by %q too", port, input.from.port)
			case input.size() != output.size():
				link.Fail("has %d values, and %q takes %d", output.size(), port, input.size())
			default:
				input.from = output
				output.isRead = true
				output.goesOn = output.goesOn || !input.isFedBack()
			}
		}
	}
}

func byPort(tensors []*tensor) map[string]*tensor {
	ports := map[string]*tensor{}
	for _, t := range tensors {
		ports[t.port] = t
	}
	return ports
}

// readInitialValues leaves a hole for the inputs whose starting values it cannot read. Without a file, LEAPP starts
// them from zeros.
func (r *reader) readInitialValues(name *source.Node) (files []string, err error) {
	if !name.Stated() {
		return nil, nil
	}
	path := filepath.Join(filepath.Dir(name.Position.File), filepath.Base(name.Text()))
	if _, missing := os.Stat(path); missing == nil {
		files = []string{path}
		r.initial, err = source.ReadSmallTensors(path, func(string) bool { return true })
	}
	var unknown []string
	for _, input := range r.inputs {
		if input.isFedBack() && len(r.initial[input.port]) != input.size() {
			unknown = append(unknown, input.name)
			delete(r.initial, input.port)
		}
	}
	if unknown != nil {
		r.Ask("initial_values", draft.Holef("%s start from zeros here, as import could not read their values from "+
			"%q: import again with that file beside the YAML. Or write them as state, or delete this line if "+
			"the file holds only zeros", finding.Some(unknown, 3), name.Text()))
	}
	return files, err
}
