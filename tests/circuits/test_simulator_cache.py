"""Kernels compile once for a machine, whatever state the cache and the install are in."""

import os
import platform
import shutil
import subprocess
import sys

import pytest
import torch
from llvmlite import binding as llvm

from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.fast.cpu import compiler, engine
from qhead.circuits.fast.cpu.layout import Variant
from simulator_cases import random_values, values_and_gradients

REAL_NARROW = Variant(4, 1, False)  # the kernels that are quickest to compile
LOAD = f"from qhead.circuits.fast.cpu.compiler import Kernels, Variant; Kernels({REAL_NARROW})"


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """An empty cache, and the list of what has been compiled since."""
    calls, real = [], compiler._compile
    monkeypatch.setenv("QHEAD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(compiler, "_compile", lambda *key: calls.append(key) or real(*key))
    return calls


def test_processes_that_start_together_leave_one_sound_file(compiled, tmp_path):
    processes = [subprocess.Popen([sys.executable, "-c", LOAD]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(list((tmp_path / "cache/kernels").iterdir())) == 1
    compiler.Kernels(REAL_NARROW)
    assert not compiled


def test_a_damaged_file_is_replaced(compiled, tmp_path):
    compiler.Kernels(REAL_NARROW)
    [path] = (tmp_path / "cache/kernels").iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[:1000])
    compiler.Kernels(REAL_NARROW)
    assert path.read_bytes() == whole


def test_editing_any_source_file_compiles_again(compiled, tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "SOURCES", shutil.copytree(compiler.SOURCES, tmp_path / "fast"))
    monkeypatch.setattr(compiler, "_compile", lambda *key: compiled.append(key) or b"code")
    for edits, path in enumerate(compiler.SOURCES.rglob("*.py"), start=1):
        path.write_text(path.read_text() + "\n")
        for _ in range(2):
            compiler._cached_code(REAL_NARROW)
        assert len(compiled) == edits
    assert len(compiled) > 10


def test_nothing_is_written_to_the_install_and_the_cache_may_be_unwritable(tmp_path):
    install = tmp_path / "install"
    shutil.copytree(compiler.SOURCES.parents[1], install / "qhead")
    (tmp_path / "file").touch()  # no folder can be made under it, even by root
    before = set(tmp_path.rglob("*"))
    settings = {"PYTHONPATH": str(install), "QHEAD_CACHE": str(tmp_path / "file")}
    script = f"{LOAD}; import qhead; assert qhead.__file__.startswith({str(install)!r})"
    subprocess.run([sys.executable, "-B", "-c", script], env=os.environ | settings, check=True)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.skipif(platform.machine() != "x86_64", reason="not an x86-64 processor")
@pytest.mark.parametrize("qubits", [5, 16])
def test_the_oldest_x86_64_processor_gives_the_same_answers(compiled, monkeypatch, qubits):
    circuit = built_in_circuit(qubits, 2, "strongly_entangling", "angle")
    values = random_values(circuit, 2, torch.float32)
    native = values_and_gradients(engine.CpuEngine(circuit, torch.float32).expectations, *values)
    compiled.clear()
    monkeypatch.setattr(compiler, "processor", lambda: ("x86-64", ""))
    monkeypatch.setattr(engine, "load_kernels", compiler.Kernels)
    plain = values_and_gradients(engine.CpuEngine(circuit, torch.float32).expectations, *values)
    assert len(compiled) == 1
    torch.testing.assert_close(plain, native, rtol=0, atol=1e-5)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="not an x86-64 processor")
def test_a_processor_with_avx_512_gets_whole_registers(monkeypatch):
    monkeypatch.setattr(compiler, "processor", lambda: ("skylake-avx512", "+avx2,+avx512f"))
    monkeypatch.setattr(llvm.TargetMachine, "emit_object", llvm.TargetMachine.emit_assembly)
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    assembly = compiler._compile(Variant(4, 1, False, compiler.vector_bytes.__wrapped__() // 4))
    fused = [line for line in assembly.splitlines() if "vfnmadd" in line and "ps\t" in line]
    assert fused and all("zmm" in line for line in fused)
