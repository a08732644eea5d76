"""Numbers inside a kernel: float32 or int32, alone or as a vector, with Python's operators."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Union

from llvmlite import ir

from models.inference.jit.trace import emit, target

FLOAT, INT = ir.FloatType(), ir.IntType(32)
LARGEST_BYTE_SUM = 128  # times 255, it fits 16 bits
Number = Union["Value", float]


def _operator(on_floats: str, on_integers: str, *, swap: bool = False) -> Callable[["Value", Number], "Value"]:
    def apply(left: "Value", right: Number) -> "Value":
        a, b = _alike(right, left) if swap else _alike(left, right)
        if left.is_float:
            return Value(getattr(emit(), on_floats)(a, b, flags=["contract"]))  # lets a * b + c become one instruction
        return Value(getattr(emit(), on_integers)(a, b, flags=["nsw"] if on_floats else []))

    return apply


def _comparison(symbol: str) -> Callable[["Value", Number], "Value"]:
    def apply(left: "Value", right: Number) -> "Value":
        compare = emit().fcmp_ordered if left.is_float else emit().icmp_signed
        return Value(compare(symbol, *_alike(left, right)))

    return apply


@dataclass(frozen=True, eq=False)
class Value:
    """The result of an instruction. A scalar or a Python number beside a vector is repeated in every lane."""

    ir: ir.Value

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", swap=True)
    __truediv__, __rtruediv__ = _operator("fdiv", ""), _operator("fdiv", "", swap=True)
    __floordiv__ = _operator("", "udiv")  # of numbers that are not negative
    __and__, __or__, __lshift__ = _operator("", "and_"), _operator("", "or_"), _operator("", "shl")
    __lt__, __gt__ = _comparison("<"), _comparison(">")

    @property
    def lanes(self) -> int:
        """The length of a vector, or 0 for a scalar."""
        return getattr(self.ir.type, "count", 0)

    @property
    def is_float(self) -> bool:
        return getattr(self.ir.type, "element", self.ir.type) == FLOAT


class Variable:
    """A `value` that may be assigned inside a loop and read after it."""

    def __init__(self, initial: Value) -> None:
        with emit().goto_entry_block():  # LLVM keeps only the entry block's slots in registers
            self._slot = emit().alloca(initial.ir.type)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(emit().load(self._slot))

    @value.setter
    def value(self, value: Value) -> None:
        emit().store(value.ir, self._slot)


class Sums:
    """Some float vectors that start at zero, and that a loop adds to."""

    def __init__(self, count: int) -> None:
        self._totals = [Variable(repeat(0.0)) for _ in range(count)]

    def add(self, terms: Iterable[Value]) -> None:
        for total, term in zip(self._totals, terms, strict=True):
            total.value += term

    @property
    def values(self) -> list[Value]:
        return [total.value for total in self._totals]


def loop(stop: Value | int, step: int = 1) -> Iterator[Value]:
    """Trace the body once, as a machine loop over `range(0, stop, step)`. It always runs at least once."""
    builder = emit()
    before, body = builder.block, builder.append_basic_block("loop")
    builder.branch(body)
    builder.position_at_end(body)
    index = builder.phi(INT)
    index.add_incoming(INT(0), before)
    yield Value(index)
    following, after = Value(index) + step, builder.append_basic_block("after")
    index.add_incoming(following.ir, builder.block)
    builder.cbranch((following < stop).ir, body, after)
    builder.position_at_end(after)


def scalar(number: Number) -> Value:
    """A Python int or float as an int32 or float32."""
    return number if isinstance(number, Value) else Value((FLOAT if isinstance(number, float) else INT)(number))


def repeat(number: Number, lanes: int | None = None) -> Value:
    """A vector, by default as wide as a register, with `number` in every lane."""
    single = scalar(number).ir
    vector = ir.VectorType(single.type, lanes or target().lanes)
    if isinstance(single, ir.Constant):
        return Value(vector([single] * vector.count))
    return shuffle([0] * vector.count, Value(emit().insert_element(vector(ir.Undefined), single, INT(0))))


def lane_numbers() -> Value:
    """The vector 0, 1, 2, ..."""
    return Value(ir.VectorType(INT, target().lanes)(list(range(target().lanes))))


def shuffle(order: Sequence[int], first: Value, second: Value | None = None) -> Value:
    """The lanes numbered in `order`, counting through `first` and on through `second`."""
    mask = ir.VectorType(INT, len(order))(list(order))
    return Value(emit().shuffle_vector(first.ir, (second or first).ir, mask))


def interleave(first: Value, second: Value) -> Value:
    """A vector twice as long, which takes its lanes from the two in turn."""
    return shuffle([lane + start for lane in range(first.lanes) for start in (0, first.lanes)], first, second)


def where(condition: Value, chosen: Value, otherwise: Number) -> Value:
    return Value(emit().select(condition.ir, *_alike(chosen, otherwise)))


def maximum(a: Value, b: Number) -> Value:
    """The larger of the two; `b` if `a` is not a number."""
    return where(a > b, a, b)


def minimum(a: Value, b: Number) -> Value:
    """The smaller of the two; `b` if `a` is not a number."""
    return where(a < b, a, b)


def across(combine: Callable[[Value, Value], Value], vector: Value) -> Value:
    """Combine all the lanes of a vector into a scalar."""
    while half := vector.lanes // 2:
        vector = combine(shuffle(range(half), vector), shuffle(range(half, 2 * half), vector))
    return Value(emit().extract_element(vector.ir, INT(0)))


def to_float(integers: Value) -> Value:
    return Value(emit().sitofp(integers.ir, _shaped(FLOAT, integers)))


def nearest_integer(floats: Value) -> Value:
    """Round half to even, as torch does. The result must fit in an int32."""
    return Value(emit().fptosi(_function("roundeven", floats).ir, _shaped(INT, floats)))


def sqrt(x: Value) -> Value:
    return _function("sqrt", x)


def exp(x: Value) -> Value:
    return _function("exp", x)


def log(x: Value) -> Value:
    return _function("log", x)


def add_bytes(a: Value, b: Value) -> Value:
    """Add integers as four bytes each, with no carry from one to the next."""
    return Value(emit().bitcast(emit().add(_bytes(a), _bytes(b)), a.ir.type))


def add_byte_products(sums: Value, unsigned: Sequence[Value], signed: Sequence[Value]) -> Value:
    """Add to each lane of `sums` the dot products of that lane's four unsigned and four signed bytes, in each vector.

    Without VNNI, the products of each half of a lane are first summed in 16 bits, over all the vectors. That is exact
    if the half's positive signed bytes add up to `LARGEST_BYTE_SUM` at most, and so do the negative ones.
    """
    lanes, features = sums.lanes, target().features
    factors = [(_bytes(x), _bytes(w)) for x, w in zip(unsigned, signed, strict=True)]
    if ("avx512vnni" if lanes == 16 else "avxvnni") in features:
        for pair in factors:
            sums = intrinsic(f"llvm.x86.avx512.vpdpbusd.{32 * lanes}", sums.ir.type, sums.ir, *pair)
        return sums
    name = "llvm.x86.avx512.{}.512" if lanes == 16 else "llvm.x86.avx2.{}"
    by_pairs, by_fours = ("pmaddubs.w", "pmaddw.d") if lanes == 16 else ("pmadd.ub.sw", "pmadd.wd")
    shorts = ir.VectorType(ir.IntType(16), 2 * lanes)
    halves = reduce(emit().add, (intrinsic(name.format(by_pairs), shorts, *pair).ir for pair in factors))
    return sums + intrinsic(name.format(by_fours), sums.ir.type, halves, shorts([1] * shorts.count))


def join_bytes(floats: Sequence[Value]) -> Value:
    """Round four vectors of numbers from 0 to 255, and make each one byte of a lane, the lowest first."""
    # Adding 2^23 leaves a float's nearest integer in its lowest bits. Shifts drop the bits above, but the first's.
    a, b, c, d = (Value(emit().bitcast((x + 2.0**23).ir, _shaped(INT, x))) for x in floats)
    return a & 255 | b << 8 | c << 16 | d << 24


def _alike(left: Number, right: Number) -> list[ir.Value]:
    traced = [x for x in (left, right) if isinstance(x, Value)]
    lanes, kind = max(x.lanes for x in traced), float if traced[0].is_float else int
    values = [x if isinstance(x, Value) else scalar(kind(x)) for x in (left, right)]
    return [(x if x.lanes == lanes else repeat(x, lanes)).ir for x in values]


def _bytes(x: Value) -> ir.Value:
    return emit().bitcast(x.ir, ir.VectorType(ir.IntType(8), 4 * x.lanes))


def _shaped(element: ir.Type, like: Value) -> ir.Type:
    return ir.VectorType(element, like.lanes) if like.lanes else element


def _function(name: str, x: Value) -> Value:
    return intrinsic(f"llvm.{name}.v{x.lanes}f32" if x.lanes else f"llvm.{name}.f32", x.ir.type, x.ir)


def intrinsic(name: str, result: ir.Type, *arguments: ir.Value) -> Value:
    """Call one of LLVM's built-in functions."""
    module = emit().module
    if name not in module.globals:
        ir.Function(module, ir.FunctionType(result, [argument.type for argument in arguments]), name)
    return Value(emit().call(module.globals[name], arguments))
