"""scatterd, plotc and surfaces: what is drawn, and where."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.path import Path

from prpy import *
from prpy.plotting.canvas import drawn
from prpy.plotting.styles import COLOURS
from prpy.plotting.tracing import trace_plane


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def pieces(line):
    """The stretches of a line between the gaps."""
    points = line.get_xydata()
    return [part[:-1] for part in np.split(points, np.flatnonzero(np.isnan(points[:, 0])) + 1) if len(part) > 1]


def looks(ax):
    return [(to_hex(p.get_facecolor()[0]), p.get_paths()[0].vertices.tobytes()) for p in drawn(ax, "objects")]


def region_colours(ax, X):
    """The colour of the one patch that holds each point. A hole is a loop within a loop."""
    [tints] = drawn(ax, "region")
    inside = [sum(Path(loop).contains_points(X) for loop in path.to_polygons()) % 2 for path in tints.get_paths()]
    assert (np.sum(inside, axis=0) == 1).all()
    return [to_hex(tints.get_facecolor()[i]).upper() for i in np.argmax(inside, axis=0)]


def test_a_scatter_plot_holds_each_class_under_its_name():
    A = iris()[:, 2:]
    ax = scatterd(A, "legend")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("petal length", "petal width")
    assert legend(ax) == ["setosa", "versicolor", "virginica"]
    for points, X in zip(ax.collections, A.classes(), strict=True):
        np.testing.assert_array_equal(points.get_offsets(), X)


def test_a_class_keeps_its_look_when_others_are_left_out():
    A = iris()[:, :2]
    assert looks(scatterd(A[50:])) == looks(scatterd(A))[1:]


def test_twenty_classes_have_twenty_colours():
    ax = scatterd(prdataset(np.arange(40).reshape(20, 2), range(20)))
    assert len({shade for shade, _ in looks(ax)}) == 20


def test_one_three_and_more_features():
    A = iris()
    rows = [set(points.get_offsets()[:, 1]) for points in scatterd(A[:, 0]).collections]
    assert len(set.union(*rows)) == len(rows) == 3
    assert scatterd(A, 3).get_zlabel() == "petal length"
    grid = scatterd(A)
    np.testing.assert_array_equal(grid[13].collections[0].get_offsets(), A.data[:50, [1, 3]])
    assert (len(grid), grid[13].get_xlabel(), grid[12].get_ylabel()) == (16, "sepal width", "petal width")


def test_bare_vectors_and_lists_are_data():
    assert scatterd(np.array([3, 5])).collections[0].get_offsets()[:, 0].tolist() == [3, 5]
    assert scatterd([[0, 1], [2, 3]]).collections[0].get_offsets().tolist() == [[0, 1], [2, 3]]


def test_every_class_of_a_crowd_shows():
    ax = scatterd(gendatm([5000] * 8, seed=1), legend=False)
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[..., :3] / 255
    assert all((abs(pixels - to_rgb(shade)).max(axis=2) < 0.02).sum() > 100 for shade in COLOURS[:8])


@pytest.mark.filterwarnings("error")
def test_the_usual_last_words_of_a_script_do_no_harm(tmp_path):
    scatterd(gendatb())
    plt.tight_layout()
    plt.savefig(tmp_path / "bananas.svg")
    assert "feature 0" in (tmp_path / "bananas.svg").read_text()


def test_unlabelled_objects_missing_values_and_categories_are_drawn():
    ax = scatterd(prdataset([[0, "x"], [np.nan, "y"], [2, "y"]], ["a", "a", None]))
    assert legend(ax) == ["unlabelled", "a"]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["x", "y"]


def test_labels_are_shown_literally():
    labels = ["$$", "$x$", "<b>", "_a"]
    A = prdataset([[0, 0], [0, 1], [1, 0], [1, 1]], labels, featlab=["$\\bad{$", "y"], name="$$")
    ax = plotc(A * setname(nmc, "_$$"), ax=scatterd(A))
    for figure in (ax.figure, surfaces(A, setname(nmc, "$$")).figure, plotconf(A, A * nmc).figure, plotf(A).figure):
        figure.canvas.draw()
    assert [text.replace("\\$", "$") for text in legend(ax)] == [*labels, "_$$"]


def test_hundreds_of_classes_get_a_short_legend():
    A = prdataset(np.random.default_rng(0).normal(size=(100, 2)), range(100))
    entries = legend(plotc(A * nmc, resolution=30, ax=scatterd(A)))
    assert (len(entries), entries[-1]) == (40, "nmc")
    assert "(62 more)" in entries


def test_three_means_give_three_single_lines_that_meet():
    means = np.array([[0, 0], [4, 0], [2, 3]])
    A = prdataset(means, [1, 2, 3])
    lines = pieces(plotc(A * nmc, ax=scatterd(A)).lines[0])
    assert len(lines) == 3
    for line in lines:
        assert min(np.hypot(*(line[[0, -1]] - [2, 5 / 6]).T)) < 0.02
        nearest = np.sort(np.linalg.norm(line[1:-1, None] - means, axis=2))
        np.testing.assert_allclose(nearest[:, 0], nearest[:, 1], atol=2e-3)


def test_each_of_eleven_regions_holds_its_object():
    A = prdataset([(i, i % 3) for i in range(11)], range(11))
    ax = plotc(A * knnc(1), fill=True, ax=scatterd(A))
    assert len(set(looks(ax))) == 11
    assert region_colours(ax, A.data) == list(COLOURS[:11])


@pytest.mark.parametrize("U", [ldc, qdc, knnc(1), treec, parzenc])
@pytest.mark.parametrize("A", [gendatb(seed=1), gendatm([10] * 8, seed=1)], ids=["bananas", "eight"])
def test_the_points_on_the_wrong_side_are_the_errors(A, U):
    ax = plotc(A * U, "col", ax=scatterd(A))
    wrong = np.array(region_colours(ax, A.data)) != np.array(COLOURS)[A.nlab]
    assert wrong.mean() == pytest.approx(A * (A * U) * testc)


def test_a_region_thinner_than_the_grid_is_found():
    x = np.array([0, 0.50101, 0.50102, 0.50103, 1])
    A = prdataset(np.column_stack([x, [0, 1, 1, 1, 2]]), [1, 1, 2, 1, 1])
    assert len(pieces(plotc(A * treec, ax=scatterd(A)).lines[0])) == 2
    assert len(pieces(plotc(A[:, 0] * treec, ax=scatterd(A[:, 0])).lines[0])) == 2


def test_the_regions_of_any_pattern_tile_the_plot():
    pattern, side = np.random.default_rng(0).integers(4, size=(12, 12)), np.arange(12.0)
    borders = trace_plane(lambda X: pattern[*X.round().astype(int).T], side, side, np.empty((0, 2)))
    loops = [loop for own in borders.regions().values() for loop in own]
    assert all((loop[0] == loop[-1]).all() for loop in loops)
    assert sum(x[:-1] @ y[1:] - x[1:] @ y[:-1] for x, y in map(np.transpose, loops)) / 2 == pytest.approx(11 * 11)


def test_the_border_is_right_where_densities_underflow():
    ax = plt.axes(xlim=(-5, 5), ylim=(1000, 1010))
    [line] = pieces(plotc(nbayesc([[0, 0], [2, 0]])).lines[0])
    np.testing.assert_allclose(line[:, 0], 1, atol=2e-3)
    assert ax.get_ylim() == (1000, 1010)


def test_each_classifier_has_its_own_line_and_legend_entry():
    A = gendatb(seed=1)
    scatterd(A)
    plotc([A * ldc, A * qdc])
    A * ([knnc(1), ldc] * classc) * plotc
    ax = plotc(A * nmc, "r--")
    assert legend(ax) == ["1", "2", "ldc", "qdc", "knnc(k=1)", "ldc (2)", "nmc"]
    assert len({to_hex(line.get_color()) for line in ax.lines}) == 5
    assert (ax.lines[-1].get_color(), ax.lines[-1].get_linestyle()) == ("r", "--")
    assert len(plt.get_fignums()) == 1


def test_one_feature_gives_a_threshold():
    A = prdataset([0, 1, 4, 5], [1, 1, 2, 2])
    [line] = pieces(plotc(A * nmc, ax=scatterd(A)).lines[0])
    np.testing.assert_allclose(line[:, 0], 2.5)


@pytest.mark.parametrize("U", [ldc, knnc(3), polym(2) * ldc, [nmc, treec]])
def test_without_a_scatter_plot_the_axes_span_the_training_data(U):
    A = gendats(seed=1) + np.array([100, -50])
    ax = plotc(A * U)
    limits = np.array([ax.get_xlim(), ax.get_ylim()]).T
    np.testing.assert_allclose(limits, [A.data.min(axis=0), A.data.max(axis=0)], atol=1)


def test_objects_that_come_after_the_boundary_are_not_hidden():
    ax = plotc(gendats(seed=1) * ldc)
    bottom = ax.get_ylim()[0]
    assert scatterd(prdataset([[-30, 0], [0, 20]])) is ax
    assert ax.get_xlim()[0] < -30 and ax.get_ylim()[1] > 20 and ax.get_ylim()[0] == bottom


def test_a_given_classifier_is_searched_for():
    assert len(pieces(plotc(nbayesc([[100, 0], [140, 0]])).lines[0])) == 1


def test_features_are_matched_by_name():
    A = iris()[50:, 2:]
    W = A * ldc
    ax = plotc(W, fill=True, ax=scatterd(A[:, ::-1]))
    assert region_colours(ax, A.data[:, ::-1]) == [COLOURS[1 + (label == "virginica")] for label in A * W * labeld]


def test_margins_pass_through_the_ringed_support_vectors():
    A = prdataset([[0, 0], [-1, 1], [-1, -1], [2, 0], [3, 1], [3, -1]], [1, 1, 1, 2, 2, 2])
    ax = plotc(A * svc(C=100), margins=True, ax=scatterd(A))
    margins, rings = ax.collections[-2:]
    np.testing.assert_allclose(sorted(path.vertices[:, 0].mean() for path in margins.get_paths()), [0, 2], atol=0.01)
    assert sorted(rings.get_offsets().tolist()) == [[0, 0], [2, 0]]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plotc(iris() * ldc), r"trained on 4.*B = A\[:, \[0, 1\]\].*plotc\(B \* ldc\)"),
        (lambda: plotc(pcam(2) * ldc), r"plotc\(A \* \(pcam\(n=2\) \* ldc\)\)"),
        (lambda: plotc(iris() * (polym(2) * ldc)), r"trained on more.*plotc\(B \* \(polym \* ldc\)\)"),
        (lambda: plotc(gendatb()), "not data"),
        (lambda: plotc(gendatb() * pcam), "use plotm"),
        (lambda: plotc(gendatsinc() * linearr), "use plotr"),
        (lambda: plotc(gendatb() * ldc, margins=True), "two-class SVM"),
        (lambda: plotc(gendatb() * [ldc, qdc], fill=True), "surfaces"),
        (lambda: plotc(gendatb() * ldc, ax=scatterd(gendats(20, 1))), "shows 1 feature"),
        (lambda: scatterd(iris()[:0]), "no objects"),
        (lambda: scatterd(gendatb(), ax=plt.subplots(1, 2)[1]), "one matplotlib axes"),
        (lambda: surfaces(iris(), [ldc]), r"has 4.*pcam\(2\)"),
    ],
)
def test_mistakes_are_explained(draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw()


def test_plots_go_where_they_are_expected():
    A, before = gendatb(seed=1), dict(plt.rcParams)
    left, right = plt.subplot(1, 2, 1), plt.subplot(1, 2, 2)
    assert scatterd(A) is right is plotc(A * ldc)
    assert plotc(A * ldc, ax=left) is left
    assert scatterd(A).figure is not right.figure
    assert plote(A * (A * [ldc, qdc]) * testc).figure is not plotc(A * ldc).figure
    assert dict(plt.rcParams) == before


def test_surfaces_show_the_data_and_then_each_classifier_with_its_error():
    A, B = gendatb(seed=1), gendatb([150, 150], seed=2)
    data, *panels = surfaces(A, [ldc, A * knnc(1)], B)
    assert not data.lines
    for panel, U in zip(panels, [ldc, knnc(1)], strict=True):
        error = np.mean(B * (A * U) * labeld != B.labels)
        assert panel.get_title() == f"{U}\ntest error {error:.3f}"
        assert (panel.get_xlim(), panel.get_ylim()) == (data.get_xlim(), data.get_ylim())
        assert region_colours(panel, A.data) == [COLOURS[label - 1] for label in A * (A * U) * labeld]
        np.testing.assert_array_equal(panel.collections[0].get_offsets(), A.data)


@pytest.mark.parametrize("draw", [lambda A: surfaces(A[:, :2], ldc), plotf, scatterd, lambda A: scatterd(A, 2)])
def test_the_legend_is_inside_the_picture_also_as_a_notebook_crops_it(draw):
    figure = draw(iris()).figure
    figure.canvas.draw()
    [box] = [found.get_window_extent() for found in figure.legends or [figure.axes[0].get_legend()]]
    for picture in (figure.bbox, figure.get_tightbbox().transformed(figure.dpi_scale_trans)):
        assert all(picture.padded(1).contains(*corner) for corner in box.corners())
    assert not box.count_overlaps([ax.bbox for ax in figure.axes])


def test_surfaces_divide_the_axes_that_they_are_given():
    figure, (_, right) = plt.subplots(1, 2)
    assert all(ax.figure is figure and ax.get_position().x0 > 0.5 for ax in surfaces(gendatb(), [ldc, qdc], ax=right))
