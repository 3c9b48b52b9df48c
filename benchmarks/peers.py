"""The fastest networks for denoising and upscaling, in ONNX Runtime. Their weights are random,
which takes the same time as trained ones.
"""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from sparsestudio.engine.core.threads import CORES


class Graph:
    """Builds a network of one picture, named "input". Each method returns its result's name."""

    def __init__(self):
        self.nodes, self.weights, self.rng = [], [], np.random.default_rng(0)

    def node(self, kind, *inputs, **attributes):
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, values):
        name = f"weight{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(values.astype(np.float32), name))
        return name

    def convolution(self, x, inputs, outputs, side=3):
        filters = self.rng.normal(0, inputs**-0.5 / side, (outputs, inputs, side, side))
        biases = self.rng.normal(0, 0.1, outputs)
        return self.node("Conv", x, *map(self.constant, (filters, biases)), pads=[side // 2] * 4)

    def runner(self, result, shape, threads):
        """A function from (height, width, 3) to the network's result."""
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, sides)]
            for name, sides in (("input", (1, 3, *shape)), (result, None))
        ]
        graph = helper.make_graph(self.nodes, "peer", *ends, self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Its idle threads would otherwise spin on while our own run is timed.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return lambda pixels: session.run(None, {"input": pixels.transpose(2, 0, 1)[None]})[0]


def ffdnet(shape, threads=CORES):
    """FFDNet for colour (Zhang, Zuo and Zhang 2018): twelve convolutions at half the size."""
    graph = Graph()
    sigma = graph.constant(np.full((1, 1, shape[0] // 2, shape[1] // 2), 0.1))
    x = graph.node("Concat", graph.node("SpaceToDepth", "input", blocksize=2), sigma, axis=1)
    for inputs in (13, *[96] * 10):
        x = graph.node("Relu", graph.convolution(x, inputs, 96))
    x = graph.node("DepthToSpace", graph.convolution(x, 96, 12), blocksize=2, mode="CRD")
    return graph.runner(x, shape, threads)


def span(shape, threads=CORES):
    """SPAN ×4 (Wan et al. 2024) with 28 channels: six gated blocks on the small picture."""
    graph = Graph()
    x = graph.convolution("input", 3, 28)
    kept = [x]
    for block in range(6):
        inner = graph.convolution(x, 28, 28)
        for _ in range(2):
            inner = graph.node("Mul", inner, graph.node("Sigmoid", inner))
            last_active, inner = inner, graph.convolution(inner, 28, 28)
        gate = graph.node("Sub", graph.node("Sigmoid", inner), graph.constant(np.array(0.5)))
        x = graph.node("Mul", graph.node("Add", inner, x), gate)
        kept += [x] * (block == 0)
    x = graph.node("Concat", *kept, last_active, graph.convolution(x, 28, 28), axis=1)
    x = graph.convolution(graph.convolution(x, 112, 28, side=1), 28, 48)
    return graph.runner(graph.node("DepthToSpace", x, blocksize=4, mode="CRD"), shape, threads)
