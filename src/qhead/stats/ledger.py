"""From the parts of each claim to its verdict."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

from qhead.stats.evidence import (
    INCONCLUSIVE,
    NOT_SUPPORTED,
    NOT_TESTED,
    SUPPORTED,
    Evidence,
    Part,
    Untestable,
    untested,
)
from qhead.stats.results import Row


class Claim(NamedTuple):
    statement: str
    parts: Callable[[Evidence], Iterator[Part]]
    needs: tuple[str, str] | None  # the model that it is about, and where


def ledger(rules: Sequence[Claim], evidence: Evidence) -> tuple[list[Row], list[Row]]:
    """The rows of claims.csv and of claim_parts.csv."""
    claims, all_parts = [], []
    for number, claim in enumerate(rules, start=1):
        parts = _parts(claim, evidence)
        claims.append({"claim": number, "statement": claim.statement, **decide(parts)})
        all_parts += [{"claim": number, **asdict(part)} for part in parts]
    return claims, all_parts


def decide(parts: list[Part]) -> Row:
    """A claim needs all of its parts, so one that is refuted refutes it."""
    ranking = (NOT_SUPPORTED, INCONCLUSIVE, SUPPORTED, NOT_TESTED)
    deciding = [part for part in parts if part.verdict]
    shown = min(deciding, key=lambda part: ranking.index(part.verdict))
    lacking = [part.reason for part in deciding if part.verdict == NOT_TESTED]
    verdict = INCONCLUSIVE if shown.verdict == SUPPORTED and lacking else shown.verdict

    reasons = [shown.reason, *lacking, *(part.reason for part in parts if not part.verdict)]
    if len(deciding) > 1 and verdict != NOT_TESTED:
        supported = sum(part.verdict == SUPPORTED for part in deciding)
        reasons.append(f"Parts supported: {supported} of {len(deciding)}.")
    return asdict(shown) | {"verdict": verdict, "reason": " ".join(dict.fromkeys(reasons))}


def _parts(claim: Claim, evidence: Evidence) -> list[Part]:
    if claim.needs is not None:
        try:
            evidence.result(*claim.needs)
        except Untestable as lack:
            # A claim's first part always names what it would have measured.
            first = next(claim.parts(evidence))
            return [untested(first.measure, first.dataset, first.paper, lack)]
    return list(claim.parts(evidence))
