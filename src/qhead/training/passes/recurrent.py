"""LSTM and GRU, from a sequence to its last state. Gates are in torch's order."""

from collections.abc import Callable

import numpy as np
from torch import nn

from qhead.training.layers import LastOfGRU, LastOfLSTM
from qhead.training.passes.dense import affine
from qhead.training.stack import Array, Backward, Stack, forward

# From the gradients by a step's state and memory, it fills in those by the gates' two parts, and
# returns the gradient by the earlier memory.
StepBack = Callable[[Array, Array, Array, Array], Array]


@forward.register(LastOfLSTM)
@forward.register(LastOfGRU)
def _recurrent(layer: nn.RNNBase, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    runs, _, steps, rows = inputs.shape
    step = _lstm_step if isinstance(layer, LastOfLSTM) else _gru_step
    width, (input_weight, weight, input_bias, bias) = layer.hidden_size, layer.parameters()
    from_inputs, back = affine(input_weight, input_bias, stack, inputs)
    # Gates outermost, so that each is one stretch of memory.
    from_inputs = from_inputs.reshape(runs, -1, width, steps, rows).transpose(3, 1, 0, 2, 4).copy()
    # A last column of biases, which a last row of ones in the state picks up.
    matrix = np.concatenate([stack[weight], stack[bias][:, :, None]], axis=2)
    by_gate = matrix.reshape(runs, -1, width, width + 1).swapaxes(0, 1)
    states = np.ones((runs, width + 1, steps, rows), inputs.dtype)
    state = memory = np.zeros((runs, width, rows), inputs.dtype)
    step_backs = []
    for index in range(steps):
        states[:, :width, index] = state
        state, memory, step_back = step(from_inputs[index], by_gate @ states[:, :, index], memory)
        step_backs.append(step_back)

    def backward(by_state: Array) -> Array:
        by_state, by_memory = np.ascontiguousarray(by_state), np.zeros_like(memory)
        by_inputs, by_states = np.empty_like(from_inputs), np.empty_like(from_inputs)
        for index in reversed(range(steps)):
            by_memory = step_backs[index](by_state, by_memory, by_inputs[index], by_states[index])
            if index:
                by_state = (by_gate[..., :width].mT @ by_states[index]).sum(axis=0)
        by_inputs, by_states = (
            parts.transpose(2, 1, 3, 0, 4).reshape(runs, -1, steps * rows)
            for parts in (by_inputs, by_states)
        )
        by_matrix = by_states @ states.reshape(runs, width + 1, -1).mT
        stack.gradient(weight)[:], stack.gradient(bias)[:] = by_matrix[..., :-1], by_matrix[..., -1]
        return back(by_inputs)

    return state, backward


def _sigmoid(values: Array) -> Array:
    return 1 / (1 + np.exp(-values))


def _lstm_step(
    from_input: Array, from_state: Array, before: Array
) -> tuple[Array, Array, StepBack]:
    gates = from_input + from_state
    gates[2] *= 2
    admit, keep, half, show = gates = _sigmoid(gates)
    news = 2 * half - 1  # tanh
    memory = keep * before + admit * news
    shown = np.tanh(memory)

    def back(by_state: Array, by_memory: Array, by_input: Array, by_from_state: Array) -> Array:
        by_memory = by_memory + by_state * show * (1 - shown * shown)
        np.multiply(by_memory, news, out=by_input[0])
        np.multiply(by_memory, before, out=by_input[1])
        np.multiply(by_memory, 4 * admit, out=by_input[2])
        np.multiply(by_state, shown, out=by_input[3])
        by_input *= gates * (1 - gates)
        by_from_state[:] = by_input
        return by_memory * keep

    return show * shown, memory, back


def _gru_step(from_input: Array, from_state: Array, before: Array) -> tuple[Array, Array, StepBack]:
    """A GRU's memory is its state."""
    reset, keep = gates = _sigmoid(from_input[:2] + from_state[:2])
    news = np.tanh(from_input[2] + reset * from_state[2])
    change = before - news
    state = news + keep * change

    def back(by_state: Array, by_memory: Array, by_input: Array, by_from_state: Array) -> Array:
        by_state = by_state + by_memory
        kept = by_state * keep
        by_news = np.multiply(by_state - kept, 1 - news * news, out=by_input[2])
        np.multiply(by_news, from_state[2], out=by_input[0])
        np.multiply(by_state, change, out=by_input[1])
        by_input[:2] *= gates * (1 - gates)
        by_from_state[:2] = by_input[:2]
        np.multiply(by_news, reset, out=by_from_state[2])
        return kept

    return state, state, back
