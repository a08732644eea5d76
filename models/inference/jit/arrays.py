"""Memory inside a kernel: row-major arrays of float32 or int32, whose indices are not checked."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
from llvmlite import ir

from models.inference.jit.trace import current, emit, target
from models.inference.jit.values import FLOAT, INT, Number, Value, intrinsic, scalar

POINTER = ir.PointerType()
ELEMENTS: dict[np.dtype, ir.Type] = {np.dtype(np.float32): FLOAT, np.dtype(np.int32): INT}
Index = Value | int
CACHE_LINE = 64


@dataclass(frozen=True)
class Array:
    """`a[i, j]` is a number, `a.vector(i, j)` the numbers from there on, and `a[i, j] = x` stores either."""

    pointer: ir.Value
    element: ir.Type
    shape: tuple[Index, ...]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The shape, where it is known while tracing."""
        return cast(tuple[int, ...], self.shape)

    def __getitem__(self, index: Index | tuple[Index, ...]) -> Value:
        return Value(emit().load(self._address(index), typ=self.element, align=4))

    def __setitem__(self, index: Index | tuple[Index, ...], value: Number) -> None:
        emit().store(scalar(value).ir, self._address(index), align=4)

    def vector(self, *index: Index, lanes: int | None = None) -> Value:
        """Load as many numbers as a register holds, or `lanes`."""
        vector = ir.VectorType(self.element, lanes or target().lanes)
        return Value(emit().load(self._address(index), typ=vector, align=4))

    def prefetch(self, *index: Index) -> None:
        """Start bringing a cache line in. The index may lie past the end."""
        read, keep, data = INT(0), INT(3), INT(1)
        intrinsic("llvm.prefetch.p0", ir.VoidType(), self._address(index), read, keep, data)

    def part(self, *index: Index) -> "Array":
        """What numpy calls `a[index]`. With an index for every axis, the flat rest of the array from there on."""
        return Array(self._address(index), self.element, self.shape[len(index) :])

    def reshape(self, *shape: Index) -> "Array":
        return Array(self.pointer, self.element, shape)

    def _address(self, index: Index | tuple[Index, ...]) -> ir.Value:
        pointer = self.pointer
        for axis, position in enumerate(index if isinstance(index, tuple) else (index,)):
            if isinstance(position, Value) or position != 0:
                offset = _wide(position)
                for size in self.shape[axis + 1 :]:
                    offset = emit().mul(offset, _wide(size))
                pointer = emit().gep(pointer, [offset], source_etype=self.element)
        return pointer


def constant(values: np.ndarray) -> Array:
    """A read-only copy of `values`, as int32 if they are integers and else as float32."""
    dtype = np.dtype(np.int32 if values.dtype.kind in "iu" else np.float32)
    copy = aligned_zeros(4 * values.size).view(dtype).reshape(values.shape)
    copy[...] = values
    current.get().constants.append(copy)
    return Array(ir.IntType(64)(copy.ctypes.data).inttoptr(POINTER), ELEMENTS[dtype], values.shape)


def scratch(*shape: int, element: ir.Type = FLOAT) -> Array:
    """Working memory of the calling thread. It starts as zeros, and what is never written stays zero."""
    trace = current.get()
    start = emit().gep(trace.workspace, [_wide(trace.workspace_bytes)], source_etype=ir.IntType(8))
    trace.workspace_bytes += round_up(4 * math.prod(shape), CACHE_LINE)
    return Array(start, element, shape)


def aligned_zeros(size: int) -> np.ndarray:
    """`size` zero bytes that start on a cache line."""
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size]


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def _wide(index: Index) -> ir.Value:
    return emit().sext(index.ir, ir.IntType(64)) if isinstance(index, Value) else ir.IntType(64)(index)
