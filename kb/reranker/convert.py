"""Turns Flan-T5's published weights into an 8-bit ONNX model.

At most the reply's first word is needed, so the decoder takes one step and keeps no state.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper, save_model
from safetensors import safe_open

Weights = Callable[[str], NDArray[np.float32]]

_HEAD_SIZE = 64
_BUCKETS, _FARTHEST = 32, 128
_PAGE = 4096
_BLOCK = 128
"""Numbers that share a scale. T5 has a few huge activations, which would flatten a whole row."""


def convert(source: Path, target: Path, verdict: list[int]) -> None:
    """The model takes `tokens`, and gives each one's state.

    With the two tokens of a `verdict`, it gives the log-odds of the first against the second
    instead, and then its last state.
    """

    def weights(name: str) -> NDArray[np.float32]:
        with safe_open(source, "numpy") as file:  # anew, or all of it would stay in memory
            return np.asarray(file.get_tensor(f"{name}.weight"))

    with safe_open(source, "numpy") as file:
        layers = len({n.split(".")[2] for n in file.offset_keys() if n.startswith("encoder.block")})
    with target.with_suffix(".weights").open("wb") as stored:
        graph = _Graph(weights, stored, layers, coarse=not verdict)
        result = graph.encoder("tokens")
        if verdict:
            last, rows = graph.decoder(result), weights("lm_head")[verdict]
            odds = graph.op("MatMul", last, np.subtract(*rows)[:, None])
            result = graph.op("Concat", odds, last, axis=1)
    whole = helper.make_graph(
        graph.nodes,
        "reranker",
        [helper.make_tensor_value_info("tokens", TensorProto.INT64, ["length"])],
        [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    save_model(helper.make_model(whole, opset_imports=opsets, ir_version=9), target)


class _Graph:
    """Each method adds its nodes, and returns the name of their result."""

    def __init__(self, weights: Weights, stored: BinaryIO, layers: int, *, coarse: bool) -> None:
        """`coarse`: in 60% of the time, with a scale for each matrix of activations."""
        self._weights, self._stored, self._layers, self._coarse = weights, stored, layers, coarse
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def encoder(self, tokens: str) -> str:
        rows = self.op("Gather", self._weights("shared").astype(np.float16), tokens)
        state, bias = self.op("Cast", rows, to=TensorProto.FLOAT), self._position_bias(tokens)
        for block in (f"encoder.block.{n}.layer" for n in range(self._layers)):
            own = self._norm(state, f"{block}.0.layer_norm")
            state = self.op("Add", state, self._attend(own, own, f"{block}.0.SelfAttention", bias))
            state = self._feed_forward(state, f"{block}.1")
        return self._norm(state, "encoder.final_layer_norm")

    def decoder(self, encoded: str) -> str:
        state = self._constant(self._weights("shared")[:1])
        for block in (f"decoder.block.{n}.layer" for n in range(self._layers)):
            # The only token gives itself all of its attention.
            own = self._norm(state, f"{block}.0.layer_norm")
            own = self._linear(own, f"{block}.0.SelfAttention.v")
            state = self.op("Add", state, self._linear(own, f"{block}.0.SelfAttention.o"))
            own = self._norm(state, f"{block}.1.layer_norm")
            state = self.op("Add", state, self._attend(own, encoded, f"{block}.1.EncDecAttention"))
            state = self._feed_forward(state, f"{block}.2")
        return self._norm(state, "decoder.final_layer_norm")

    def _attend(self, asking: str, asked: str, name: str, bias: str = "") -> str:
        def heads(state: str, part: str, order: list[int]) -> str:
            rows = self._linear(state, f"{name}.{part}")
            split = self.op("Reshape", rows, np.array([0, -1, _HEAD_SIZE], np.int64))
            return self.op("Transpose", split, perm=order)

        scores = self.op("MatMul", heads(asking, "q", [1, 0, 2]), heads(asked, "k", [1, 2, 0]))
        shares = self.op("Softmax", self.op("Add", scores, bias) if bias else scores)
        mixed = self.op("MatMul", shares, heads(asked, "v", [1, 0, 2]))
        rows = self.op("Transpose", mixed, perm=[1, 0, 2])
        return self._linear(self.op("Reshape", rows, np.array([0, -1], np.int64)), f"{name}.o")

    def _position_bias(self, tokens: str) -> str:
        """For each head and each pair of tokens, by how far apart they are."""
        distances = np.arange(-_FARTHEST, _FARTHEST + 1)
        half, exact, far = _BUCKETS // 2, _BUCKETS // 4, np.abs(distances)
        coarse = (
            exact + np.log2(np.maximum(far, exact) / exact) / np.log2(_FARTHEST / exact) * exact
        )
        buckets = np.where(far < exact, far, np.minimum(coarse.astype(int), half - 1))
        table = self._weights("encoder.block.0.layer.0.SelfAttention.relative_attention_bias")
        zero, one, farthest = (np.array(n, np.int64) for n in (0, 1, _FARTHEST))
        places = self.op("Range", zero, self.op("Size", tokens), one)
        apart = self.op("Sub", places, self.op("Unsqueeze", places, one[None]))
        rows = self.op("Clip", self.op("Add", apart, farthest), zero, np.array(2 * farthest))
        return self.op("Gather", table[buckets + half * (distances > 0)].T, rows, axis=1)

    def _feed_forward(self, state: str, layer: str) -> str:
        own, name = self._norm(state, f"{layer}.layer_norm"), f"{layer}.DenseReluDense"
        gate = self.op("Gelu", self._linear(own, f"{name}.wi_0"), approximate="tanh")
        inner = self.op("Mul", gate, self._linear(own, f"{name}.wi_1"))
        return self.op("Add", state, self._linear(inner, f"{name}.wo"))

    def _norm(self, state: str, name: str) -> str:
        return self.op("SimplifiedLayerNormalization", state, self._weights(name), epsilon=1e-6)

    def _linear(self, state: str, name: str) -> str:
        outputs, inputs = (matrix := self._weights(name)).shape
        if self._coarse and not name.endswith(".wo"):  # which is where the huge ones are
            scales = np.abs(matrix).max(axis=1) / 127 + 1e-12
            columns = np.rint(matrix.T / scales).astype(np.int8)
            return self.op("DynamicQuantizeMatMul", state, columns, scales, domain="com.microsoft")
        blocks = matrix.reshape(outputs, -1, _BLOCK)
        scales = np.abs(blocks).max(axis=-1) / 127 + 1e-12
        steps = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK}
        return self.op(
            "MatMulNBits", state, steps, scales, domain="com.microsoft", accuracy_level=4, **shape
        )

    def _constant(self, array: NDArray[Any]) -> str:
        """A large one goes straight to a file of its own, which the runtime maps into memory."""
        name, stored = f"constant{len(self.constants)}", self._stored
        if array.nbytes < _PAGE:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(
            name=name, data_type=kind, dims=array.shape, data_location=TensorProto.EXTERNAL
        )
        stored.write(bytes(-stored.tell() % _PAGE))
        place = {
            "location": Path(stored.name).name,
            "offset": stored.tell(),
            "length": array.nbytes,
        }
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        stored.write(array.tobytes())
        self.constants.append(tensor)
        return name
