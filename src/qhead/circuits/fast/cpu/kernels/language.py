"""A thin layer over llvmlite, so that a kernel reads as Python.

Arithmetic on a `Value` emits an instruction, `for i in loop(n)` emits a loop and `with when(c)` a
branch. Plain Python loops and `if`s run while the kernel is written, so they unroll and specialise
it. Vectors are LLVM's portable ones: it picks the instructions that the machine has.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir

from qhead.circuits.fast.cpu.layout import LANE_BITS

INTEGER, LANE, POINTER = ir.IntType(64), ir.IntType(32), ir.PointerType()
Case = TypeVar("Case", bound=int)
_builder: ContextVar[ir.IRBuilder] = ContextVar("builder")
_lanes: ContextVar[int] = ContextVar("lanes")
lane_count = _lanes.get


def _call(name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    builder = _builder.get()
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    callee = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(callee, arguments)


def call_library(name: str, *arguments: "Value") -> "Value":
    """A function of the C library, of reals of one type or of nothing."""
    kind = arguments[0].ir.type if arguments else LANE
    suffix = "f" if isinstance(kind, ir.FloatType) else ""
    return Value(_call(name + suffix, kind, *(argument.ir for argument in arguments)))


def _operator(
    on_integers: str, on_reals: str = "", *, swap: bool = False
) -> Callable[..., "Value"]:
    def emit(self: "Value", other: "Value | float") -> "Value":
        operands = [self.ir, self.like(other).ir][:: -1 if swap else 1]
        if self.is_integer:
            return Value(getattr(_builder.get(), on_integers)(*operands))
        # "contract" lets a product and a sum become one instruction, and allows nothing else.
        return Value(getattr(_builder.get(), on_reals)(*operands, flags=["contract"]))

    return emit


def _comparison(symbol: str) -> Callable[..., "Value"]:
    def emit(self: "Value", other: "Value | float") -> "Value":
        builder = _builder.get()
        compare = builder.icmp_signed if self.is_integer else builder.fcmp_ordered
        return Value(compare(symbol, self.ir, self.like(other).ir))

    return emit


class Value:
    """An integer, a real number, or a vector of either."""

    def __init__(self, value: ir.Value) -> None:
        self.ir = value
        self.is_integer = isinstance(getattr(value.type, "element", value.type), ir.IntType)

    __add__ = __radd__ = _operator("add", "fadd")
    __mul__ = __rmul__ = _operator("mul", "fmul")
    __sub__, __rsub__ = _operator("sub", "fsub"), _operator("sub", "fsub", swap=True)
    __truediv__, __rtruediv__ = _operator("sdiv", "fdiv"), _operator("sdiv", "fdiv", swap=True)
    __lshift__ = _operator("shl")
    __and__, __xor__, __rshift__ = _operator("and_"), _operator("xor"), _operator("lshr")
    __lt__, __gt__, equals = _comparison("<"), _comparison(">"), _comparison("==")

    def __neg__(self) -> "Value":
        return Value(_builder.get().fneg(self.ir))

    def __bool__(self) -> bool:
        raise TypeError("a Value is not known until the kernel runs: use `when`")

    def like(self, other: "Value | float") -> "Value":
        """`other`, with a Python number given this value's type."""
        return other if isinstance(other, Value) else constant(self.ir.type, other)

    def call(self, intrinsic: str, *flags: ir.Value) -> "Value":
        kind = self.ir.type
        element = getattr(kind, "element", kind)
        lanes = "" if element is kind else f"v{kind.count}"
        name = f"llvm.{intrinsic}.{lanes}{element.intrinsic_name}"
        return Value(_call(name, kind, self.ir, *flags))

    def trailing_zeros(self) -> "Value":
        return self.call("cttz", ir.IntType(1)(1))

    def to(self, real: ir.Type) -> "Value":
        """In the precision of `real`."""
        builder, is_vector = _builder.get(), isinstance(self.ir.type, ir.VectorType)
        convert = builder.fpext if isinstance(real, ir.DoubleType) else builder.fptrunc
        return Value(convert(self.ir, ir.VectorType(real, lane_count()) if is_vector else real))

    def with_lane(self, index: "Value", number: "Value") -> "Value":
        return Value(_builder.get().insert_element(self.ir, number.ir, index.ir))

    def lane(self, index: "Value | int") -> "Value":
        position = index.ir if isinstance(index, Value) else LANE(index)
        return Value(_builder.get().extract_element(self.ir, position))

    def spread(self) -> "Value":
        """A number in every lane."""
        builder, kind = _builder.get(), ir.VectorType(self.ir.type, lane_count())
        first = builder.insert_element(kind(ir.Undefined), self.ir, LANE(0))
        return Value(builder.shuffle_vector(first, first, ir.VectorType(LANE, kind.count)(None)))

    def total(self) -> "Value":
        """The sum of the lanes, in a fixed order."""
        sums = self
        for bit in range(lane_count().bit_length() - 1):
            sums += _pick(sums, sums, [lane ^ 1 << bit for lane in range(lane_count())])
        return sums.lane(0)

    def any(self) -> "Value":
        return Value(_builder.get().bitcast(self.ir, ir.IntType(lane_count()))).equals(0) ^ 1


def constant(kind: ir.Type, number: float) -> Value:
    return Value(kind([number] * kind.count if isinstance(kind, ir.VectorType) else number))


def integer(number: "Value | int") -> Value:
    return number if isinstance(number, Value) else constant(INTEGER, int(number))


def vector(lanes: Sequence[Value]) -> Value:
    result = ir.VectorType(lanes[0].ir.type, len(lanes))(ir.Undefined)
    for index, lane in enumerate(lanes):
        result = _builder.get().insert_element(result, lane.ir, LANE(index))
    return Value(result)


def totals(vectors: Sequence[Value]) -> Value:
    """Lane i of each run of 8 lanes is the sum of that run in `vectors[i]`, in a fixed order."""
    lanes = lane_count()
    # Each round adds lanes that differ by `gap`, and packs two vectors' sums into one.
    for gap in (1 << bit for bit in range(LANE_BITS)):
        own = [lane + lanes * bool(lane & gap) for lane in range(lanes)]
        others = [(lane ^ gap) + lanes * bool(lane & gap) for lane in range(lanes)]
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [_pick(a, b, own) + _pick(a, b, others) for a, b in pairs]
    return vectors[0]


def _pick(a: Value, b: Value, lanes: list[int]) -> Value:
    return Value(_builder.get().shuffle_vector(a.ir, b.ir, ir.VectorType(LANE, len(lanes))(lanes)))


def choose(condition: Value, chosen: Value, otherwise: Value | float) -> Value:
    return Value(_builder.get().select(condition.ir, chosen.ir, chosen.like(otherwise).ir))


class Array:
    """Numbers in memory. Offsets count numbers; with `vectors`, each access moves a vector."""

    def __init__(self, pointer: ir.Value, number: ir.Type, *, vectors: bool = False) -> None:
        self.pointer, self.number = pointer, number
        self.item = ir.VectorType(number, lane_count()) if vectors else number

    @classmethod
    def at(cls, address: Value, number: ir.Type) -> "Array":
        return cls(_builder.get().inttoptr(address.ir, POINTER), number)

    @property
    def vectors(self) -> "Array":
        return Array(self.pointer, self.number, vectors=True)

    @property
    def numbers(self) -> "Array":
        return Array(self.pointer, self.number)

    def __add__(self, offset: Value | int) -> "Array":
        pointer = _builder.get().gep(self.pointer, [integer(offset).ir], source_etype=self.number)
        return Array(pointer, self.number, vectors=self.item is not self.number)

    def __getitem__(self, offset: Value | int) -> Value:
        return Value(_builder.get().load((self + offset).pointer, typ=self.item, align=4))

    def __setitem__(self, offset: Value | int, value: Value | float) -> None:
        value = value if isinstance(value, Value) else constant(self.item, value)
        _builder.get().store(value.ir, (self + offset).pointer, align=4)

    def prefetch(self, offset: Value) -> None:
        read, keep_close, data = LANE(0), LANE(3), LANE(1)
        _call("llvm.prefetch.p0", ir.VoidType(), (self + offset).pointer, read, keep_close, data)

    def store(self, offsets: Sequence[Value], values: Sequence[Value]) -> None:
        for offset, value in zip(offsets, values, strict=True):
            self[offset] = value


class Counter:
    """An integer that threads share. What one wrote before a change, others see after it."""

    def __init__(self, memory: Array) -> None:
        self._pointer = memory.pointer

    def read(self) -> Value:
        return Value(_builder.get().load_atomic(self._pointer, "acquire", 8, typ=INTEGER))

    def increment(self) -> Value:
        """Returns what it was."""
        return Value(_builder.get().atomic_rmw("add", self._pointer, INTEGER(1), "acq_rel"))


class Record:
    """A row of a NumPy structured array, all of whose fields are 8 bytes an item."""

    def __init__(self, pointer: ir.Value, dtype: np.dtype) -> None:
        self._words, self._dtype = Array(pointer, INTEGER), dtype

    @classmethod
    def at(cls, address: Value, dtype: np.dtype) -> "Record":
        return cls(Array.at(address, INTEGER).pointer, dtype)

    def __getitem__(self, row: Value | int) -> "Record":
        return Record((self._words + row * (self._dtype.itemsize // 8)).pointer, self._dtype)

    def __getattr__(self, name: str) -> Any:
        assert self._dtype.fields
        kind, offset, *_ = self._dtype.fields[name]
        number = ir.DoubleType() if kind.base.kind == "f" else INTEGER
        field = Array((self._words + offset // 8).pointer, number)
        if kind.names:
            return Record(field.pointer, kind)
        return field if kind.shape else field[0]


class Variable:
    """A value that a loop or a branch may change."""

    def __init__(self, initial: Value) -> None:
        builder = _builder.get()
        with builder.goto_entry_block():
            self._slot = builder.alloca(initial.ir.type)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(_builder.get().load(self._slot))

    @value.setter
    def value(self, value: Value) -> None:
        _builder.get().store(value.ir, self._slot)


def table(number: ir.Type, entries: Sequence[float]) -> Array:
    module, kind = _builder.get().module, ir.ArrayType(number, len(entries))
    stored = ir.GlobalVariable(module, kind, module.get_unique_name("table"))
    stored.initializer, stored.global_constant, stored.linkage = kind(entries), True, "internal"
    return Array(_builder.get().bitcast(stored, POINTER), number)


def loop_while(condition: Callable[[], Value]) -> Iterator[None]:
    builder = _builder.get()
    body, after = builder.append_basic_block(), builder.append_basic_block()
    builder.cbranch(condition().ir, body, after)
    builder.position_at_end(body)
    yield
    builder.cbranch(condition().ir, body, after)
    builder.position_at_end(after)


def loop(stop: Value | int, start: Value | int = 0) -> Iterator[Value]:
    counter = Variable(integer(start))
    for _ in loop_while(lambda: counter.value < stop):
        yield counter.value
        counter.value += 1


def loop_back(stop: Value, start: Value | int = 0) -> Iterator[Value]:
    return (stop - 1 - turn for turn in loop(stop - start))


def when(condition: Value) -> AbstractContextManager:
    return _builder.get().if_then(condition.ir)


def switch(number: Value, cases: Iterable[Case]) -> Iterator[Case]:
    """Write the loop's body once for each case, to run when `number` is that case."""
    builder = _builder.get()
    after = builder.append_basic_block()
    branch = builder.switch(number.ir, after)
    for case in cases:
        block = builder.append_basic_block()
        branch.add_case(number.ir.type(int(case)), block)
        builder.position_at_end(block)
        yield case
        builder.branch(after)
    builder.position_at_end(after)


def either(condition: Value) -> Iterator[bool]:
    """Write the loop's body twice, so that the condition is tested outside what it holds."""
    with _builder.get().if_else(condition.ir) as branches:
        for holds, branch in zip((True, False), branches, strict=True):
            with branch:
                yield holds


@contextmanager
def function(module: ir.Module, name: str, pointers: int, lanes: int) -> Iterator[list[ir.Value]]:
    defined = ir.Function(module, ir.FunctionType(ir.VoidType(), [POINTER] * pointers), name)
    builder = ir.IRBuilder(defined.append_basic_block())
    # The first block holds only variables, which is where LLVM turns them into registers.
    body = builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    _builder.set(builder)
    _lanes.set(lanes)
    yield list(defined.args)
    builder.ret_void()
