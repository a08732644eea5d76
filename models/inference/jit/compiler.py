"""Turn a traced function into machine code that is called with numpy arrays."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
from llvmlite import binding, ir

from models.inference.jit.arrays import POINTER, Array, aligned_zeros
from models.inference.jit.host import Processor, host
from models.inference.jit.trace import Trace, current
from models.inference.jit.values import FLOAT, INT, Value, loop, scalar

Shape = tuple[int, ...]


class Kernel:
    """`body(*inputs, *outputs)`, traced on the float32 arrays of one row, and then run on any number of rows.

    Every row goes through the same instructions, so its result cannot depend on the rows around it.
    Calls release the GIL, and any number of threads may make them at once.
    """

    def __init__(
        self,
        body: Callable[..., None],
        *,
        inputs: Sequence[Shape],
        outputs: Sequence[Shape],
        processor: Processor | None = None,
    ) -> None:
        self._inputs, self._outputs = list(inputs), list(outputs)
        trace = _trace(body, [*inputs, *outputs], processor or host())
        self._constants, self._workspace_bytes = trace.constants, trace.workspace_bytes
        self._engine = compile_module(trace.builder.module, trace.processor)
        signature = ctypes.CFUNCTYPE(None, ctypes.c_int32, *[ctypes.c_void_p] * (1 + len(inputs) + len(outputs)))
        self._function = signature(self._engine.get_function_address("kernel"))
        self._thread = threading.local()

    def __call__(self, *inputs: np.ndarray) -> Any:
        """A tuple of new arrays, one for each output."""
        rows = len(inputs[0])
        arrays = [np.ascontiguousarray(array, np.float32) for array in inputs]
        if (shapes := [array.shape for array in arrays]) != [(rows, *shape) for shape in self._inputs]:
            raise ValueError(f"expected rows shaped {self._inputs}, got arrays shaped {shapes}")
        outputs = tuple(np.empty((rows, *shape), np.float32) for shape in self._outputs)
        if not hasattr(self._thread, "workspace"):
            self._thread.workspace = aligned_zeros(self._workspace_bytes)
        if rows:
            self._function(rows, *(array.ctypes.data for array in (self._thread.workspace, *arrays, *outputs)))
        return outputs


def subroutine(body: Callable[..., None]) -> Callable[..., None]:
    """Compile `body` once for each set of keywords, instead of at every call, which keeps start-up short.

    Its positional arguments, arrays and integers, are passed at run time, and so are the arrays' shapes.
    """

    @wraps(body)
    def call(*arguments: Array | Value | int, **options: Any) -> None:
        trace = current.get()
        passed = []
        for argument in arguments:
            if isinstance(argument, Array):
                passed += [argument.pointer, *(scalar(size).ir for size in argument.shape)]
            else:
                passed.append(scalar(argument).ir)
        key = (
            body,
            len(passed),
            *options.items(),
            *(str(argument.element) for argument in arguments if isinstance(argument, Array)),
        )
        if key not in trace.subroutines:
            name = f"{body.__name__}{len(trace.subroutines)}"
            function = trace.subroutines[key] = declare_function(trace.builder.module, name, [x.type for x in passed])
            caller, trace.builder = trace.builder, ir.IRBuilder(function.append_basic_block())
            received = iter(function.args)
            parameters = [
                Array(next(received), argument.element, tuple(Value(next(received)) for _ in argument.shape))
                if isinstance(argument, Array)
                else Value(next(received))
                for argument in arguments
            ]
            body(*parameters, **options)
            trace.builder.ret_void()
            trace.builder = caller
        trace.builder.call(trace.subroutines[key], passed)

    return call


def declare_function(module: ir.Module, name: str, parameters: list[ir.Type]) -> ir.Function:
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), parameters), name)
    function.attributes.add("noinline")
    function.attributes.add("nounwind")
    return function


def _trace(body: Callable[..., None], shapes: list[Shape], processor: Processor) -> Trace:
    function = declare_function(ir.Module(), "kernel", [INT, POINTER, *[POINTER] * len(shapes)])
    rows, workspace, *pointers = function.args
    trace = Trace(processor, ir.IRBuilder(function.append_basic_block()), workspace)
    token = current.set(trace)
    try:
        for row in loop(Value(rows)):
            body(*(Array(at, FLOAT, (0, *shape)).part(row) for at, shape in zip(pointers, shapes, strict=True)))
    finally:
        current.reset(token)
    trace.builder.ret_void()
    return trace


def compile_module(source: ir.Module, processor: Processor) -> binding.ExecutionEngine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = ",".join(
        f"{'+' if name in processor.features else '-'}{name}" for name in binding.get_host_cpu_features()
    )
    machine = binding.Target.from_default_triple().create_target_machine(processor.name, features, opt=2, jit=True)
    module = binding.parse_assembly(str(source))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # The kernels are vectorised and unrolled as written, so these few passes do as well as all of -O2.
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options()))
    engine = binding.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine
