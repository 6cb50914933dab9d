"""The paper's eight claims, each as the measurements that decide it.

docs/studies.md gives the same rules in words.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import hypot, isnan
from statistics import median

from qhead.stats.claims.evidence import Evidence, Untestable
from qhead.stats.claims.ledger import Claim, ledger
from qhead.stats.claims.parts import (
    INCONCLUSIVE,
    NOT_SUPPORTED,
    NOT_TESTED,
    SUPPORTED,
    Part,
    about,
    ahead,
    as_printed,
    at_least,
    judged,
    untested,
)
from qhead.stats.columns import Row
from qhead.stats.intervals import Interval, interval
from qhead.stats.seed_tests import brown_forsythe, deviation
from qhead_papers.paraphrase import paper
from qhead_papers.paraphrase.measurements import Measurements

PAWS_CIRCUITS = ("quantum", "quantum_hea", "quantum_amplitude")
NEAR = 0.2  # a depth is near the paper's within this share of it


def tables(evidence: Evidence) -> dict[str, list[Row]]:
    study = Measurements(evidence)
    return {
        "paper": [figure._asdict() for figure in paper.figures()],
        **ledger(CLAIMS, study),
        "references": [reference.model_dump() for reference in study.references],
    }


def beats_deep_mlp(study: Measurements) -> Iterator[Part]:
    yield study.lead("quantum", "deep_mlp", "qqp", "accuracy")
    yield study.lead("quantum", "deep_mlp", "qqp", "f1", corrected_for=len(paper.BASELINES))


def best_and_steadiest(study: Measurements) -> Iterator[Part]:
    baselines = paper.BASELINES
    for baseline in baselines:
        yield study.lead("quantum", baseline, "qqp", "f1", corrected_for=len(baselines))
    # The two that the paper ran on ten seeds.
    for baseline in ("deep_mlp", "ensemble"):
        yield _steadier(study, baseline, study.settings.alpha / 2)


def shallow_on_mrpc(study: Measurements) -> Iterator[Part]:
    margin, alpha = study.settings.margin, study.settings.alpha
    size = paper.lead("quantum_v1", "mlp", "mrpc", "accuracy")
    assert size is not None
    yield study.lead("quantum_v1", "mlp", "mrpc", "accuracy", about(size, margin))

    heading = ("accuracy, quantum_v1 over bert_base (one seed)", "mrpc", f"{paper.BERT_SHARE}")
    try:
        ours, bert, flaw = study.beside_reference("quantum_v1", "bert_base", "mrpc")
    except Untestable as lack:
        yield untested(*heading, lack)
        return
    ratio, least = ours.value / bert.value, paper.BERT_SHARE - margin
    found = Interval(ratio, hypot(ours.se, ratio * bert.se) / bert.value, ours.df)
    yield judged(*heading, found, flaw, at_least(least, f"{least:g}"), alpha, "ratio")
    yield _one_seed("bert_base", "mrpc")


def depth_suits_size(study: Measurements) -> Iterator[Part]:
    yield study.lead("quantum_v1", "quantum", "mrpc", "accuracy")
    yield study.lead("quantum", "quantum_v1", "qqp", "accuracy")
    fall = paper.lead("quantum", "quantum_v1", "qqp", "f1")
    assert fall is not None
    collapse = at_least(fall / 2, "half the paper's collapse")
    yield study.lead("quantum", "quantum_v1", "qqp", "f1", collapse)


def entanglement_helps(study: Measurements) -> Iterator[Part]:
    printed = f"r = {paper.Q_CORRELATION} over four circuits"
    yield study.lead(
        "quantum", "separable", "qqp", "accuracy", printed=f"{printed}, and no such control"
    )
    for row in study.evidence.tables["correlations"]:
        if (row["dataset"], row["inputs"], row["scope"]) == ("qqp", "uniform", "across_models"):
            reason = (
                f"Across {row['points']} circuits, Q against accuracy on qqp has "
                f"r = {row['r']:.2f} (p = {row['p']:.2f})."
            )
            found = (row["r"], row["low"], row["high"], 1 - study.settings.alpha)
            yield Part(
                "Q against accuracy, across circuits", "qqp", printed, "", reason, *found, "r"
            )


def robust_on_paws(study: Measurements) -> Iterator[Part]:
    # Recall alone rewards saying yes to everything. Balanced accuracy adds specificity.
    dataset = study.largest("paws")
    for circuit in PAWS_CIRCUITS:
        recall = paper.lead(circuit, "mlp", "paws", "recall")
        assert recall is not None
        yield study.lead(
            *(circuit, "mlp", "paws", "balanced_accuracy"),
            corrected_for=len(PAWS_CIRCUITS),
            printed=f"{as_printed(recall)} in recall",
        )
    quantum = study.result("quantum", dataset)
    balanced = quantum.estimate("balanced_accuracy")
    heading = ("balanced accuracy, quantum minus chance", dataset, "")
    found = replace(interval(balanced), value=balanced.mean - 0.5)
    yield judged(*heading, found, balanced.flaw, ahead(study.settings.margin), study.settings.alpha)

    theirs = [paper.FIGURES["paws", "quantum", key].value for key in ("recall", "specificity")]
    ours = [quantum.mean(key) for key in ("recall", "specificity")]
    printed, found_text = (
        "{:.1%} recall with {:.1%} specificity".format(*v) for v in (theirs, ours)
    )
    yield Part(
        "recall of quantum", dataset, printed, "", f"There quantum has {found_text}.", ours[0]
    )


def beats_distilbert(study: Measurements) -> Iterator[Part]:
    lead = paper.lead("quantum", "distilbert_4bit", "qqp", "accuracy")
    assert lead is not None
    heading = (
        "accuracy, quantum minus distilbert_4bit (one seed)",
        "qqp",
        as_printed(lead),
    )
    try:
        ours, theirs, flaw = study.beside_reference("quantum", "distilbert_4bit", "qqp")
    except Untestable as lack:
        yield untested(*heading, lack)
    else:
        found = Interval(ours.value - theirs.value, hypot(ours.se, theirs.se), ours.df)
        yield judged(
            *heading, found, flaw, ahead(study.settings.margin, lead), study.settings.alpha
        )
        yield _one_seed("distilbert_4bit", "qqp")

    models = study.evidence.tables["models"]
    head = next(row for row in models if (row["model"], row["dataset"]) == ("quantum", "qqp"))
    trained = head["parameters"]
    total = trained + (head["encoder_parameters"] or 0)
    reason = f"The head trains {trained:,} parameters, and has {total:,} with its frozen encoder."
    if distilbert := study.reference("distilbert_4bit", "qqp"):
        size = distilbert.total_parameters
        reason += f" DistilBERT has {size / trained:,.0f} and {size / total:.1f} times as many."
    printed = f"{paper.PARAMETERS['quantum']:,}, without the encoder"
    yield Part(
        "parameters of quantum and its encoder", "qqp", printed, "", reason, total, unit="count"
    )


def shallow_on_device(study: Measurements) -> Iterator[Part]:
    # The paper gives its depth for three layers of RY. Its tables imply another circuit.
    yield _depth(study, "hardware_efficient_ry", 3)
    other = _depth(study, "hardware_efficient", 2)
    if other.verdict != NOT_TESTED:
        yield replace(other, verdict="")


CLAIMS: tuple[Claim[Measurements], ...] = (
    Claim(
        "On QQP, the six-layer circuit beats DeepMLP on accuracy, and on F1 after correction.",
        beats_deep_mlp,
        lambda study: study.result("quantum", "qqp"),
    ),
    Claim(
        "On QQP, it has a higher F1 than every size-matched baseline, and varies less by seed.",
        best_and_steadiest,
        lambda study: study.result("quantum", "qqp"),
    ),
    Claim(
        "On MRPC, the two-layer circuit leads the MLP by about 8 points of accuracy, "
        f"and reaches {paper.BERT_SHARE:.0%} of BERT-base's.",
        shallow_on_mrpc,
        lambda study: study.result("quantum_v1", "mrpc"),
    ),
    Claim(
        "Two layers do better on the small corpus and six on the large, where two collapse.",
        depth_suits_size,
        lambda study: study.result("quantum", "qqp"),
    ),
    Claim(
        "More entanglement gives more accuracy.",
        entanglement_helps,
        lambda study: study.result("quantum", "qqp"),
    ),
    Claim(
        "The circuits withstand PAWS better than classical heads do.",
        robust_on_paws,
        lambda study: study.result("quantum", "paws"),
    ),
    Claim(
        "On QQP, the six-layer circuit beats 4-bit DistilBERT, "
        f"training {paper.PARAMETER_RATIO:,} times fewer parameters.",
        beats_distilbert,
        lambda study: study.result("quantum", "qqp"),
    ),
    Claim(
        f"On a heavy-hex device, the hardware-efficient circuit is about {paper.HEAVY_HEX_DEPTH} "
        "gates deep.",
        shallow_on_device,
    ),
)


def _one_seed(reference: str, dataset: str) -> Part:
    reason = (
        f"The comparison with {reference} rests on one seed of it, so its interval leaves out "
        "how much fine-tuning varies."
    )
    return Part(f"seeds of {reference}", dataset, "", "", reason, 1, unit="count")


def _steadier(study: Measurements, baseline: str, alpha: float) -> Part:
    models, dataset = ("quantum", baseline), study.largest("qqp")
    first, second = (paper.FIGURES["qqp", model, "accuracy"].sd for model in models)
    assert first and second
    measure = f"deviation of accuracy over seeds, quantum over {baseline}"
    heading = (measure, dataset, f"{first / second:.2f}")
    try:
        ours, theirs = (study.result(model, dataset).scores("accuracy") for model in models)
    except Untestable as lack:
        return untested(*heading, lack)
    p = brown_forsythe(ours, theirs)
    if isnan(p) or not deviation(theirs) > 0:
        return untested(*heading, Untestable("comparing spreads needs three seeds that differ"))
    ratio = deviation(ours) / deviation(theirs)
    verdict = INCONCLUSIVE if p >= alpha else SUPPORTED if ratio < 1 else NOT_SUPPORTED
    reason = f"On {dataset}, {measure} is {ratio:.2f} (Brown-Forsythe p = {p:.2g})."
    return Part(*heading, verdict, reason, ratio, unit="ratio")


def _depth(study: Measurements, ansatz: str, layers: int) -> Part:
    target = paper.HEAVY_HEX_DEPTH
    heading = (f"depth of {ansatz} at {layers} layers", "", f"{target}")
    depths = defaultdict(list)
    for row in study.transpiled:
        if (row.ansatz, row.layers, row.qubits) == (ansatz, layers, 10):
            depths[row.basis].append(row.depth)
    if not depths:
        return untested(*heading, Untestable(f"{ansatz} was not transpiled at {layers} layers"))
    medians = [median(own) for own in depths.values()]
    # The paper names no basis, so it gets the one that suits it best.
    nearest = min(medians, key=lambda depth: abs(depth - target))
    is_near = abs(nearest - target) <= NEAR * target
    low, high = min(medians), max(medians)
    spread = f"{low:g}" if low == high else f"{low:g} to {high:g}, by basis"
    reason = (
        f"The {heading[0]} is {spread}: "
        f"{'at least one' if is_near else 'no'} basis is within {NEAR:.0%} of {target}."
    )
    verdict = SUPPORTED if is_near else NOT_SUPPORTED
    return Part(*heading, verdict, reason, nearest, low, high, unit="depth")
