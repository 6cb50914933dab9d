"""When accuracy misleads. Training reads this too, so it imports NumPy alone."""

import numpy as np
from numpy.typing import ArrayLike

# Of two classes, the rarer then has under a fifth of the rows.
RARE_RATIO = 4


def has_rare_class(labels: ArrayLike) -> bool:
    """Whether the commonest class has more than `RARE_RATIO` times the rows of the rarest."""
    counts = np.unique(np.asarray(labels), return_counts=True)[1]
    return bool(counts.max() > RARE_RATIO * counts.min())
