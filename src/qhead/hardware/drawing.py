"""A circuit as text. PennyLane's drawer cannot name inputs and weights, and is slow to import."""

from qhead.circuits.description import Angle, Circuit, Foreign, Gate

OPERATORS = {"add": "+", "multiply": "*", "divide": "/", "power": "^"}
ENDS = {"CNOT": ("●", "X"), "CZ": ("●", "●")}

# What each wire shows at one moment.
Column = dict[int, str]


def draw_circuit(circuit: Circuit, width: int = 100) -> str:
    """One line a wire, folded to `width`. Inputs are x0, x1, ... and weights w0, w1, ..."""
    wires = range(circuit.qubits)
    columns = [dict.fromkeys(wires, "Amplitudes(x)")] if circuit.start == "amplitudes" else []
    free = [len(columns)] * circuit.qubits  # the first empty column of each wire
    for step in circuit.operations():
        cells = _cells(circuit, step)
        index = max(free[wire] for wire in cells)
        if index == len(columns):
            columns.append({})
        columns[index] |= cells
        for wire in cells:
            free[wire] = index + 1
    columns.append(dict.fromkeys(wires, "<Z>"))

    margin = [f"{wire:>{len(str(wires[-1]))}}: " for wire in wires]
    blocks = [margin]
    for column in columns:
        size = max(map(len, column.values())) + 1
        if blocks[-1] is not margin and len(blocks[-1][0]) + size > width:
            blocks.append(margin)
        cells = {wire: f"─{column.get(wire, '')}".ljust(size, "─") for wire in wires}
        blocks[-1] = [blocks[-1][wire] + cells[wire] for wire in wires]
    return "\n\n".join("\n".join(block) for block in blocks)


def _cells(circuit: Circuit, step: Gate | Foreign) -> Column:
    if isinstance(step, Gate) and step.angle:
        return {step.wires[0]: f"{step.name}({_spell(circuit, step.angle)})"}
    labels = ENDS.get(step.name) or [step.name] * len(step.wires)
    cells = dict(zip(step.wires, labels, strict=True))
    top, bottom = min(cells), max(cells)
    if top == bottom:
        return cells
    joints = dict.fromkeys(range(top, bottom + 1), "│") | {top: "╭", bottom: "╰"}
    return {wire: joint + cells.get(wire, "") for wire, joint in joints.items()}


def _spell(circuit: Circuit, angle: Angle, nested: bool = False) -> str:
    if angle.source == "constant":
        return f"{angle.offset:.3g}"
    is_scaled = (angle.scale, angle.offset) != (1, 0)
    if angle.source == "formula":
        function, arguments = circuit.formulas[angle.index]
        parts = [_spell(circuit, argument, function in OPERATORS) for argument in arguments]
        if function in OPERATORS:
            text = OPERATORS[function].join(parts)
            text = f"({text})" if nested or is_scaled else text
        else:
            text = f"{function}({','.join(parts)})"
    else:
        text = f"{'x' if angle.source == 'input' else 'w'}{angle.index}"
    text = {1.0: "", -1.0: "-"}.get(angle.scale, f"{angle.scale:.3g}*") + text
    text += f"{angle.offset:+.3g}" if angle.offset else ""
    return f"({text})" if nested and is_scaled else text
