"""TFRCNN from samples to logits in one kernel, a window at a time, so that its maps never leave the cache."""

import operator
from functools import reduce

import numpy as np

from models.card import TfrcnnSizes
from models.file import Arrays, Model
from models.inference.cpu.convolution1d import Layer, convolve, convolve_map
from models.inference.cpu.fourier import fourier
from models.inference.cpu.layers import copy, dense, normalise, pad_to, shaped
from models.inference.cpu.operands import CHANNEL_MULTIPLE, Map, operand_memory, pack
from models.inference.folding import fold_block_convolution, fold_convolution
from models.inference.jit.arrays import Array, constant, round_up, scratch
from models.inference.jit.compiler import Kernel
from models.inference.jit.host import Processor
from models.inference.jit.trace import target
from models.inference.jit.values import Value, Variable, across, loop, maximum, repeat, shuffle

WINDOW_MULTIPLE = 512  # leaves the last blocks two whole vectors
_WIDENINGS = (1, 1, 2, 1, 2, 1, 2, 1)  # of each block, which shortens its map as much
_MARGIN = 16


def tfrcnn_kernel(model: Model, sizes: TfrcnnSizes, *, quantised: bool, processor: Processor | None = None) -> Kernel:
    """Compile a kernel from windows to logits and embeddings."""
    weights, length, classes = model.weights, model.card.window, len(model.card.labels)
    channels = round_up(sizes.width, CHANNEL_MULTIPLE)

    def body(window: Array, logits: Array, embedding: Array) -> None:
        # Every stage's maps are as large as the first's, so all the layers of both branches share these.
        maps = [Map(scratch(channels, length // 2), scratch(1)) for _ in range(2)]
        operands = operand_memory(8 * channels, length // 2, quantised=quantised)
        waveform, outputs = normalise(window, margin=_MARGIN), []
        for index, branch in enumerate(sizes.branches):
            name = f"branches.{branch}"
            rows = waveform.reshape(1, *waveform.shape) if branch == "time" else fourier(waveform, margin=_MARGIN)
            weight, bias = fold_convolution(weights, f"{name}.stem")
            _stem(rows, shaped(weight, sizes.width, 1, 2 * rows.sizes[0] - 1, 3), bias, maps[0])
            x = _mean(_blocks(weights, f"{name}.blocks", sizes.width, maps, operands))
            for layer, size in enumerate(sizes.dense, 1):
                x = dense(x, weights, f"{name}.dense{layer}", size, relu=True)
            copy(x, embedding, start=index * sizes.dense[1])
            outputs.append(dense(x, weights, f"{name}.output", classes, relu=False))
        for i in loop(classes):
            logits[i] = reduce(operator.add, (output[i] for output in outputs))

    embedding = len(sizes.branches) * sizes.dense[1]
    return Kernel(body, inputs=[(length,)], outputs=[(classes,), (embedding,)], processor=processor)


def _stem(rows: Array, weight: np.ndarray, bias: np.ndarray, result: Map) -> None:
    """The first convolution, its ReLU and the pooling that merges the rows and halves the length."""
    lanes, (channels, length), height = target().lanes, result.values.sizes, rows.sizes[0]
    kernels, biases = constant(pad_to(weight[:, 0], channels)), constant(pad_to(bias, channels))
    largest = Variable(repeat(0.0))

    def convolved(channel: Value, position: Value) -> Value:
        sums = [biases[channel]] * height
        for output, row, tap in np.ndindex(height, height, 3):
            w = kernels[channel, row - output + weight.shape[2] // 2, tap]
            sums[output] += rows.vector(row, position + (_MARGIN - 1 + tap)) * w
        return maximum(reduce(maximum, sums), 0)

    for channel in loop(channels):
        earlier = Variable(repeat(0.0))
        for position in loop(length, lanes):
            pair = convolved(channel, 2 * position), convolved(channel, 2 * position + lanes)
            even, odd = (shuffle(range(start, 2 * lanes, 2), *pair) for start in (0, 1))
            pooled = maximum(maximum(even, odd), shuffle(range(lanes - 1, 2 * lanes - 1), earlier.value, odd))
            result.values[channel, position] = pooled
            earlier.value, largest.value = odd, maximum(pooled, largest.value)
    result.peak[0] = across(maximum, largest.value)


def _blocks(weights: Arrays, name: str, width: int, maps: list[Map], operands: Array) -> Array:
    """Run the residual blocks on `maps[0]`."""
    x, hidden = maps

    def layer(part: str, *shape: int) -> Layer:
        weight, bias = fold_block_convolution(weights, f"{name}.{part}")
        return shaped(weight, *shape), bias

    for block, stride in enumerate(_WIDENINGS):
        inputs, width = width, width * stride
        first = layer(f"{block}.first", width, inputs, 3)
        if stride == 1:
            convolve_map(x, first, hidden, operands)
        else:
            operand, length = pack(x, operands, phases=stride), x.values.sizes[1] // stride
            x, hidden = x.resized(width, length), hidden.resized(width, length)
            convolve(operand, first, hidden)
            convolve(operand, layer(f"{block}.shortcut", width, inputs, 1), x)
        convolve_map(hidden, layer(f"{block}.second", width, width, 3), x, operands, residual=True)
    return x.values


def _mean(values: Array) -> Array:
    (channels, length), lanes = values.sizes, target().lanes
    means = scratch(channels)
    for channel in loop(channels):
        total = reduce(operator.add, (values.vector(channel, at) for at in range(0, length, lanes)))
        means[channel] = across(operator.add, total) / length
    return means
