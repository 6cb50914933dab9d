"""What torch cannot do through a hand-written gradient, refused rather than done wrongly."""

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from qhead.base.errors import QheadError


def refuse_second_derivatives() -> None:
    """Call in a backward pass, which records a graph only if it is to be differentiated again."""
    if torch.is_grad_enabled():
        raise QheadError("This backend gives first derivatives only. Leave create_graph off.")


def refuse_recording(*tensors: Tensor) -> None:
    """Call before a kernel that torch cannot see into: a trace or a tangent would be all zeros."""
    if torch.jit.is_tracing() or any(unpack_dual(it).tangent is not None for it in tensors):
        raise QheadError("The fast simulator supports neither tracing nor forward-mode gradients.")
