from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from further_studies import nested_sizes, params_of
from qhead.circuits.ansatzes import built_in_circuit
from qhead.stats.columns import FURTHER
from qhead.stats.depth import within_cells
from qhead.stats.gradients import gradient_variance
from simulated_study import pairs, run_stage, table, write_study

pytestmark = pytest.mark.filterwarnings("error")


def skill(model, dataset):
    """One layer is poor everywhere, and two are good on the least data."""
    planted = {"depth_1": 0.8}
    return 2.5 if (model, dataset) == ("depth_2", "qqp_1000") else planted.get(model, 1.5)


def test_planted_effects_are_found():
    write_study(nested_sizes(), skill, **params_of("depth"))
    run_stage("stats")
    for name in ("depth", "depth_by_size", "depth_correlations"):
        assert tuple(table(name).columns) == FURTHER[name]

    depth = table("depth").set_index(["training_rows", "layers"])
    assert depth.index.tolist() == [(n, layers) for n in (20, 40, 80) for layers in (1, 2, 4, 6, 8)]
    assert depth["dataset"].str.endswith("/qqp_large").all()
    differing = depth.query("verdict in ('better', 'worse')")["verdict"].to_dict()
    assert differing == {(20, 2): "better"} | {(rows, 1): "worse" for rows in (20, 40, 80)}

    by_size = table("depth_by_size").set_index(["training_rows", "layers"])
    assert len(by_size) == 8
    assert by_size.query("verdict in ('better', 'worse')").index.tolist() == [(20, 2)]
    expected = depth["difference"][20, 2] - depth["difference"][80, 2]
    assert by_size["difference"][20, 2] == pytest.approx(expected, abs=1e-5)


def test_sizes_are_compared_only_on_the_same_test_rows():
    rivals = {f"at_{n}": {"kind": "hybrid", "circuit": {"layers": n}} for n in (1, 2)}
    shifted = {str(n): pairs({"train": n, "validation": 30, "test": 90}) for n in (30, 60)}
    write_study({f"rows_{n}": dataset for n, dataset in shifted.items()}, rivals=rivals)
    run_stage("stats")
    assert len(table("depth")) == 6
    assert not Path("metrics/depth_by_size.csv").exists()


def test_a_difference_between_cells_is_no_correlation_within_them():
    random = np.random.default_rng(0)
    cells = [random.normal(10 * cell, 1, (5, 2)) for cell in range(4)]
    assert stats.pearsonr(*np.concatenate(cells).T).statistic > 0.99
    # The slope of a regression with an intercept for each cell has the same test.
    x, y = np.concatenate(cells).T
    design = np.column_stack([x, np.repeat(np.eye(4), 5, axis=0)])
    (slope, *_), (residual,), *_ = np.linalg.lstsq(design, y)
    se = (residual / 15 * np.linalg.inv(design.T @ design)[0, 0]) ** 0.5
    assert within_cells(cells, 0.05)["p"] == pytest.approx(2 * stats.t.sf(abs(slope / se), 15))

    alone, expected = within_cells(cells[:1], 0.05), stats.pearsonr(*cells[0].T)
    assert (alone["low"], alone["high"]) == pytest.approx(tuple(expected.confidence_interval()))
    assert within_cells([cell[:1] for cell in cells], 0.05) is None


def test_gradient_variance_has_its_known_value_and_falls_with_width():
    # Here <Z> of the first wire is cos(input + angle), so one angle of four has variance 1/2.
    found = gradient_variance(built_in_circuit(4, 1, "hardware_efficient_ry", "angle"), "uniform")
    assert found["largest"] == pytest.approx(0.5, abs=0.08)
    assert found["mean"] == pytest.approx(found["largest"] / 4)

    write_study({"toy": pairs()}, model={"qubits": 6})
    run_stage("gradients")
    run_stage("stats")
    variance = table("gradient_variance").query("start == 'uniform'").set_index("qubits")["mean"]
    assert variance[2] > 2 * variance[4] > 4 * variance[6]
