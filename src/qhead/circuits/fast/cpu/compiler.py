"""Compiles the kernels once for a machine, and loads them from the cache after that."""

import ctypes
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import llvmlite
from llvmlite import binding as llvm

from qhead.base.files import cache_folder, replacing
from qhead.base.sources import source_digest
from qhead.circuits.fast.cpu.layout import OPERATIONS, Variant

SOURCES = Path(__file__).parents[1]
# ctypes lets go of the GIL during a call, so threads run kernels side by side.
SIGNATURE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p)
DIGEST_BYTES = sha256().digest_size


class Kernels:
    def __init__(self, variant: Variant) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        code = _cached_code(variant)
        # The functions live as long as this does.
        self._loaded = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        self._loaded.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._loaded.finalize_object()
        self.forward = SIGNATURE(self._loaded.get_function_address("forward"))
        self.backward = SIGNATURE(self._loaded.get_function_address("backward"))


load_kernels = cache(Kernels)


def processor() -> tuple[str, str]:
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@cache
def vector_bytes() -> int:
    return 64 if "+avx512f" in processor()[1].split(",") else 32


def _machine() -> llvm.TargetMachine:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*processor(), opt=2, jit=True)


def _cached_code(variant: Variant) -> bytes:
    """Processes that start together each compile, and replace the file whole with equal code."""
    machine = llvmlite.__version__, llvm.get_process_triple(), processor()
    key = sha256(repr((variant, OPERATIONS, machine, source_digest(SOURCES))).encode()).hexdigest()
    path = cache_folder() / "kernels" / key
    with suppress(OSError):
        stored = path.read_bytes()
        if sha256(stored[DIGEST_BYTES:]).digest() == stored[:DIGEST_BYTES]:
            return stored[DIGEST_BYTES:]
    code = _compile(variant)
    # A cache that cannot be written costs only the time to compile again.
    with suppress(OSError), replacing(path) as draft:
        draft.write_bytes(sha256(code).digest() + code)
    return code


def _compile(variant: Variant) -> bytes:
    from qhead.circuits.fast.cpu.kernels.entry import write_kernels

    machine = _machine()
    module = llvm.parse_assembly(str(write_kernels(variant)))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # The kernels come unrolled and vectorised, so they need only their variables in registers.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return machine.emit_object(module)
