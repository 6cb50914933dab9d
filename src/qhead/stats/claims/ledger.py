"""From the parts of each claim to its verdict."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Generic, TypeVar

from qhead.base.papers import paper_part
from qhead.stats.claims.evidence import Evidence, Untestable
from qhead.stats.claims.parts import (
    INCONCLUSIVE,
    NOT_SUPPORTED,
    NOT_TESTED,
    SUPPORTED,
    Part,
    untested,
)
from qhead.stats.columns import Row

Source = TypeVar("Source")  # `Evidence`, or what a paper makes of it


@dataclass(frozen=True)
class Claim(Generic[Source]):
    statement: str
    parts: Callable[[Source], Iterator[Part]]
    # Raises `Untestable` if the study lacks the model that the whole claim is about.
    needs: Callable[[Source], object] = lambda source: None


def paper_tables(evidence: Evidence) -> dict[str, list[Row]]:
    """A paper's `claims.tables(evidence)`: its figures as "paper", its `ledger`, and its own."""
    claims = paper_part(evidence.study.paper, "claims")
    return claims.tables(evidence) if claims else {}


def ledger(claims: Sequence[Claim[Source]], source: Source) -> dict[str, list[Row]]:
    """claims.csv and claim_parts.csv."""
    decided, all_parts = [], []
    for number, claim in enumerate(claims, start=1):
        parts = _parts(claim, source)
        decided.append({"claim": number, "statement": claim.statement, **decide(parts)})
        all_parts += [{"claim": number, **asdict(part)} for part in parts]
    return {"claims": decided, "claim_parts": all_parts}


def decide(parts: list[Part]) -> Row:
    """A claim needs all of its parts, so one that is refuted refutes it."""
    precedence = (NOT_SUPPORTED, INCONCLUSIVE, SUPPORTED, NOT_TESTED)
    deciding = [part for part in parts if part.verdict]
    shown = min(deciding, key=lambda part: precedence.index(part.verdict))
    lacking = [part.reason for part in deciding if part.verdict == NOT_TESTED]
    verdict = INCONCLUSIVE if shown.verdict == SUPPORTED and lacking else shown.verdict

    reasons = [shown.reason, *lacking, *(part.reason for part in parts if not part.verdict)]
    if len(deciding) > 1 and verdict != NOT_TESTED:
        supported = sum(part.verdict == SUPPORTED for part in deciding)
        reasons.append(f"Parts supported: {supported} of {len(deciding)}.")
    return asdict(shown) | {"verdict": verdict, "reason": " ".join(dict.fromkeys(reasons))}


def _parts(claim: Claim[Source], source: Source) -> list[Part]:
    try:
        claim.needs(source)
    except Untestable as lack:
        # A claim's first part always names what it would have measured.
        first = next(claim.parts(source))
        return [untested(first.measure, first.dataset, first.paper, lack)]
    return list(claim.parts(source))
