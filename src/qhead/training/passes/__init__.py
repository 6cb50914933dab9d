"""Each layer's forward and backward pass on a stack of runs, in NumPy.

Heads are so small that torch spends a step on dispatch and autograd, not on arithmetic. The tests
hold every pass to the torch layer that it stands for.

Values are `(runs, width, rows)`, or `(runs, width, steps, rows)` for sequences. No operation mixes
runs, so one that diverges harms no other.
"""

from qhead.training.passes import circuit, dense, recurrent, sequences

__all__ = ["circuit", "dense", "recurrent", "sequences"]
