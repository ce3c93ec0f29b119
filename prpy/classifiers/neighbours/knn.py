"""The k-nearest-neighbour classifier, and its error."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import class_columns
from prpy.algebra.datasets.links import Link
from prpy.algebra.mapping import Trained
from prpy.algebra.routines import sink, trainable
from prpy.algebra.support.frozen import lazy
from prpy.algebra.support.options import Count
from prpy.algebra.training import training_set
from prpy.classifiers.neighbours.votes import MOST_PROBES, best_k, best_k_without_each, share_nearness, share_votes
from prpy.evaluation.measures.errors import testc
from prpy.linalg.arrays import Indices, Matrix, by_rows, require_memory
from prpy.linalg.neighbours.search import Metric, Search, least_distances
from prpy.linalg.scatter import class_members
from prpy.messages import counted


@dataclass(frozen=True)
class NeighbourRule(Trained):
    """A mapping that consults the k nearest training objects."""

    data: Matrix
    k: int
    metric: Metric

    @lazy
    def search(self) -> Search:
        """The search among the training objects."""
        return Search(self.data, self.metric)


@dataclass(frozen=True)
class NeighbourVotes(NeighbourRule):
    """Each class's confidence is its votes among the k nearest training objects plus one, over k + c."""

    nlab: Indices
    classes: int

    def apply(self, X: Matrix | None) -> Matrix:
        """The confidences for the rows of X; without X, for each training object by the others."""
        count = len(self.data if X is None else X)
        require_memory(count * self.classes, f"A result of {count:,} by {self.classes:,}")
        out = np.empty((count, self.classes))
        self.search.collect(lambda queries, found: share_votes(queries, found.rows, self.nlab, out), self.k, X)
        return out


@dataclass(frozen=True)
class NearestMembers(NeighbourVotes):
    """For k = 1, where votes would say little, confidences come from the distance to each class's nearest member."""

    @lazy
    def searches(self) -> list[tuple[Indices, Search]]:
        """For each class its rows, and the search among them."""
        return [(rows, Search(self.data[rows], self.metric)) for rows in class_members(self.nlab, self.classes)]

    @lazy
    def by_class(self) -> tuple[Indices, Search]:
        """The classes in rising order, and a search in that order, in which a tie goes to the first class."""
        order = np.concatenate(class_members(self.nlab, self.classes))
        return self.nlab[order], Search(self.data[order], self.metric)

    def decide(self, A: Dataset) -> Indices:
        """Labels take one search, where confidences take one for each class."""
        nlab, search = self.by_class
        return nlab[search.nearest(1, A.data).rows[:, 0]]

    def apply(self, X: Matrix | None) -> Matrix:
        return self._held_out() if X is None else self._shares(self._distances(X))

    def _held_out(self) -> Matrix:
        D, alone = self._distances(self.data), []
        for j, (rows, search) in enumerate(self.searches):
            if len(rows) > 1:
                D[rows, j] = search.radii(2, search.given)  # the nearest is the object itself
            else:
                alone.append((rows[0], np.arange(self.classes) != j))
        out = self._shares(D)
        for row, others in alone:
            out[row, others] = self._shares(D[row, others][None])
        return out

    def _distances(self, X: Matrix) -> Matrix:
        return least_distances([search for _, search in self.searches], X)

    def _shares(self, D: Matrix) -> Matrix:
        return by_rows(share_nearness, D if self.metric == "euclidean" else D * D, D.shape[1])


def require_neighbours(who: str, k: int, available: int, whose: str = "the training set") -> None:
    """Refuse a k that is larger than the number of objects that could be neighbours."""
    if k > available:
        raise ValueError(f"{who} needs {counted(k, 'neighbour')}, but {whose} offers {available:,}. Use a smaller k.")


def held_out_outputs(A: Dataset, scores: Matrix, link: Link = Link.IDENTITY) -> Dataset:
    """A's objects with their leave-one-out scores. An object alone in its class takes that class with it."""
    alone = np.flatnonzero(A.classsizes[A.nlab] == 1)
    scores[alone, A.nlab[alone]] = -np.inf
    link = Link.PADDED if len(alone) and link is Link.IDENTITY else link
    return A.with_data(scores, class_columns(A.lablist), link)


def keeps_two_classes(A: Dataset) -> bool:
    """Whether a classifier can still be trained without any one object."""
    return len(A.lablist) > 2 or A.classsizes.min() > 1


def error_fraction(D: Dataset) -> Any:
    """The share of wrong decisions, whatever priors D has."""
    return testc(D.with_objects(D.objects.with_prior(None)))


def _rule(A: Dataset, k: int, metric: Metric) -> NeighbourVotes:
    return (NearestMembers if k == 1 else NeighbourVotes)(A.data, k, metric, A.nlab, len(A.lablist))


def _leave_one_out(A: Dataset, k: int | None, metric: Metric) -> Dataset | None:
    if not keeps_two_classes(A) or (k or 1) >= len(A) or (k is None and len(A) - 1 > MOST_PROBES):
        return None
    c = len(A.lablist)
    if k is None:
        ks, rows = best_k_without_each(Search(A.data, metric), A.nlab, c)
        scores = _rule(A, 1, metric).apply(None) if ks.min() == 1 else np.empty((len(A), c))
        for chosen in np.unique(ks[ks > 1]):
            queries = np.flatnonzero(ks == chosen)
            share_votes(queries, rows[queries, :chosen].astype(np.intp), A.nlab, scores)
    else:
        ks, scores = np.full(len(A), k), _rule(A, k, metric).apply(None)
    fewer_classes = (A.classsizes[A.nlab] == 1) & (ks > 1)
    scores[fewer_classes] *= ((ks + c) / (ks + c - 1))[fewer_classes, None]
    return held_out_outputs(A, scores)


@trainable(role="classifier", leave_one_out=_leave_one_out)
def knnc(A: Dataset, k: Count | None = None, metric: Metric = "euclidean") -> NeighbourVotes:
    """The k-nearest-neighbour rule: a class with n of the k nearest objects has confidence (n + 1) / (k + c).

    For k = 1 it is (1 - D / sum of D) / (c - 1), with D the squared distance to the class's nearest member.
    Equal confidences go to the first class, and of objects at the same distance the first one is the nearer.
    Priors are ignored. The features' units matter: consider `scalem('variance') * knnc`.

    Parameters
    ----------
    k
        By default the smallest k with the fewest leave-one-out errors, kept as `W.k`. Up to m = 5,000 objects every
        k is tried; beyond that, k up to 25,000,000 / m or the root of m, with the errors of at most 20,000 objects.
    metric
        'euclidean', 'cityblock', 'cosine' (1 - cos) or 'chebyshev'.

    Examples
    --------
    >>> A = prdataset([0, 1, 2, 6, 7], ["a", "a", "b", "b", "b"])
    >>> +(prdataset([0.9]) * (A * knnc(3)))
    array([[0.6, 0.4]])
    >>> (wine() * knnc).k
    1
    """
    require_neighbours("knnc", k or 1, len(A))
    return _rule(A, k or best_k(Search(A.data, metric), A.nlab, len(A.lablist)), metric)


@sink
def testk(A: Dataset, k: Count = 1, T: Dataset | None = None, metric: Metric = "euclidean") -> Any:
    """The fraction of objects that a vote of their k nearest neighbours in A gets wrong. Priors are ignored.

    Parameters
    ----------
    k, metric
        As for `knnc`. Where two classes are equally near, for k = 1 the first object wins here, not the first class.
    T
        A test set. Without it each object of A is tested on the others, among which its duplicates count.

    Examples
    --------
    >>> testk(prdataset([0, 1, 2.5, 6, 7], ["a", "a", "b", "b", "b"]))
    0.2
    """
    used = training_set(A, "testk", "classifier")
    require_neighbours("testk", k, len(used) - (T is None), "the dataset")
    W, classes = NeighbourVotes(used.data, k, metric, used.nlab, len(used.lablist)), used.lablist
    if T is None:
        return error_fraction(held_out_outputs(used, W.apply(None)))
    return error_fraction(T * W._ready("testk", A.features, class_columns(classes)))
