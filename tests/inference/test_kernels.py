"""The quantum kernels, against PennyLane's pair-by-pair circuits."""

import numpy as np
import pennylane as qml
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from qhead.base.errors import QheadError
from qhead.circuits.ansatzes import encoding_circuit
from qhead.inference.kernels import FidelityKernelClassifier, ProjectedKernelClassifier
from qhead.models import kernels
from qhead.models.kernels import FidelityKernel, ProjectedKernel
from solved import examples, fitted, task

ROWS = np.random.default_rng(0).normal(size=(4, 3))
DEVICE = qml.device("default.qubit", wires=3)


def iqp(x):
    qml.IQPEmbedding(x, range(3), n_repeats=2)


def amplitudes(x):
    qml.AmplitudeEmbedding(x, range(2), pad_with=0, normalize=True)


def own(x):
    for wire in range(3):
        qml.RY(x[wire], wire)
    qml.IsingXX(x[0] * x[2], [0, 1])
    qml.CRZ(x[1], [1, 2])


@pytest.mark.parametrize(
    ("settings", "embed"),
    [({"repeats": 2}, iqp), ({"circuit": "amplitude"}, amplitudes), ({"circuit": own}, own)],
)
def test_the_fidelity_kernel(settings, embed):
    @qml.qnode(DEVICE)
    def overlap(a, b):
        embed(a)
        qml.adjoint(embed)(b)
        return qml.expval(qml.Projector([0, 0, 0], range(3)))

    expected = qml.kernels.kernel_matrix(ROWS[:2], ROWS, overlap)
    kernel = FidelityKernelClassifier(**settings)
    np.testing.assert_allclose(kernel.gram(ROWS[:2], ROWS), expected, atol=1e-12)
    np.testing.assert_allclose(kernel.gram(ROWS)[:2], expected, atol=1e-12)


def test_the_projected_kernel():
    @qml.qnode(DEVICE)
    def measure(x):
        own(x)
        return [qml.expval(axis(wire)) for wire in range(3) for axis in (qml.X, qml.Y, qml.Z)]

    vectors = np.array([measure(row) for row in ROWS])
    expected = rbf_kernel(vectors, gamma=0.1 / (3 * vectors.var()))
    gram = ProjectedKernelClassifier(own, gamma="0.1*scale").gram(ROWS)
    np.testing.assert_allclose(gram, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("estimator", "kind"),
    [(FidelityKernelClassifier, FidelityKernel), (ProjectedKernelClassifier, ProjectedKernel)],
)
def test_the_estimator_and_a_studys_model_answer_as_an_svc_on_the_gram_matrix(estimator, kind):
    (X, y), new = task(3).train, examples(50, seed=2).features
    classifier = estimator(C=10).fit(X, y)
    machine = SVC(C=10, kernel="precomputed").fit(classifier.gram(X), y)
    expected = machine.predict(classifier.gram(new, X))
    np.testing.assert_array_equal(classifier.predict(new), expected)
    circuit = encoding_circuit(3, "iqp")
    model = fitted(kind, 3, circuit=circuit, scaling="as_given", C=10, gamma="scale")
    np.testing.assert_array_equal(model.probabilities(new).argmax(axis=1), expected)


def test_a_search_simulates_each_row_once_for_each_scaling(monkeypatch):
    simulated = []

    def counted(circuit, inputs, *rest):
        simulated.append(len(inputs))
        return kernels.states(circuit, inputs, *rest)

    monkeypatch.setattr(FidelityKernel, "measure", staticmethod(counted))
    first = task(circuit=encoding_circuit(3, "iqp"))
    blocks = [{"C": C, "scaling": s} for C in (1, 10) for s in ("standard", "angles")]
    designs = [first.design.model_copy(update={"options": block}) for block in blocks]
    tasks = [first._replace(design=design, seed=seed) for seed, design in enumerate(designs)]
    models = list(FidelityKernel.fit_all(tasks))
    assert simulated == [120, 60] * 2
    for model, each in zip(models, tasks, strict=True):
        np.testing.assert_equal(model.state(), next(FidelityKernel.fit_all([each])).state())


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        ({"circuit": "ipq"}, ROWS, "Did you mean iqp"),
        ({"qubits": 2}, ROWS, "takes 2 inputs, and X has 3"),
        ({"circuit": "angle"}, np.ones((200, 20)), "at most 128 rows"),
        ({"circuit": lambda x: qml.RY(np.arcsin(x[0]), 0), "qubits": 1}, [[2.0]], "not numbers"),
    ],
)
def test_bad_input_is_explained(settings, rows, message):
    with pytest.raises(QheadError, match=message):
        FidelityKernelClassifier(**settings).gram(rows)


@pytest.mark.parametrize("estimator", [FidelityKernelClassifier, ProjectedKernelClassifier])
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator(), on_skip=None)
