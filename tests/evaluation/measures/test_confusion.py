import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import confusion_matrix

from prpy import *


def test_every_call_form_gives_scikit_learns_matrix():
    A = gendatm(seed=1)
    W = A * ldc
    true, found = A.labels, A * W * labeld
    pairs = [(true, found), (true.tolist(), found.tolist()), (pd.Series(true), found), (true[:, None], found[:, None])]
    for matrix in [A * W * confmat, confmat(A, W), confmat(A * W), *(confmat(*pair) for pair in pairs)]:
        assert_array_equal(matrix, confusion_matrix(true, found))
        assert_array_equal(pickle.loads(pickle.dumps(matrix)).to_frame(), confusion_matrix(true, found))


def test_classes_that_only_one_side_has_keep_the_diagonal_right():
    matrix = prdataset([1, 2, 2], list("bcz")) * (prdataset([0, 1, 2], list("abc")) * nmc) * confmat
    assert matrix.labels.tolist() == list("abcz")
    assert matrix.counts.tolist() == [[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0]]


def test_rejected_objects_get_a_last_column_and_unlabelled_ones_no_row():
    matrix = confmat([1, 1, 2, None], [1, None, 2, 2])
    assert matrix.counts.tolist() == [[1, 0, 1], [0, 1, 0]]
    assert matrix.columns == [1, 2, "reject"]


def test_a_stack_gets_a_matrix_for_each_member():
    A = iris()
    both = A * (A * [nmc, ldc]) * confmat
    assert_array_equal(both["ldc"], A * (A * ldc) * confmat)
    assert both.to_frame().shape == (6, 3)
    assert "nmc: true" in repr(both)


def test_many_classes_print_briefly_and_labels_stay_text():
    assert len(repr(confmat(np.arange(500), np.arange(500)))) < 2000
    assert "&lt;b&gt;" in confmat(["<b>"], ["<b>"])._repr_html_()


def test_labellings_that_do_not_match_are_refused():
    with pytest.raises(ValueError, match="got 1 for 2"):
        confmat([1, 2], [1])
    with pytest.raises(ValueError, match="same type"):
        confmat([1, 2], ["1", "2"])
    with pytest.raises(ValueError, match="no objects"):
        confmat([None], [1])
