"""The neural networks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPClassifier

from prpy import *
from prpy.classifiers import networks

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("U", [neurc, bpxnc, lmnc, lmnc([6, 4])], ids=repr)
def test_a_curved_boundary_is_learned_in_any_units(U):
    train, test = (gendatb([150, 150], seed=seed) * [1e-6, 1e6] + 1000 for seed in (1, 2))
    assert test * (train * U(seed=1)) * testc < 0.06 < test * (train * ldc) * testc


@pytest.mark.parametrize("classes", [2, 3])
def test_the_outputs_are_those_of_the_fitted_estimator(classes, monkeypatch):
    fits, fit = [], networks._fit
    monkeypatch.setattr(networks, "_fit", lambda *arguments: fits.append(arguments) or fit(*arguments))
    A = prdataset(+wine(), wine().nlab % classes)
    W = A * lmnc([4, 3], max_iter=5)
    [(estimator, X, _)] = fits
    assert_allclose(A * W, estimator.predict_proba(X), atol=1e-12)


def test_priors_shift_the_posteriors_by_bayes_rule():
    A = gendats([30, 30], seed=1)
    equal, skewed = (+(A * (setprior(A, prior) * lmnc(seed=1))) for prior in ([0.5, 0.5], [0.9, 0.1]))
    assert_allclose(skewed[:, 0] / skewed[:, 1], 9 * equal[:, 0] / equal[:, 1])


def test_neurc_copes_with_many_objects_and_a_class_of_one():
    A = gendats([1100, 1100], d=4, seed=1)
    for B in (A, setlabels(A, np.append(A.labels[:-1], 3))):
        assert A * (B * neurc(3, seed=1)) * testc < 0.04


def test_ctrl_c_stops_training_instead_of_giving_half_a_network(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        iris() * bpxnc
