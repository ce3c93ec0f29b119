"""Three labs of a course, as a student would type them."""

import numpy as np
import pytest
from matplotlib.colors import to_hex

from prpy import *
from prpy.plotting.canvas import drawn


def test_first_picture():
    A = gendatb(seed=1)
    trained = [A * U for U in (ldc, qdc, knnc(3), treec)]
    scatterd(A)
    ax = plotc(trained)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["1", "2", "ldc", "qdc", "knnc(k=3)", "treec"]
    assert len({to_hex(line.get_color()) for line in ax.lines}) == 4
    (x, y), (dx, dy) = ax.lines[0].get_xydata()[0], np.diff(ax.lines[0].get_xydata()[[0, -2]], axis=0)[0]
    on_the_left = dx * (A.data[:, 1] - y) > dy * (A.data[:, 0] - x)
    wrong = np.mean(on_the_left != (A.labels == 1))
    assert min(wrong, 1 - wrong) == pytest.approx(A * trained[0] * testc)


def test_first_picture_of_eight_classes_misses_no_border():
    A = gendatm(seed=1)
    W = A * qdc
    ax = plotc(W, ax=scatterd(A))
    assert len({to_hex(points.get_facecolor()[0]) for points in drawn(ax, "objects")}) == 8
    rng = np.random.default_rng(0)
    here = rng.uniform(A.data.min(axis=0), A.data.max(axis=0), (20_000, 2))
    straddling = here[here * W * labeld != (here + 0.02) * W * labeld]
    gaps = np.nanmin(np.linalg.norm(straddling[:, None] - ax.lines[0].get_xydata(), axis=2), axis=1)
    assert len(gaps) > 100 and gaps.max() < 0.1


def test_the_accident():
    A = genmdat("gendatm", 40, [300] * 8, seed=1)
    before = A.data.copy()
    curve = clevalf(A, [fisherc, pcam(0.95) * fisherc, fisherc * fisherc], [2, 40], [50] * 8, 10, seed=1)
    np.testing.assert_allclose(curve.error.T, [[0.34, 0.34, 0.24], [0.46, 0.36, 0.44]], atol=0.03)
    ax = plote(curve, apparent=False)
    assert np.argmin([line.get_ydata() for line in ax.lines], axis=0).tolist() == [2, 1]
    np.testing.assert_array_equal(A.data, before)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_parzen_width(seed):
    A, B = (prdataset(+gendats([n, n], 1, 8, seed=seed + n)) for n in (20, 500))
    widths = [0.02, 0.1, 0.5, 2.5]
    W = A * [parzenm(h) for h in widths]
    ax = scatterd(A)
    ax.set_xlim(-15, 25)
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in plotm(W, resolution=1000).lines]
    np.testing.assert_allclose(areas, np.ones(4), atol=1e-3)
    training, held_out = ([D.scores.mean() for D in (data * W).members.values()] for data in (A, B))
    assert training == sorted(training, reverse=True)
    assert np.argmax(held_out) == 2
    assert 0.1 < (A * parzenm).h.item() < 2.5
