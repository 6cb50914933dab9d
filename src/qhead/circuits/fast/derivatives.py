"""The limit that both engines' backward passes share."""

import torch

from qhead.base.errors import QheadError


def refuse_second_derivatives() -> None:
    """Call in a backward pass, which records a graph only if it is to be differentiated again."""
    if torch.is_grad_enabled():
        raise QheadError("The fast simulator gives first derivatives only. Leave create_graph off.")
