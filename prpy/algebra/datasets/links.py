"""A classifier's outputs are kept as scores with a rising link, so that comparing them never meets underflow."""

from enum import Enum

import numpy as np

from prpy.linalg.arrays import Matrix
from prpy.linalg.scores import log_sigmoid, sigmoid


class Link(Enum):
    """How the scores that a mapping's `apply` returns become its outputs.

    Examples
    --------
    >>> Link.SIGMOID.values(np.zeros((1, 2)))
    array([[0.5, 0.5]])
    """

    IDENTITY = "identity"
    EXP = "exp"  # the scores are logarithms
    SIGMOID = "sigmoid"  # the scores are logits
    PADDED = "padded"  # the identity, but a class that had no training objects scores -inf and shows as 0

    def values(self, scores: Matrix) -> Matrix:
        """The outputs."""
        if self is Link.IDENTITY:
            return scores
        if self is Link.SIGMOID:
            return sigmoid(scores)
        with np.errstate(over="ignore"):
            return np.exp(scores) if self is Link.EXP else np.where(scores == -np.inf, 0.0, scores)

    def logs(self, scores: Matrix) -> Matrix:
        """The logarithms of the outputs."""
        if self is Link.EXP:
            return scores
        if self is Link.SIGMOID:
            return log_sigmoid(scores)
        with np.errstate(divide="ignore"):
            return np.log(self.values(scores))
