"""The one evaluator of kernels and other proximities."""

import numpy as np

from prpy.linalg.arrays import Matrix
from prpy.linalg.distances import power_sums, squared_distances
from prpy.linalg.products import product
from prpy.linalg.scores import sigmoid

KINDS = {
    "d": "distance",
    "m": "minkowski",
    "c": "city-block",
    "e": "exponential",
    "r": "radial_basis",
    "p": "polynomial",
    "h": "homogeneous",
    "s": "sigmoid",
    "o": "cosine",
    "n": "ndiff",
    "g": "hellinger",
}


def proximities(X: Matrix, Y: Matrix, kind: str, p: float) -> Matrix:
    """The proximity of each row of X to each row of Y. `kind` is a letter of `KINDS`."""
    match kind:
        case "d":
            return squared_distances(X, Y) ** (p / 2)
        case "e":
            return np.exp(np.sqrt(squared_distances(X, Y)) / -p)
        case "r":
            return np.exp(squared_distances(X, Y) / -(p**2))
        case "m":
            return power_sums(X, Y, p) ** (1 / p)
        case "c" | "n":
            return power_sums(X, Y, kind == "c")
        case "p" | "h":
            products = product(X, Y.T) + (kind == "p")
            return products**p if p % 1 == 0 else np.sign(products) * abs(products) ** p
        case "s":
            return sigmoid(product(X, Y.T) / p)
        case "o":
            return np.maximum(1 - product(unit_rows(X), unit_rows(Y).T), 0)
    if min(X.min(initial=0), Y.min(initial=0)) < 0:
        raise ValueError("The hellinger distance needs values from 0 up. Use another kind, such as 'd'.")
    return np.sqrt(squared_distances(np.sqrt(X), np.sqrt(Y)))


def unit_rows(X: Matrix) -> Matrix:
    """Each row divided by its length. A row of zeros stays as it is."""
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    return X / np.where(lengths > 0, lengths, 1)
