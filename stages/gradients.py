"""Measure the variance of the gradient, for each circuit of the study at each even width."""

import layout

from qhead.base.files import read_json, write_csv
from qhead.base.progress import progress
from qhead.circuits.ansatzes import ANSATZES, built_in_circuit
from qhead.stats.columns import GRADIENT_VARIANCE
from qhead.stats.gradients import STARTS, gradient_variance


def main() -> None:
    designs = (
        candidate.design
        for model in read_json(layout.MODELS)
        for candidates in layout.contender(model).candidates.values()
        for candidate in candidates
    )
    shapes = {
        (own.ansatz, own.encoding, own.layers, qubits)
        for design in designs
        if design.role == "circuit"
        and (own := design.settings)
        and own.ansatz in ANSATZES
        and own.layers
        for qubits in (*range(2, own.qubits, 2), own.qubits)
    }
    rows = [
        {"ansatz": ansatz, "encoding": encoding, "layers": layers, "qubits": qubits, "start": start}
        | gradient_variance(built_in_circuit(qubits, layers, ansatz, encoding), start)
        for ansatz, encoding, layers, qubits in progress(sorted(shapes), "Gradients")
        for start in STARTS
    ]
    write_csv(layout.MEASURES / "gradient_variance.csv", rows, GRADIENT_VARIANCE)


if __name__ == "__main__":
    layout.execute(main)
