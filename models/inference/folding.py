"""Exact simplifications of a trained TFRCNN, shared by its CPU and GPU paths."""

import numpy as np

from models.file import Arrays

BATCH_NORM_EPSILON = 1e-5  # torch's default, which the network keeps


def fold_convolution(weights: Arrays, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Merge convolution `name` and its batch norm into a weight (outputs, inputs, rows, taps) and a bias."""
    gain = weights[f"{name}.1.weight"] / np.sqrt(weights[f"{name}.1.running_var"] + BATCH_NORM_EPSILON)
    bias = weights[f"{name}.1.bias"] - gain * weights[f"{name}.1.running_mean"]
    return weights[f"{name}.0.weight"] * gain[:, None, None, None], bias


def fold_block_convolution(weights: Arrays, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Likewise, as (outputs, inputs, taps): a block's maps have one row, so only the kernel's middle row meets them."""
    weight, bias = fold_convolution(weights, name)
    return weight[:, :, weight.shape[2] // 2], bias
