"""A circuit that is too wide is refused with the memory it needs, whatever sets the limit."""

import psutil
import pytest
import torch

from qhead.base.errors import QheadError
from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.description import Circuit
from qhead.circuits.fast import memory
from qhead.circuits.fast.memory import require_memory
from qhead.circuits.fast.simulator import Simulator


def entangled(qubits):
    return built_in_circuit(qubits, 1, "strongly_entangling", "angle")


def test_a_width_that_cannot_fit_is_refused_with_the_memory_it_needs():
    with pytest.raises(QheadError, match=r"50 qubits needs 25,165,824\.0 GiB"):
        Simulator(entangled(50))
    with pytest.raises(QheadError, match="Use at most 25 qubits"):
        require_memory(10**9, available=2**30)
    require_memory(25, available=2**30)


def test_wires_that_never_meet_count_together_only_for_their_state():
    simulator, values = Simulator(Circuit(50, 1, (1,), ())), (torch.ones(1, 1), torch.ones(1))
    assert simulator(*values).tolist() == [[1] * 50]
    with pytest.raises(QheadError, match="50 qubits needs"):
        simulator.states(*values)


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/jobs/one", {"jobs/one/memory.max": "max", "jobs/memory.max": "{cap}"}),
        ("0::/not/mounted", {"memory.max": "{cap}"}),
        ("5:cpu:/other\n4:memory:/job", {"memory/job/memory.limit_in_bytes": "{cap}"}),
    ],
)
def test_the_cap_of_a_cgroup_counts(tmp_path, monkeypatch, membership, files):
    cap = psutil.Process().memory_info().rss + 2**30
    for name, text in (files | {"own": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text.format(cap=cap) + "\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    with pytest.raises(QheadError, match=r"26 qubits needs 1\.5 GiB of memory, and there is 1\.0"):
        Simulator(entangled(26))


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces ulimit -v")
def test_ulimit_counts_for_the_width_and_for_the_rows():
    process, narrow = psutil.Process(), Simulator(entangled(10))
    inputs, weights = torch.zeros(1, 10), torch.zeros(30)
    narrow.states(inputs.expand(9, -1), weights)
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2**30, before[1]))
    try:
        with pytest.raises(QheadError, match=r"26 qubits needs 1\.5 GiB"):
            Simulator(entangled(26))
        with pytest.raises(QheadError, match=r"needs 8\.00 GiB more"):
            narrow.states(inputs.expand(2**20, -1), weights)
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
