"""A circuit as text. PennyLane's drawer cannot name inputs and weights, and is slow to import."""

from textwrap import wrap

from qhead.circuits.description import Angle, Circuit, Foreign, Gate, Term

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
    columns.append(dict.fromkeys(wires, "" if circuit.observables else "<Z>"))

    margin = [f"{wire:>{len(str(wires[-1]))}}: " for wire in wires]
    blocks = [margin]
    for column in columns:
        size = max(map(len, column.values())) + 1
        if blocks[-1] is not margin and len(blocks[-1][0]) + size > width:
            blocks.append(margin)
        cells = {wire: f"─{column.get(wire, '')}".ljust(size, "─") for wire in wires}
        blocks[-1] = [blocks[-1][wire] + cells[wire] for wire in wires]
    if circuit.observables:
        blocks.append([part for line in spell_outputs(circuit) for part in wrap(line, width)])
    return "\n\n".join("\n".join(block) for block in blocks)


def spell_outputs(circuit: Circuit) -> list[str]:
    """A line for each output, such as `y0 = 0.5*<Z0 Z1> + <[2=1]>`. [2=1] projects wire 2 on 1."""
    sums = (" + ".join(map(_spell_term, terms)) for terms in circuit.measured())
    return [f"y{index} = {text.replace('+ -', '- ')}" for index, text in enumerate(sums)]


def _spell_term(term: Term) -> str:
    pairs = zip(term.wires, term.factors, strict=True)
    word = " ".join(f"[{wire}={f}]" if f in "01" else f"{f}{wire}" for wire, f in pairs)
    number = f"{term.coefficient:.12g}"
    return {"1": "", "-1": "-"}.get(number, f"{number}*") + f"<{word}>" if word else number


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
