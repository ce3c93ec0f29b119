"""Means and covariances: those of a dataset's classes, and those that a user gives."""

from typing import Any

import numpy as np

from prpy.algebra.datasets.convert import as_dataset, is_data, is_pandas
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.objects import Objects
from prpy.algebra.support.options import checks_options
from prpy.data.construct import prdataset
from prpy.linalg.arrays import Matrix
from prpy.linalg.moments import ClassMeans
from prpy.linalg.spectra import correlations
from prpy.messages import counted


@checks_options
def meancov(A: Any, biased: bool = False) -> tuple[Dataset, Matrix]:
    """The class means, as a dataset with A's labels and stored priors, and the covariances as a (c, k, k) array.

    The divisor is n - 1, or n if `biased`. Unlabelled data are one class.

    Examples
    --------
    >>> means, covs = meancov(prdataset([1, 3, 10, 14], ["a", "a", "b", "b"]))
    >>> (+means).ravel(), covs.ravel()
    (array([ 2., 12.]), array([2., 8.]))
    """
    A = as_dataset(A, copy=False)
    A.require_numbers("meancov")
    M = A.moments
    covariances = M.scatters / M.counts[:, None, None] if biased else M.covariances
    return Dataset(M.means, one_per_class(M), A.features), covariances


def one_per_class(M: ClassMeans) -> Objects:
    """The rows of a dataset that has an object for each class."""
    if len(M.lablist) == 0:
        return Objects.unlabelled(1)
    return Objects(np.arange(len(M.lablist)), M.lablist, None if M.prior is None else M.priors)


def mean_rows(means: Any, who: str) -> Dataset:
    """Given means as a dataset. A plain vector is one mean."""
    means = means.to_frame().T if is_pandas(means, "Series") else means
    centres = prdataset(means if is_data(means) else np.atleast_2d(means))
    centres.require_numbers(who)
    return centres


def class_centres(means: Any, who: str) -> Dataset:
    """One mean for each class, in the order of the labels; these are 1, 2, ... if `means` has none."""
    centres = mean_rows(means, who)
    if not centres.objects.labelled:
        return prdataset(centres, np.arange(1, len(centres) + 1))
    if len(centres) != len(centres.lablist) or centres.objects.has_empty_classes:
        raise ValueError(f"{who} needs one mean for each class, but got {centres!r}. Use meancov(A) to get them.")
    return centres[np.argsort(centres.nlab)]


def given_covariances(covs: Any, means: int, k: int, who: str) -> Matrix:
    """One covariance, or one for each mean, as a 3-D array. None is the identity, and a number a multiple of it."""
    given = np.asarray(1.0 if covs is None else covs, dtype=float)
    matrices = given * np.eye(k) if given.ndim == 0 else given
    matrices = matrices.reshape(-1, 1, 1) if k == 1 else matrices[None] if matrices.ndim == 2 else matrices
    if matrices.shape not in ((1, k, k), (means, k, k)):
        raise ValueError(
            f"{who} has {counted(means, 'mean')} of {counted(k, 'feature')}, so covs must have shape ({k}, {k}) "
            f"or ({means}, {k}, {k}), not {given.shape}."
        )
    for G in map(correlations, matrices):
        if not np.isfinite(G).all() or not np.allclose(G, G.T) or np.linalg.eigvalsh(G)[0] < -1e-9:
            raise ValueError(f"{who} needs covariances that are finite, symmetric and without negative eigenvalues.")
    return matrices
