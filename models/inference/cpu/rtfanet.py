"""TFCF and RTFANet from samples to logits in one kernel, in float32."""

import operator

import numpy as np

from models.card import RtfanetSizes
from models.file import Arrays, Model
from models.inference.cpu.convolution2d import convolve_and_pool, new_map
from models.inference.cpu.layers import copy, dense, pad_to, shaped
from models.inference.cpu.tfcf import tfcf
from models.inference.jit.arrays import Array, constant, round_up, scratch
from models.inference.jit.compiler import Kernel
from models.inference.jit.host import Processor
from models.inference.jit.trace import target
from models.inference.jit.values import Value, Variable, across, exp, loop, maximum, repeat

_AXES = ("channel", "frequency", "time")
Size = tuple[int, int, int]  # of a map's cells in use, along those axes


def rtfanet_kernel(model: Model, sizes: RtfanetSizes, *, processor: Processor | None = None) -> Kernel:
    """Compile a kernel from windows to logits and embeddings."""
    weights, length = model.weights, model.card.window

    def body(window: Array, logits: Array, embedding: Array) -> None:
        size = (2, length // 2, length)
        x = new_map(*size)
        images = [x.part(image).reshape(*size[1:]) for image in (0, 1)]
        tfcf(window, images, sizes.tfcf)
        for index, channels in enumerate(sizes.channels):
            weight = shaped(weights[f"convolutions.{index}.weight"], channels, size[0], 5, 5)
            bias = shaped(weights[f"convolutions.{index}.bias"], channels)
            size = (channels, (size[1] - 4) // 2, (size[2] - 4) // 2)
            source, x = x, new_map(*size)
            convolve_and_pool(source, weight, bias, x, height=size[1], width=size[2])
            if index == 0:
                _attend(x, size, weights, sizes)
        x = _features(x, size, weights["over_time.weight"] if sizes.rank else None)
        for layer, outputs in enumerate(sizes.dense, 1):
            x = dense(x, weights, f"dense{layer}", outputs, relu=True)
        copy(x, embedding)
        copy(dense(x, weights, "output", len(model.card.labels), relu=False), logits)

    outputs = [(len(model.card.labels),), (sizes.dense[1],)]
    return Kernel(body, inputs=[(length,)], outputs=outputs, processor=processor)


def _attend(x: Array, size: Size, weights: Arrays, sizes: RtfanetSizes) -> None:
    """Each attention finds a gain for every position on its axis. The map is multiplied once, by them all."""
    gains: dict[str, Array] = {}
    for axis in sizes.attention:
        length = size[_AXES.index(axis)]
        hidden = dense(_pool(x, size, gains, axis), weights, f"attention.{axis}.reduce", length // 2, relu=True)
        gains[axis] = gain = dense(hidden, weights, f"attention.{axis}.restore", length, relu=False)
        for i in loop(length):
            gain[i] = 1 / (1 + exp(0 - gain[i])) + float(sizes.residual)
    for channel in loop(size[0]):
        for row in loop(size[1]):
            for column in loop(size[2], target().lanes):
                x[channel, row, column] = _gained(x, gains, channel, row, column)


def _gained(x: Array, gains: dict[str, Array], channel: Value, row: Value, column: Value) -> Value:
    cells = x.vector(channel, row, column)
    for axis, position in zip(_AXES, (channel, row, column), strict=True):
        if axis in gains:
            cells *= gains[axis].vector(position) if axis == "time" else gains[axis][position]
    return cells


def _pool(x: Array, size: Size, gains: dict[str, Array], axis: str) -> Array:
    """The mean plus the maximum over the other two axes."""
    lanes, length = target().lanes, size[_AXES.index(axis)]
    sums, peaks = (scratch(round_up(length, lanes)) for _ in range(2))
    for i in loop(length, lanes):
        sums[i] = peaks[i] = repeat(0.0)
    for channel in loop(size[0]):
        for row in loop(size[1]):
            total, peak = Variable(repeat(0.0)), Variable(repeat(0.0))
            for column in loop(size[2], lanes):
                cells = _gained(x, gains, channel, row, column)
                if axis == "time":
                    sums[column], peaks[column] = sums.vector(column) + cells, maximum(cells, peaks.vector(column))
                else:
                    total.value, peak.value = total.value + cells, maximum(cells, peak.value)
            if axis != "time":
                i = channel if axis == "channel" else row
                sums[i] += across(operator.add, total.value)
                peaks[i] = maximum(across(maximum, peak.value), peaks[i])
    for i in loop(length, lanes):
        sums[i] = sums.vector(i) * (length / (size[0] * size[1] * size[2])) + peaks.vector(i)
    return sums.reshape(length)


def _features(x: Array, size: Size, over_time: np.ndarray | None) -> Array:
    """The first dense layer's input: every cell, or each row's weighted sums over time if the layer is factorised."""
    lanes, pitch = target().lanes, x.sizes[2]
    features = scratch(*size[:2], size[2] if over_time is None else len(over_time))
    for channel in loop(size[0]):
        for row in loop(size[1]):
            if over_time is None:
                copy(x.part(channel, row).reshape(size[2]), features.part(channel, row))
            else:
                weightings = constant(pad_to(over_time, len(over_time), pitch))
                for rank in loop(len(over_time)):
                    total = Variable(repeat(0.0))
                    for column in loop(pitch, lanes):
                        total.value += x.vector(channel, row, column) * weightings.vector(rank, column)
                    features[channel, row, rank] = across(operator.add, total.value)
    return features
