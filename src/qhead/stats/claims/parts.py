"""One measurement behind a claim, and the rules that judge it by its interval."""

from collections.abc import Callable
from dataclasses import dataclass

from qhead.analysis.wording import points
from qhead.stats.claims.evidence import Untestable
from qhead.stats.intervals import Interval, OverBest

SUPPORTED, NOT_SUPPORTED = "supported", "not supported"
INCONCLUSIVE, NOT_TESTED = "inconclusive", "not tested"


@dataclass(frozen=True)
class Part:
    """One measurement behind a claim. Without a verdict it is only context."""

    measure: str
    dataset: str
    paper: str
    verdict: str
    reason: str
    ours: float | None = None
    low: float | None = None
    high: float | None = None
    level: float | None = None
    unit: str = "fraction"


# From an estimate and its bounds to a verdict and the clause that explains it.
Rule = Callable[[float, float, float], tuple[str, str]]


def judged(
    measure: str,
    dataset: str,
    printed: str,
    found: Interval | OverBest,
    flaw: str,
    rule: Rule,
    alpha: float,
    unit: str = "fraction",
) -> Part:
    low, high = found.bounds(alpha)
    verdict, clause = (INCONCLUSIVE, flaw) if flaw else rule(found.value, low, high)
    if unit == "fraction":
        figures = f"{points(found.value)} points ({points(low)} to {points(high)})"
    else:
        figures = f"{found.value:.3f} ({low:.3f} to {high:.3f})"
    reason = f"On {dataset}, {measure} is {figures}: {clause}."
    return Part(measure, dataset, printed, verdict, reason, found.value, low, high, 1 - alpha, unit)


def one_of_many(
    tests: int,
    heading: tuple[str, str, str],
    found: Interval | OverBest,
    flaw: str,
    rule: Rule,
    alpha: float,
) -> Part:
    """Support needs every test to pass, but one can refute, so only a refutation is corrected."""
    part = judged(*heading, found, flaw, rule, alpha)
    if part.verdict == NOT_SUPPORTED:
        return judged(*heading, found, flaw, rule, alpha / tests)
    return part


def as_printed(lead: float) -> str:
    """In words, since a cell that starts with a sign is escaped for spreadsheets."""
    return f"{100 * abs(lead):.2f} points {'ahead' if lead > 0 else 'behind'}"


def untested(measure: str, dataset: str, printed: str, lack: Untestable) -> Part:
    return Part(measure, dataset, printed, NOT_TESTED, f"Not tested: {lack}.")


def ahead(margin: float, claimed: float | None = None) -> Rule:
    """There is a lead. To refute it, rule out the smaller of the margin and the paper's own."""
    size = min(margin, claimed) if claimed and claimed > 0 else margin
    whose = "our margin" if size == margin else "the paper's lead"
    named = f"{whose} of {100 * size:.2f} points"

    def rule(value: float, low: float, high: float) -> tuple[str, str]:
        if low > 0:
            return SUPPORTED, "the interval lies above zero"
        if high < 0:
            return NOT_SUPPORTED, "the interval lies below zero"
        if high < size:
            return NOT_SUPPORTED, f"the interval lies below {named}, so no lead of that size"
        return INCONCLUSIVE, f"the interval holds both zero and {named}"

    return rule


def about(size: float, margin: float) -> Rule:
    """There is a lead, and it comes within the margin of `size`, or exceeds it."""

    def rule(value: float, low: float, high: float) -> tuple[str, str]:
        if low > 0 and value >= size - margin:
            return SUPPORTED, "a lead near the paper's size, or larger"
        if high < size - margin:
            return (
                NOT_SUPPORTED,
                "the interval is below the paper's lead, so no lead of that size",
            )
        return INCONCLUSIVE, "a lead of the paper's size is neither shown nor ruled out"

    return rule


def at_least(threshold: float, named: str) -> Rule:
    def rule(value: float, low: float, high: float) -> tuple[str, str]:
        if low >= threshold:
            return SUPPORTED, f"the interval lies above {named}"
        if high < threshold:
            return NOT_SUPPORTED, f"the interval lies below {named}"
        return INCONCLUSIVE, f"the interval holds {named}"

    return rule


def at_most(threshold: float, named: str) -> Rule:
    def rule(value: float, low: float, high: float) -> tuple[str, str]:
        if high <= threshold:
            return SUPPORTED, f"the interval lies below {named}"
        if low > threshold:
            return NOT_SUPPORTED, f"the interval lies above {named}"
        return INCONCLUSIVE, f"the interval holds {named}"

    return rule


def within(size: float) -> Rule:
    band = f"±{100 * size:g} points"

    def rule(value: float, low: float, high: float) -> tuple[str, str]:
        if -size <= low and high <= size:
            return SUPPORTED, f"the interval lies within {band}"
        if low > size or high < -size:
            return NOT_SUPPORTED, f"the interval lies outside {band}"
        return INCONCLUSIVE, f"the interval reaches past {band}"

    return rule
