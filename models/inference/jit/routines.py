"""Traced functions that take arrays of any size, where a `Kernel` is compiled for one shape."""

import ctypes
import threading
from collections.abc import Callable
from functools import wraps
from inspect import get_annotations
from typing import Annotated, Any, ClassVar, get_args

import numpy as np
from llvmlite import ir

from models.inference.jit.arrays import POINTER, Array
from models.inference.jit.compiler import compile_module
from models.inference.jit.host import Processor, host
from models.inference.jit.trace import Trace, current, emit
from models.inference.jit.values import FLOAT, INT, Value

# A routine's parameters are annotated with these: the type of the numbers, and how many axes they have.
Integer = Annotated[Value, np.int32, 0]
Real = Annotated[Value, np.float32, 0]
Integers = Annotated[Array, np.int32, 1]
Vector = Annotated[Array, np.float32, 1]
Matrix = Annotated[Array, np.float32, 2]

_Kind = tuple[Any, int]  # the type of its numbers, and its axes
_WORD = ir.IntType(8 * ctypes.sizeof(ctypes.c_void_p))
_ELEMENTS = {np.float32: FLOAT, np.int32: INT}
_C_TYPES: dict[ir.Type, Any] = {POINTER: ctypes.py_object, INT: ctypes.c_int32, FLOAT: ctypes.c_float}
_C_CONTIGUOUS = 1
_SWAPPED = ord(np.dtype(np.float32).newbyteorder().byteorder)


class _Object(ctypes.Structure):
    """Python's `PyObject`, which ends with the object's type."""

    _fields_: ClassVar[tuple] = (
        ("counts", ctypes.c_byte * (object.__basicsize__ - _WORD.width // 8)),
        ("type", ctypes.c_void_p),
    )


class _Dtype(_Object):
    """The start of `PyArray_Descr`, in numpy's C API."""

    _fields_ = (
        ("typeobj", ctypes.c_void_p),
        ("kind", ctypes.c_char),
        ("char", ctypes.c_char),
        ("byteorder", ctypes.c_char),
    )


class _Ndarray(_Object):
    """The start of its `PyArrayObject_fields`."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("nd", ctypes.c_int),
        ("dimensions", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("base", ctypes.c_void_p),
        ("descr", ctypes.c_void_p),
        ("flags", ctypes.c_int),
    )


class Routines:
    """Decorates functions, which are compiled together when one is first called and so share their subroutines.

    They are called with contiguous numpy arrays and Python numbers, write their results into some of the arrays, and
    check no index. Calls release the GIL. The machine code unpacks the arrays itself, as a C extension would, since
    doing that in Python takes longer than most routines do.
    """

    def __init__(self, processor: Callable[[], Processor] = host) -> None:
        self._processor = processor
        self._bodies: list[Callable[..., None]] = []
        self._compiled: dict[Callable[..., None], Callable[..., int]] = {}
        self._kept: list[object] = []  # what holds the machine code and its constants
        self._lock = threading.Lock()

    def __call__(self, body: Callable[..., None]) -> Callable[..., None]:
        self._bodies.append(body)

        @wraps(body)
        def call(*arguments: Any) -> None:
            if refused := (self._compiled.get(body) or self._compile(body))(*arguments):
                name, (number, axes) = list(_kinds(body).items())[refused - 1]
                raise ValueError(f"{name} must be a contiguous array of {number.__name__} with {axes} axes")

        return call

    def _compile(self, wanted: Callable[..., None]) -> Callable[..., int]:
        with self._lock:
            if wanted not in self._compiled:
                module, trace = ir.Module(), Trace(self._processor(), ir.IRBuilder(), POINTER(None))
                functions = {body: _trace(body, module, trace) for body in self._bodies if body not in self._compiled}
                engine = compile_module(module, trace.processor)
                self._kept += [engine, trace.constants]
                for body, function in functions.items():
                    signature = ctypes.CFUNCTYPE(ctypes.c_int32, *(_C_TYPES[one.type] for one in function.args))
                    self._compiled[body] = signature(engine.get_function_address(function.name))
        return self._compiled[wanted]


def _kinds(body: Callable[..., None]) -> dict[str, _Kind]:
    return {name: get_args(hint)[1:] for name, hint in get_annotations(body).items() if name != "return"}


def _trace(body: Callable[..., None], module: ir.Module, trace: Trace) -> ir.Function:
    """It returns 0, or the number of an argument that it refuses."""
    kinds = _kinds(body).values()
    types = [POINTER if axes else _ELEMENTS[number] for number, axes in kinds]
    function = ir.Function(module, ir.FunctionType(INT, types), module.get_unique_name(body.__name__))
    trace.builder = ir.IRBuilder(function.append_basic_block())
    token = current.set(trace)
    try:
        arguments = enumerate(zip(function.args, kinds, strict=True), 1)
        body(*(_unpack(one, kind, refusal=place) if kind[1] else Value(one) for place, (one, kind) in arguments))
    finally:
        current.reset(token)
    trace.builder.ret(INT(0))
    return function


def _unpack(array: ir.Value, kind: _Kind, *, refusal: int) -> Array:
    def require(found: ir.Value, expected: int) -> None:
        with emit().if_then(emit().icmp_unsigned("!=", found, found.type(expected)), likely=False):
            emit().ret(INT(refusal))

    number, axes = kind
    require(_read(array, _Object.type.offset, _WORD), id(np.ndarray))
    dtype = _read(array, _Ndarray.descr.offset, POINTER)
    require(_read(dtype, _Dtype.typeobj.offset, _WORD), id(number))
    order = _read(dtype, _Dtype.byteorder.offset, ir.IntType(8))
    require(emit().icmp_unsigned("==", order, order.type(_SWAPPED)), False)
    require(_read(array, _Ndarray.nd.offset, INT), axes)
    require(emit().and_(_read(array, _Ndarray.flags.offset, INT), INT(_C_CONTIGUOUS)), _C_CONTIGUOUS)
    dimensions = _read(array, _Ndarray.dimensions.offset, POINTER)
    shape = (emit().trunc(_read(dimensions, axis * _WORD.width // 8, _WORD), INT) for axis in range(axes))
    return Array(_read(array, _Ndarray.data.offset, POINTER), _ELEMENTS[number], tuple(map(Value, shape)))


def _read(struct: ir.Value, offset: int, field: ir.Type) -> ir.Value:
    return emit().load(emit().gep(struct, [_WORD(offset)], source_etype=ir.IntType(8)), typ=field)
