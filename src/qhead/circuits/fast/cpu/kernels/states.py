"""Amplitudes, in registers and in memory."""

from dataclasses import dataclass

from qhead.circuits.fast.cpu.kernels.language import Array, Value, lane_count

AHEAD = 32  # amplitudes to prefetch by, where a kept state is met in no near cache


@dataclass(frozen=True)
class Amplitude:
    """A vector of real numbers, or of complex ones: one part for each plane."""

    parts: tuple[Value, ...]

    def __add__(self, other: "Amplitude") -> "Amplitude":
        return Amplitude(tuple(a + b for a, b in zip(self.parts, other.parts, strict=True)))

    def __mul__(self, other: "Amplitude | Value") -> "Amplitude":
        if isinstance(other, Value):
            return Amplitude(tuple(part * other for part in self.parts))
        if len(other.parts) == 1:
            return self * other.parts[0]
        (a, b), (c, d) = self.parts, other.parts
        return Amplitude((a * c - b * d, a * d + b * c))

    def plus_product(self, left: "Amplitude", right: "Amplitude") -> "Amplitude":
        """In an order that takes only fused multiply-adds."""
        if len(self.parts) == 1:
            return self + left * right
        (a, b), (c, d), (real, imaginary) = left.parts, right.parts, self.parts
        return Amplitude((real + a * c - b * d, imaginary + a * d + b * c))

    def conjugate(self) -> "Amplitude":
        return Amplitude((self.parts[0], *(-part for part in self.parts[1:])))

    def __neg__(self) -> "Amplitude":
        return Amplitude(tuple(-part for part in self.parts))

    def dot(self, other: "Amplitude") -> Value:
        """The real part of conj(self) * other."""
        return (self.conjugate() * other).parts[0]

    def cross(self, other: "Amplitude") -> Value:
        """The imaginary part of conj(self) * other."""
        return (self.conjugate() * other).parts[1]


class State:
    """Amplitudes in memory, each with its planes `spacing` vectors apart."""

    def __init__(self, memory: Array, planes: int, spacing: int = 1) -> None:
        self.planes = [memory.vectors + plane * spacing * lane_count() for plane in range(planes)]
        self.stride = spacing * planes * lane_count()

    def __getitem__(self, index: Value | int) -> Amplitude:
        return self.load(index * self.stride)

    def __setitem__(self, index: Value | int, amplitude: Amplitude) -> None:
        self.store(index * self.stride, amplitude)

    def prefetch(self, index: Value) -> None:
        self.planes[0].prefetch(index * self.stride)

    def load(self, spot: Value | int) -> Amplitude:
        """A spot is an index times the stride."""
        return Amplitude(tuple(plane[spot] for plane in self.planes))

    def store(self, spot: Value | int, amplitude: Amplitude) -> None:
        for plane, part in zip(self.planes, amplitude.parts, strict=True):
            plane[spot] = part


class Vectors:
    """Memory that is indexed by the vector."""

    def __init__(self, memory: Array) -> None:
        self._memory = memory.vectors

    def __getitem__(self, index: Value | int) -> Value:
        return self._memory[index * lane_count()]

    def __setitem__(self, index: Value | int, value: Value | float) -> None:
        self._memory[index * lane_count()] = value
