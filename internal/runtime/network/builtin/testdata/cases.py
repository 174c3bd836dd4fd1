"""Writes small models into a folder, with ONNX Runtime's answers for them and for each further model named."""

import json
import sys
import warnings
from pathlib import Path

import exports
import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper, parser

random, folder, cases = np.random.default_rng(0), Path(sys.argv[1]), []
onnxruntime.set_default_logger_severity(4)
OPSETS = (7, 9, 10, 11, 13, 17, 18, 20, 22, 26)


def answer(path):
    session, runs = onnxruntime.InferenceSession(path), []
    for scale in (0.1, 1, 3):
        inputs = {
            i.name: np.asarray(
                scale * random.normal(size=[e if isinstance(e, int) else 1 for e in i.shape]), np.float32
            )
            for i in session.get_inputs()
        }
        outputs = dict(zip([o.name for o in session.get_outputs()], session.run(None, inputs), strict=True))
        runs.append(
            {
                side: [{"Name": name, "Shape": v.shape, "Data": v.ravel().tolist()} for name, v in tensors.items()]
                for side, tensors in (("Inputs", inputs), ("Outputs", outputs))
            }
        )
    cases.append({"Path": str(path), "Runs": runs})


def case(body, since=7, until=99, **operands):
    """An operand is an input's shape, random weights' shape in a set, or a constant. Names from y on are outputs."""
    nodes = parser.parse_graph(f"g () => () {{ {body.replace(';', chr(10))} }}").node
    inputs, weights = [], []
    for name, value in operands.items():
        if isinstance(value, tuple):
            inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, value))
            continue
        array = np.asarray(random.normal(size=next(iter(value))) / 4 if isinstance(value, set) else value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        # Exporters store values both ways.
        listed = helper.make_tensor(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array.ravel())
        weights.append(listed if len(cases) % 2 else numpy_helper.from_array(array, name))
    outputs = [helper.make_tensor_value_info(o, TensorProto.FLOAT, None) for n in nodes for o in n.output if o >= "y"]
    graph = helper.make_graph(nodes, "g", inputs, outputs, weights)
    for opset in (opset for opset in OPSETS if since <= opset <= until):
        path = folder / f"{len(cases)}_{'_'.join(n.op_type for n in nodes)}_{opset}.onnx"
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8), path)
        answer(path)


for name in ("Abs", "Neg", "Exp", "Sin", "Cos", "Floor", "Reciprocal", "Identity", "Flatten"):
    case(f"y = {name}(x)", x=(2, 3, 7))
for name in ("Relu", "Elu", "Sigmoid", "Tanh", "LeakyRelu", "Selu", "Softplus"):
    case(f"y = {name}(x)", x=(3, 17))
case("y = Erf(x)", 9, x=(1, 9))
case('y = Gelu(x); z = Gelu<approximate = "tanh">(x)', 20, x=(1, 9))
case("a = Mul(x, s); y = Mish(a); z = Softplus(a)", 18, x=(1, 9), s=[[0.01], [1.0], [5.0], [30.0]])
case("y = Elu<alpha = 0.3>(x); z = LeakyRelu<alpha = 1.5>(x); zz = Selu<alpha = 2.0, gamma = 3.0>(x)", x=(33,))
case("a = Abs(x); y = Sqrt(a); z = Log(a); zz = Pow(a, p)", x=(4, 5), p={(5,)})
case("y = Pow(x, p); z = Pow(x, q)", x=(5,), p=2.0, q=[[2.0]])
case("y = Pow(x, p); z = Pow(x, q); zz = Pow(x, r)", x=(9,), p=3.0, q=4.0, r=5.0)
case("s = Sigmoid(x); y = Mul(s, x); t = Sigmoid(x); z = Mul(t, t)", x=(1, 20))
for name in ("Add", "Sub", "Mul", "Div"):
    case(f"y = {name}(a, b); z = {name}(c, a); zz = {name}(a, d)", a=(2, 1, 5), b=(3, 1), c={(5,)}, d=1.5)
case("y = Min(a, b, c); z = Max(a, b, c); zz = Max(a)", 8, a=(2, 5), b=(5,), c={(2, 1)})
case("y = Clip<min = -0.5, max = 0.2>(x); z = Clip<max = 0.1>(x)", until=10, x=(9,))
case('y = Clip(x, a, b); z = Clip(x, "", b); zz = Clip(x, c)', 11, x=(9,), a=-0.5, b=0.2, c=-np.inf)
case("i = Cast<to = 7>(x); d = Div(i, k); y = Cast<to = 1>(d); j = Cast<to = 6>(x); z = Cast<to = 1>(j)", x=(40,), k=2)
case("c = Constant<value = float[2] {1.0, 2.0}>(); y = Add(x, c)", x=(2,))
case(
    "a = Constant<value_float = 2.0>(); b = Constant<value_floats = [1.0, 3.0]>(); i = Constant<value_int = 1>();"
    "s = Constant<value_ints = [2, 1]>(); c = Mul(a, b); d = Add(x, c); y = Reshape(d, s); z = Gather(x, i)",
    12,
    x=(2,),
)

case("a = Gemm<transB = 1>(x, w, b); y = Elu<alpha = 0.5>(a)", x=(1, 131), w={(67, 131)}, b={(67,)})
case("y = Gemm<alpha = 0.5, beta = 2.0, transA = 1>(x, w, b)", x=(5, 3), w={(5, 4)}, b={(1, 4)})
case("a = Gemm(x, w, b); y = Relu(a); z = Gemm(x, w, c)", x=(3, 5), w={(5, 3)}, b={(3, 1)}, c=(3,))
case("y = Gemm(x, w); z = Tanh(y)", 11, x=(1, 5), w={(5, 3)})
case("a = Gemm(x, w, b); s = Sigmoid(a); y = Mul(a, s)", x=(1, 5), w={(5, 3)}, b={(3,)})
case("a = Gemm(x, w, b); s = Sigmoid(a); y = Mul(a, s); z = Neg(a)", x=(1, 5), w={(5, 3)}, b={(3,)})
case("a = MatMul(x, w); c = Add(b, a); y = Tanh(c)", x=(1, 2, 5), w={(5, 3)}, b={(3,)})
case("a = MatMul(x, w); y = Add(a, b); c = MatMul(x, w); z = Add(c, c)", x=(5,), w={(5, 3)}, b={(1, 3)})
case("t = Transpose(w); y = MatMul(x, t)", x=(1, 90), w={(70, 90)})
for layer, gates, states in (("LSTM<", 4, "h, c"), ("GRU<", 3, "h"), ("GRU<linear_before_reset = 1, ", 3, "h")):
    given = {"x": (1, 1, 5), "w": {(1, 6 * gates, 5)}, "r": {(1, 6 * gates, 6)}}
    results = "y, z, zz" if gates == 4 else "y, z"
    remembered = {name: (1, 1, 6) for name in states.split(", ")}
    case(f'{results} = {layer}hidden_size = 6>(x, w, r, b, "", {states})', b={(1, 12 * gates)}, **given, **remembered)
    case(f"{results} = {layer}hidden_size = 6>(x, w, r)", **given)

for name in ("ReduceMean", "ReduceSum"):
    moved = 18 if name == "ReduceMean" else 13
    case(
        f"y = {name}<axes = [2]>(x); z = {name}<axes = [0, 2], keepdims = 0>(x); zz = {name}(x)",
        7,
        moved - 1,
        x=(2, 3, 4),
    )
    case(
        f"y = {name}(x, a); z = {name}<keepdims = 0>(x); zz = {name}<noop_with_empty_axes = 1>(x)",
        moved,
        x=(2, 3, 4),
        a=[-2],
    )
case(
    "y = LayerNormalization(x, w, b); z = LayerNormalization<axis = 1, epsilon = 0.1>(x, v)",
    17,
    x=(2, 3, 8),
    w={(8,)},
    b={(8,)},
    v={(3, 8)},
)

for shape in ((1, 3), (2, 3, 4)):
    case("y = BatchNormalization<epsilon = 0.1>(x, w, b, m, v)", x=shape, w={(3,)}, b={(3,)}, m={(3,)}, v=[0.5, 1, 2])

case("y = Reshape(x, s); z = Flatten<axis = 0>(x); zz = Flatten<axis = 3>(x)", x=(2, 3, 4), s=[0, -1, 2])
case("y = Squeeze(x); z = Squeeze<axes = [2]>(x); zz = Unsqueeze<axes = [0, 4]>(x)", until=12, x=(1, 3, 1))
case("y = Squeeze(x, a); z = Unsqueeze(x, b)", 13, x=(1, 3, 1), a=[-1], b=[-1, 1])
case("s = Shape(x); a = Gather(s, i); b = Concat<axis = 0>(a, m); y = Reshape(x, b)", x=(2, 3, 4), i=[2], m=[-1])
case("s = Shape<start = -2>(x); y = Expand(a, s); z = Expand(x, o)", 15, x=(2, 3, 4), a=(3, 1), o=[1])
case("y = Concat<axis = 1>(a, b, c); z = Concat<axis = 0>(a)", a=(2, 3, 2), b=(2, 9, 2), c={(2, 1, 2)})
# These constants are too large to be folded in the IR.
case(
    "u = Slice(w, a, b, c); v = Concat<axis = 1>(u, k, w); g = Gather<axis = 1>(v, i); y = Add(x, g); z = Add(x, v)",
    10,
    x=(1,),
    w={(3, 40, 50)},
    k={(3, 2, 50)},
    a=[3],
    b=[-2],
    c=[1],
    i=[70, 0, 36],
)
case("y = Slice<starts = [1, -3], ends = [9, -1], axes = [0, 2]>(x)", until=9, x=(3, 4, 5))
case(
    "y = Slice(x, a, b, c, d); z = Slice(x, e, f)",
    10,
    x=(3, 4, 5),
    a=[-1, 0],
    b=[-(2**63), 2**63 - 1],
    c=[-1, 1],
    d=[-2, 3],
    e=[1],
    f=[2],
)
case("y, z = Split<axis = 1, split = [1, 5]>(x); zy, zz = Split(x)", until=12, x=(4, 6))
case("y, z = Split<axis = -1>(x, s)", 13, x=(4, 6), s=[4, 2])
case("y, z, zz = Split<num_outputs = 3>(x)", 18, x=(7,))
case("y = Gather<axis = 1>(x, i); z = Gather(x, j)", x=(2, 5, 3), i=[[4, -1], [0, 2]], j=1)
case("i = Cast<to = 7>(x); y = Gather(t, i); z = Gather<axis = 1>(t, i)", x=(2, 1), t={(70, 40, 2)})
case("y = Transpose(x); z = Transpose<perm = [1, 2, 0]>(x)", x=(2, 3, 4))

case("y = HardSwish(x); z = HardSigmoid<alpha = 0.3>(x); zz = PRelu(x, s)", 14, x=(2, 3, 9), s={(3, 1)})
case("y = GlobalAveragePool(x); z = ReduceMin(x); f = Floor(x); zz = Sign(f)", 9, x=(2, 3, 4, 9))
case(
    "f = Floor(x); r = Reciprocal(f); a = IsInf(r); b = Less(x, k); c = Xor(a, b); y = Cast<to = 1>(c)",
    10,
    x=(30,),
    k=0.5,
)
case("y = Softmax(x); z = Softmax<axis = 1>(x); zz = LogSoftmax<axis = 0>(x)", x=(2, 3, 11))
case("a = Add(x, m); b = Mul(a, s); y = Softmax(b)", 13, x=(2, 9), m=[0.0, -np.inf, 0.0] * 3, s=[[1.0], [40.0]])
case("y = ReduceL2<axes = [1]>(x); z = ReduceMax<axes = [0, 2], keepdims = 0>(x)", until=17, x=(2, 3, 9))
case("y = ReduceL2(x, a); z = ReduceMax(x)", 18, x=(2, 3, 9), a=[-1])
case(
    "i = Cast<to = 7>(x); a = Mod(i, k); y = Cast<to = 1>(a); b = Mod<fmod = 1>(i, k); z = Cast<to = 1>(b);"
    "zz = Mod<fmod = 1>(x, d)",
    10,
    x=(30, 2),
    k=[2, -3],
    d=[0.7, -0.4],
)
for name in ("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"):
    case(f"f = Floor(x); c = {name}(f, k); y = Where(c, x, v); z = Cast<to = 1>(c)", 13, x=(5, 9), k=0.0, v=(9,))
case(
    "s = Sqrt(x); a = IsNaN(s); f = Floor(v); b = Cast<to = 9>(f); n = Not(a); c = And(n, b); d = Or(c, t);"
    "y = Where(d, v, x); z = Where(a, x, s)",
    9,
    x=(9, 2),
    v=(9, 1),
    t=[True, False],
)
case(
    "y = MatMul(a, b); z = MatMul(a, c); zz = MatMul(v, b); zy = MatMul(a, v)",
    a=(2, 1, 5, 7),
    b=(3, 7, 35),
    c=(7, 2),
    v=(7,),
)
case("y = MatMul(a, w); z = Gemm<transB = 1, alpha = 0.5>(b, c)", 11, a=(3, 1, 7), w={(3, 7, 5)}, b=(6, 7), c=(20, 7))
case("a = Conv<strides = [2], pads = [2, 1]>(x, w, b); y = Elu(a)", x=(2, 3, 17), w={(5, 3, 4)}, b={(5,)})
case(
    "y = Conv<group = 2, dilations = [2, 1]>(x, w, b); z = Conv(x, v)",
    x=(1, 4, 7, 6),
    w={(6, 2, 2, 3)},
    b=(6,),
    v=(1, 4, 7, 6),
)
case('y = Conv<group = 9, auto_pad = "SAME_LOWER">(x, w, b)', x=(1, 9, 8), w={(9, 1, 4)}, b={(9,)})
case('y = Conv<strides = [1, 2, 1], auto_pad = "SAME_UPPER">(x, w)', x=(1, 2, 3, 5, 4), w={(3, 2, 2, 2, 3)})
case("y = Pad<pads = [1, 0, 0, 2], value = 1.5>(x)", until=10, x=(2, 3))
for mode in ("constant", "edge", "reflect", "wrap"):
    case(f'y = Pad<mode = "{mode}">(x, p, v, a)', 19, x=(3, 4, 5), p=[3, 1, 2, 0], v=0.5, a=[-1, 0])
case("y = Trilu(x); z = Trilu<upper = 0>(x, k); zz = Tile(x, r)", 14, x=(2, 3, 4), k=-1, r=[1, 2, 3])
case(
    "c = ConstantOfShape<value = float[1] {2.0}>(s); y = Mul(x, c); r = Range(a, b, d); z = Gather(x, r)",
    11,
    x=(6,),
    s=[2, 6],
    a=5,
    b=0,
    d=-2,
)


class Actor(torch.nn.Module):
    """Has what rsl-rl's exporters put around a recurrent policy."""

    def __init__(self, cell):
        super().__init__()
        nn = torch.nn
        self.cell, self.head = (
            cell(9, 16),
            nn.Sequential(nn.Linear(16, 20), nn.LayerNorm(20), nn.SiLU(), nn.Linear(20, 4)),
        )

    def forward(self, obs, *state):
        x, state = self.cell(((obs - 0.5) / 2).clamp(-5, 5).unsqueeze(0), state if len(state) > 1 else state[0])
        return self.head(x.squeeze(0)), *(state if isinstance(state, tuple) else [state])


warnings.simplefilter("ignore")
torch.manual_seed(0)
for cell, states in ((torch.nn.LSTM, 2), (torch.nn.GRU, 1)):
    for dynamo in (False, True):
        path = folder / f"torch_{cell.__name__}_{dynamo}.onnx"
        example = (torch.zeros(1, 9), *(torch.zeros(1, 1, 16) for _ in range(states)))
        torch.onnx.export(Actor(cell).eval(), example, path, dynamo=dynamo, external_data=False, verbose=False)
        answer(path)

for path in [*exports.export(folder), *sys.argv[2:]]:
    answer(path)
(folder / "cases.json").write_text(json.dumps(cases, allow_nan=False))
