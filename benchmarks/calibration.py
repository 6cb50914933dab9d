"""Do the comparisons err as seldom as they claim? Simulated studies with a known truth say.

    python benchmarks/calibration.py

A simulated run sees each row's class through noise, part of it the row's own difficulty, part
the model's and part the run's. Its skill is its model's plus an effect of its seed. The true
accuracy then has a closed form, and the runs go through the code that studies use.

Cross-validation needs real fits, since its folds share training rows. real_fits.py has those.
"""

from dataclasses import asdict, dataclass

import numpy as np
from real_fits import POPULATIONS, calibrate
from scipy.special import expit, ndtri
from timing import RESULTS, commit

from qhead.base.files import write_json
from qhead.base.progress import progress
from qhead.stats.intervals import Estimate, difference, estimate, verdict
from qhead.stats.scores import Scored
from qhead.stats.seed_tests import welch
from qhead.stats.settings import StatsSettings

TRIALS = 1000
SETTINGS = StatsSettings()
ACCURACY = 0.75  # of the second model
POSITIVE_SHARE = 0.37


@dataclass(frozen=True)
class Scenario:
    name: str
    metric: str = "accuracy"
    rows: int = 1000
    seeds: int = 5
    against_rule: bool = False
    effect: float = 0.0  # the first model's true lead in accuracy
    seed_sd: float = 0.02  # of skill; 0.03 moves accuracy by about a point
    model_noise: float = 0.1  # shares of the noise's variance; the rest is the row's
    run_noise: float = 0.1
    group_size: int = 1  # linked rows are copies, which is the worst case
    use_groups: bool = True


SCENARIOS = (
    Scenario("rows dominate", seed_sd=0, model_noise=0.3, run_noise=0.02),
    Scenario("seeds dominate", seed_sd=0.15),
    Scenario("seed-by-row noise dominates", seed_sd=0, model_noise=0, run_noise=0.3),
    Scenario("all three, 10 seeds", seeds=10),
    Scenario("all three, 3 seeds", seeds=3),
    Scenario("all three, 2 seeds", seeds=2),
    Scenario("seeds dominate, 3 seeds", seeds=3, seed_sd=0.15),
    Scenario("seeds dominate, 2 seeds", seeds=2, seed_sd=0.15),
    Scenario("seeds dominate, against a rule", seed_sd=0.15, against_rule=True),
    Scenario("seeds dominate, 3 seeds against a rule", seeds=3, seed_sd=0.15, against_rule=True),
    Scenario("seeds dominate, 2 seeds against a rule", seeds=2, seed_sd=0.15, against_rule=True),
    Scenario("60 rows", rows=60),
    Scenario("rows in groups of 4", group_size=4),
    Scenario("rows in groups of 4, groups ignored", group_size=4, use_groups=False),
    Scenario("F1", metric="f1"),
    Scenario("balanced accuracy", metric="balanced_accuracy"),
    Scenario("AUROC", metric="auroc"),
    Scenario("a lead of 3 points", effect=0.03),
    Scenario("a lead equal to the margin", rows=4000, seed_sd=0, model_noise=0.02, effect=0.01),
    Scenario("no lead, enough rows", rows=4000, seed_sd=0, model_noise=0.005, run_noise=0.02),
)


def simulate(scenario: Scenario, trials: int) -> dict[str, float]:
    """How often the interval holds the truth, each verdict is given, and Welch's test rejects."""
    random = np.random.default_rng(0)
    # With equal skill every metric's true difference is zero. A lead is planted in accuracy.
    assert scenario.metric == "accuracy" or not (scenario.effect or scenario.against_rule)
    counts = dict.fromkeys(
        ("coverage", "better", "worse", "equivalent", "inconclusive", "welch"), 0
    )
    for _ in range(trials):
        (model, first), (against, second) = _study(scenario, random)
        gap = difference(model, against)
        low, high = gap.bounds(SETTINGS.alpha)
        counts["coverage"] += low <= scenario.effect <= high
        counts[verdict(gap.value, gap.p, gap.p_equivalence(SETTINGS.margin), SETTINGS.alpha)] += 1
        counts["welch"] += welch(first, second).welch_p < SETTINGS.alpha
    return {key: count / trials for key, count in counts.items()}


def _study(scenario: Scenario, random: np.random.Generator) -> list[tuple[Estimate, np.ndarray]]:
    distinct = scenario.rows // scenario.group_size
    copies = np.arange(distinct).repeat(scenario.group_size)
    groups = copies if scenario.use_groups else np.arange(len(copies))
    labels = (random.random(distinct) < POSITIVE_SHARE).astype(int)
    row_noise = 1 - scenario.model_noise - scenario.run_noise
    of_rows = random.normal(0, row_noise**0.5, distinct)

    models = []
    for accuracy, seeded in (
        (ACCURACY + scenario.effect, True),
        (ACCURACY, not scenario.against_rule),
    ):
        seeds, seed_sd = (scenario.seeds, scenario.seed_sd) if seeded else (1, 0)
        skills = random.normal(ndtri(accuracy) * np.hypot(1, seed_sd), seed_sd, (seeds, 1))
        of_model = random.normal(0, scenario.model_noise**0.5, distinct)
        of_runs = random.normal(0, scenario.run_noise**0.5, (seeds, distinct))
        positive = expit((2 * labels - 1) * (skills + of_rows + of_model + of_runs))[:, copies]
        runs = [Scored(labels[copies], np.column_stack([1 - own, own])) for own in positive]
        scores = np.array([run.score(scenario.metric) for run in runs])
        models.append((estimate(runs, scenario.metric, groups, seeded=seeded), scores))
    return models


def main() -> None:
    rows = [asdict(each) | simulate(each, TRIALS) for each in progress(SCENARIOS, "Scenarios")]
    folded = [
        row
        for population in progress(POPULATIONS, "Real fits")
        for row in calibrate(population, SETTINGS.alpha)
    ]
    about = {
        "commit": commit(),
        "trials": TRIALS,
        **SETTINGS.model_dump(include={"margin", "alpha"}),
    }
    write_json(
        RESULTS / "calibration.json", about | {"scenarios": rows, "cross_validation": folded}
    )
    keys = ("coverage", "better", "worse", "equivalent", "welch")
    print(f"{'':42}", *(f"{key:>10}" for key in keys))
    for row in rows:
        print(f"{row['name']:42}", *(f"{row[key]:10.1%}" for key in keys))
    for row in folded:
        name = f"{row['population']}: {row['model']} against {row['against']}"
        print(f"{name:70} {row['coverage']:6.1%} ({row['coverage_without_allowance']:.1%} without)")


if __name__ == "__main__":
    main()
