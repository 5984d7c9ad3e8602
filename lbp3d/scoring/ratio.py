"""The fitted function from evidence to a log likelihood ratio."""

import math
from dataclasses import dataclass, replace

import numpy as np

_FEWEST_IN_TAIL = 5


@dataclass(frozen=True, eq=False)
class LikelihoodRatio:
    """A weighted sum of the similarities, whose weights and bias a small network takes from the context.

    The weights are positive, so a closer match always scores higher, with no ceiling.

    Attributes:
        context_range: (2, C), the least and most of each context value that it was fitted on.
        hidden, hidden_bias: (C, H) and (H,), the first layer, on values scaled to that range.
        output, output_bias: (H, S + 1) and (S + 1,), which give the S weights and then the bias.
        tail: (a, b) such that a stranger exceeds a − b·ln(p) in a share p of comparisons.
    """

    context_range: np.ndarray
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    tail: np.ndarray

    def __call__(self, similarities: np.ndarray, context: np.ndarray) -> np.ndarray:
        outputs = self.activations(context) @ self.output + self.output_bias
        return np.einsum("ij,ij->i", np.exp(outputs[:, :-1]), similarities) + outputs[:, -1]

    def scaled(self, context: np.ndarray) -> np.ndarray:
        """From −1 to 1. It is clipped, since the network knows nothing of what lies beyond."""
        least, most = self.context_range
        return np.clip(2 * (context - least) / (most - least) - 1, -1, 1)

    def activations(self, context: np.ndarray) -> np.ndarray:
        return np.tanh(self.scaled(context) @ self.hidden + self.hidden_bias)

    def threshold(self, rate: float) -> float:
        """The score that a stranger reaches in this share of single comparisons."""
        return float(self.tail[0] - self.tail[1] * math.log(rate))

    def excess_of(self, strangers: np.ndarray, people: np.ndarray) -> float:
        """How far the threshold must rise to name 1% of these best scores, from galleries of so many people.

        Too few scores to show their top 1% are extrapolated along the tail.
        """
        rate = float(np.clip(_FEWEST_IN_TAIL / len(strangers), 0.01, 0.3))
        return float(np.quantile(strangers + self.tail[1] * np.log(rate / people), 1 - rate) - self.tail[0])

    def shifted(self, change: float) -> "LikelihoodRatio":
        """With its threshold raised by so much."""
        return replace(self, tail=self.tail + np.array([change, 0]))
