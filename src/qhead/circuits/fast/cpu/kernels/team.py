"""How threads work on one row together.

Every thread runs the whole kernel, and the work in it is numbered by tickets. A thread does the
pieces whose tickets it draws, so one that starts late holds nobody up. Pieces finish in the order
of their tickets, which keeps every sum the same on any number of threads.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from qhead.circuits.fast.cpu.kernels.language import (
    Array,
    Counter,
    Value,
    Variable,
    call_library,
    either,
    integer,
    loop,
    loop_while,
    when,
)

YIELD = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
# Looks before a thread gives way, in about the time of a piece. On a busy machine it would not get
# its core back for milliseconds.
PATIENCE = 2**16
# A helper that keeps running out of patience is sharing a core, and leaves the rest to the others.
DELAYS_ALLOWED, PIECES_A_DELAY, NO_TICKET = 4, 16, 2**62


class Solo:
    """A narrow circuit's tile belongs to one thread."""

    def deal(self, count: Value) -> Iterator[Value]:
        """Loop over this thread's share of `count` pieces, once all earlier work is finished."""
        return loop(count)

    def wait_for_turn(self) -> None:
        """Until the piece in hand is the next to finish."""

    @contextmanager
    def alone(self) -> Iterator[None]:
        yield


class Team(Solo):
    def __init__(self, tickets: Array, is_helper: Value) -> None:
        self._is_helper, self._delays = is_helper, Variable(integer(0))
        self._drawn, self._finished = Counter(tickets), Counter(tickets + 1)
        self._dealt, self._ticket = Variable(integer(0)), Variable(self._drawn.increment())

    def deal(self, count: Value) -> Iterator[Value]:
        first = self._dealt.value
        self._dealt.value = end = first + count
        for _ in loop_while(lambda: self._ticket.value < end):
            self._wait(first)
            yield self._ticket.value - first
            self.wait_for_turn()
            self._finished.increment()
            allowed = DELAYS_ALLOWED + self._ticket.value / PIECES_A_DELAY
            for leaves in either(self._is_helper & (self._delays.value > allowed)):
                self._ticket.value = integer(NO_TICKET) if leaves else self._drawn.increment()

    def wait_for_turn(self) -> None:
        with when(self._wait(self._ticket.value) > PATIENCE):
            self._delays.value += 1

    @contextmanager
    def alone(self) -> Iterator[None]:
        for _ in self.deal(integer(1)):
            yield

    def _wait(self, finished: Value) -> Value:
        """Returns how many looks it took."""
        looks = Variable(integer(0))
        for _ in loop_while(lambda: self._finished.read() < finished):
            looks.value += 1
            with when(looks.value > PATIENCE):
                call_library(YIELD)
        return looks.value
