import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, entropy
from sklearn.tree import DecisionTreeClassifier

from prpy import *
from prpy.classifiers.trees import growth, splits
from prpy.classifiers.trees import tree as trees

IMPURITIES = {"infcrit": lambda p: entropy(p, base=2), "gini": lambda p: 1 - p @ p, "miscls": lambda p: 1 - p.max()}


def mixed(seed, m=70, classes=3):
    """Ties, missing values, infinities and categories."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=m), "b": rng.integers(5, size=m) * 1.0, "c": rng.choice([*"pqrst"], m)})
    frame.loc[:1, "a"] = [np.inf, -np.inf]
    return prdataset(frame.mask(rng.random(frame.shape) < 0.1), rng.integers(classes, size=m))


def best_gain(values, nlab, weights, crit, categorical):
    """By trying every split."""

    def cost(rows):
        counts = np.bincount(nlab[rows], weights[nlab[rows]])
        return counts.sum() * IMPURITIES[crit](counts / counts.sum())

    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    if not categorical:
        ways = [[values <= t, values > t] for t in distinct[:-1]]
    elif crit == "gini":
        groups = (g for size in range(1, len(distinct)) for g in itertools.combinations(distinct, size))
        ways = [[np.isin(values, g), known & ~np.isin(values, g)] for g in groups]
    else:
        ways = [[values == v for v in distinct]] * (len(distinct) > 1)
    return max(((cost(known) - sum(map(cost, split))) / weights[nlab].sum() for split in ways), default=None)


def members(W, A):
    """Each node with its training rows, worked out from the conditions that are printed."""
    frame, nodes, rows = A.to_frame(), list(W.walk()), {0: np.arange(len(A))}
    for node in nodes:
        children = [child for child in nodes if child.parent == node.number]
        if children:
            values = frame[node.feature].iloc[rows[node.number]]
            meets = [
                values.isin(c.categories)
                if c.categories
                else values > c.above
                if c.up_to is None
                else values <= c.up_to
                for c in (child.condition for child in children)
            ]
            meets[np.argmax([met.sum() for met in meets])] |= values.isna()
            rows |= {child.number: rows[node.number][met] for child, met in zip(children, meets, strict=True)}
        yield node, rows[node.number]


def test_golf_by_hand():
    A = golf()
    W = A * treec
    table = W.splits(0)
    expected = [[0.2467, 1.5774, 0.1564], [0.1134, 0.3712, 0.3055], [0.1022, 0.9403, 0.1087], [0.0481, 0.9852, 0.0488]]
    np.testing.assert_allclose(table.to_frame().drop(columns="split"), expected, atol=5e-5)
    assert table.impurity == pytest.approx(0.9403, abs=5e-5)
    assert (table.split["Temp"], table.split["Humidity"], table.chosen) == ("<= 84", "<= 82.5", "Outlook")
    assert [W.splits(2).gain["Windy"], W.splits(3).gain["Humidity"]] == pytest.approx([0.9710] * 2, abs=5e-5)
    assert "Outlook = overcast: Play (4)" in str(W)
    assert A * W * testc == 0
    day = pd.DataFrame({"Windy": ["true"], "Outlook": ["foggy"], "Temp": [70], "Humidity": [80]})
    # Of 14 days 4 are overcast, and end in Play (4); the others end in NoPlay (2) and NoPlay (3). That is 9 in all.
    np.testing.assert_allclose(+(day * W), [[(9 * 10 / 14 + 1) / 11, (9 * 4 / 14 + 1) / 11]])


@pytest.mark.parametrize("U", [treec, dtc, id3c, c45c])
def test_gain_and_gain_ratio_give_the_textbook_golf_tree(U):
    W = golf() * U
    assert W.rules() == [
        "if Outlook = overcast then Play (4)",
        "if Outlook = rain and Windy = false then Play (3)",
        "if Outlook = rain and Windy = true then NoPlay (2)",
        "if Outlook = sunny and Humidity <= 77.5 then Play (2)",
        "if Outlook = sunny and Humidity > 77.5 then NoPlay (3)",
    ]
    assert (W.leaves, W.depth) == (5, 2)


def test_id3_falls_for_a_name_and_c45_does_not():
    A = prdataset(golf().to_frame().assign(Day=[f"day {i}" for i in range(14)]), "label")
    assert (A * id3c).splits().chosen == "Day"
    assert (A * c45c).rules() == (golf() * c45c).rules()
    assert (A * c45c).splits().information["Day"] == pytest.approx(np.log2(14))
    assert (A[:, ["Day"]] * dtc).leaves == 14


def test_cart_sets_overcast_against_the_rest():
    W = golf() * cartc
    assert [node.branch for node in W.walk(1)] == ["", "Outlook = overcast", "Outlook in {rain, sunny}"]
    assert [W.splits().impurity, W.splits().gain["Outlook"]] == pytest.approx([0.4592, 0.1020], abs=5e-5)


@pytest.mark.parametrize("crit", IMPURITIES)
@pytest.mark.parametrize("prior", [None, [0.6, 0.3, 0.1]])
def test_every_node_has_the_best_split(crit, prior, monkeypatch):
    monkeypatch.setattr(trees, "_coarsened", lambda tree, *_: tree)  # this is about the grower
    A = prdataset(mixed(1, 50), prior=prior)
    W, weights = A * dtc(crit), A.prior / A.classsizes
    for node, rows in members(W, A):
        assert node.counts == dict(zip(*np.unique(A.labels[rows], return_counts=True), strict=True))
        gains = {
            name: best_gain(A.data[rows, f], A.nlab[rows], weights, crit, name == "c") for f, name in enumerate("abc")
        }
        gains = {name: gain for name, gain in gains.items() if gain is not None}
        if node.feature:
            assert W.splits(node.number).gain == pytest.approx(gains, abs=1e-6)
            assert gains[node.feature] == pytest.approx(max(gains.values()), abs=1e-9)
        else:
            assert len(node.counts) == 1 or not gains


@pytest.mark.parametrize(("classes", "categories"), [(2, 11), (5, 9)])
def test_categories_are_split_into_the_best_two_groups(classes, categories):
    rng = np.random.default_rng(0)
    A = prdataset(rng.integers(categories, size=200).astype(str).astype(object) + "x", rng.integers(classes, size=200))
    expected = best_gain(A.data[:, 0], A.nlab, np.ones(classes), "gini", True)
    assert (A * stumpc("gini")).splits().gain["feature 0"] == pytest.approx(expected)


@pytest.mark.parametrize("U", [treec, cartc, randomforestc(20, seed=0)])
def test_many_categories_and_classes(U):
    codes = np.arange(3000) % 300
    A = prdataset([f"town {code}" for code in codes], codes % 7)
    assert A * (A * U) * testc == 0


@pytest.mark.parametrize("data", [breast, wine, digits])
@pytest.mark.parametrize(("crit", "theirs"), [("infcrit", "entropy"), ("gini", "gini")])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_top_levels_are_those_of_scikit_learn(data, crit, theirs, weighted):
    A = data()
    c = len(A.lablist)
    A = prdataset(A, prior=np.full(c, 1 / c) if weighted else None)
    W = A * dtc(crit, depth=2)
    options = {"criterion": theirs, "max_depth": 2, "class_weight": "balanced" if weighted else None}
    peers = (DecisionTreeClassifier(**options, random_state=seed).fit(+A, A.labels) for seed in range(8))
    peer = next((peer for peer in peers if (peer.predict(+A) == A * W * labeld).all()), None)  # its ties are random
    assert peer is not None
    assert [sum(node.counts.values()) for node in W.walk()] == peer.tree_.n_node_samples.tolist()
    np.testing.assert_allclose(np.sort(W.importances), np.sort(peer.feature_importances_), atol=1e-6)


def test_a_full_tree_is_as_good_as_that_of_scikit_learn():
    train, test = gendat(digits(), 0.5, seed=0)
    peer = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(+train, train.labels)
    W = train * treec
    assert train * W * testc == 0
    assert test * W * testc < 1 - peer.score(+test, test.labels) + 0.02
    assert abs(W.leaves - peer.get_n_leaves()) <= 4


def test_a_split_that_gains_nothing_is_still_made():
    A = prdataset([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 2, 2, 1])
    assert A * (A * treec) * testc == 0


def test_ties_go_to_the_first_feature_and_the_lowest_threshold():
    A = prdataset(np.tile(np.arange(6.0), (2, 1)).T, [1, 1, 2, 2, 1, 1])
    assert (A * stumpc).rules()[0] == "if feature 0 <= 1.5 then 1 (2)"


def test_objects_that_are_alike_end_the_growth():
    np.testing.assert_allclose(+(prdataset([0]) * treec(prdataset([0, 0, 1], [1, 2, 2]))), [[0.5, 0.5]])
    W = prdataset([[1, None], [1, None]], ["a", "b"]) * treec
    assert (W.rules(), W.leaves, W.depth) == (["always a (2, 1 wrong)"], 1, 0)
    with pytest.raises(ValueError, match="single leaf"):
        W.splits()


def test_a_missing_or_new_value_above_the_leaves_gets_the_confidences_of_its_node():
    A = prdataset([["r"], ["g"], ["b"]] * 2, ["y", "n", "y"] * 2)
    W = A * treec
    assert A * W * testc == 0
    assert W.text() == "feature 0 = b: y (2)\nfeature 0 = g: n (2)\nfeature 0 = r: y (2)"
    np.testing.assert_allclose(+(prdataset([["k"], [None], ["g"]]) * W), [[3 / 8, 5 / 8]] * 2 + [[3 / 4, 1 / 4]])
    np.testing.assert_allclose(+(A[2] * (A[:2] * treec)), [[0.5, 0.5]])
    np.testing.assert_allclose(+(prdataset([["sunny", 70, None, "true"]]) * (golf() * treec)), [[4 / 7, 3 / 7]])


@pytest.mark.parametrize("U", [treec, randomforestc(10, seed=0)])
@pytest.mark.parametrize(("scale", "offset"), [([1e-9, 1e9], 0), (1, 1e9)])
def test_units_and_offsets_do_not_matter(U, scale, offset):
    A, B = gendatb([200, 200], seed=0), gendatb(seed=1)
    np.testing.assert_array_equal((B * scale + offset) * ((A * scale + offset) * U) * labeld, B * (A * U) * labeld)


def test_neighbouring_floats_and_infinities_are_told_apart():
    A = prdataset([-np.inf, -1e308, 1, np.nextafter(1, 2), 1 + 4.5e-16, 1.7e308, np.inf], [1, 2, 1, 2, 1, 2, 1])
    assert A * (A * treec) * testc == 0


def test_a_tree_of_3000_levels():
    A = prdataset(range(3000), [0, 1] * 1500)
    W = pickle.loads(pickle.dumps(A * treec))
    assert A * W * testc == 0
    assert (W.depth, W.leaves, W.rules()[7]) == (2999, 3000, "if 6.5 < feature 0 <= 7.5 then 1 (1)")
    assert len(str(W)) < 5000 and "2,999 levels" in str(W)
    assert W.text().count("\n") == 2 * 2999 - 1
    assert (A * treec(prune=-1)).leaves < 3000


def test_growth_may_pause_and_outgrow_its_arrays():
    A = mixed(0, 400)
    problem = growth.growth_problem(A.data, A.nlab, np.array([0, 0, 5]), np.ones(3), splits.GINI)
    cramped = growth.Grower(problem)
    cramped.tree = growth.Grown(*(part[:6].copy() for part in cramped.tree))
    for found, expected in zip(cramped.grow()[:3], growth.Grower(problem).grow(), strict=False):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("U", [treec, randomforestc(1000)])
def test_ctrl_c_ends_a_fit_that_would_take_minutes(U, press_ctrl_c):
    A = prdataset(np.arange(300_000), np.arange(300_000) % 2)
    A[:10] * U
    with pytest.raises(KeyboardInterrupt):
        press_ctrl_c(after=0.2)
        A * U
    assert golf() * (golf() * U) * testc == 0


def test_priors_weigh_the_objects():
    A = prdataset([0, 0, 0, 0, 1], [1, 1, 1, 2, 1], prior=[0.2, 0.8])
    for U in (dtc, treec):  # the objects weigh 1/4 and 4, and the one split saves too little
        np.testing.assert_allclose(+(A[0] * (A * U)), [[2 / 7, 5 / 7]])


@pytest.mark.parametrize("U", [dtc, treec, stumpc, c45c, randomforestc(20, seed=0), adaboostc(n=20, seed=0)])
def test_a_class_with_prior_0_is_never_chosen(U):
    labels = iris() * (prdataset(iris(), prior=[0, 0.5, 0.5]) * U) * labeld
    assert set(labels) == {"versicolor", "virginica"}


@pytest.mark.parametrize(
    "U",
    [treec, cartc, stumpc, c45c, randomforestc(seed=0), adaboostc(seed=0), baggingc(treec, 15, seed=0), rsscc(treec)],
)
def test_equal_priors_lift_the_recall_of_a_rare_class(U):
    # For unit normals 2 apart, Bayes' rule finds 32 % of a class with prior 0.05, and 84 % of each with equal priors.
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [1900, 100])
    A = prdataset(rng.normal(size=(2000, 2)) + np.outer(labels, [2, 0]), labels)
    common, rare = (prdataset(rng.normal(size=(2000, 2)) + mean) for mean in ([0, 0], [2, 0]))
    plain, balanced = A * U, setprior(A, 0) * U
    assert (rare * plain * labeld).mean() < 0.45 and (rare * balanced * labeld).mean() > 0.65
    assert (common * balanced * labeld).mean() < 0.25


def test_mild_priors_leave_the_leaves_pure_and_a_lone_object_costs_no_class():
    A = setprior(gendats([60, 40], seed=0), 0)
    assert A * (A * treec) * testc == 0
    A = setprior(prdataset(range(201), [0] * 100 + [1] * 100 + [2]), 0)
    assert A * (A * treec) * testc == 0


@pytest.mark.parametrize("U", [treec, c45c, cartc, treec(prune=-1, depth=4)])
def test_a_missing_value_goes_down_all_branches(U):
    A = mixed(2, 300)
    W = A * U
    nodes = list(W.walk())
    sizes = {node.number: sum(node.counts.values()) for node in nodes}

    def ends(node, row, share):
        children = [child for child in nodes if child.parent == node.number]
        if children and pd.isna(row[node.feature]):
            return [end for c in children for end in ends(c, row, share * sizes[c.number] / sizes[node.number])]
        for child in children:
            c, x = child.condition, row[node.feature]
            if x in c.categories if c.categories else x > c.above if c.up_to is None else x <= c.up_to:
                return ends(child, row, share)
        return [(share, sizes[node.number], np.array([node.counts.get(j, 0) for j in range(3)]))]

    B = mixed(3, 100)
    for (_, row), found in zip(B.to_frame().iterrows(), +(B * W), strict=True):
        reached = ends(nodes[0], row, 1)
        n, p = sum(size for _, size, _ in reached), sum(share * counts / size for share, size, counts in reached)
        np.testing.assert_allclose(found, (n * p + 1) / (n + 3))


@pytest.mark.parametrize("U", [treec, treec("miscls"), stumpc, dtc, id3c, c45c, cartc])
@pytest.mark.parametrize("prior", [None, [0.7, 0.2, 0.1]])
def test_the_order_of_rows_and_of_named_columns_changes_nothing(U, prior):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(120, 4)), columns=[*"dbca"]).assign(e=rng.choice([*"pqrs"], 120))
    frame = frame.assign(twin=frame.b).mask(rng.random((120, 6)) < 0.05).assign(y=rng.integers(3, size=120))
    train, test = frame[:60], frame[60:].drop(columns="y")
    expected = +(test * (prdataset(train, "y", prior) * U))
    for _ in range(5):
        shuffled = train.iloc[rng.permutation(60), rng.permutation(7)]
        np.testing.assert_array_equal(test * (prdataset(shuffled, "y", prior) * U), expected)


@pytest.mark.parametrize("U", [treec, c45c, cartc, randomforestc(10, seed=0)])
def test_rounding_noise_is_never_split_on(U):
    A = prdataset([[0.3, -0.3, 1], [0.1 + 0.2, -0.1 - 0.2, 2]] * 10 + [[None, None, 2]], [1, 2] * 10 + [1])
    assert (A * U).importances.tolist() == [0, 0, 1]


@pytest.mark.parametrize("U", [treec, cartc, dtc])
def test_repeated_rows_give_the_same_splits(U):
    A = mixed(0)
    assert [node.branch for node in (concat([A, A]) * U).walk()] == [node.branch for node in (A * U).walk()]


def test_random_features_follow_the_seed():
    A = wine()
    first, again, other = (A * dtc(nfeat=2, seed=seed) for seed in (1, 1, 2))
    assert first.rules() == again.rules() != other.rules()
    assert len(first.splits().gain) == 2
    assert A * first * testc == 0


def test_pessimistic_pruning_by_hand():
    # Three leaves are charged 1.5 + 1.2 errors. As one leaf, two strays cost 2.5 and three 3.5.
    for strays, leaves in (2, 1), (3, 3):
        A = prdataset(range(20 + strays), [1] * 10 + [2] * strays + [1] * 10)
        assert (A * treec(prune=-1)).leaves == (A * dtc(prune="prunep")).leaves == leaves


def test_a_split_must_pass_the_chi_squared_test():
    A = golf()[:, ["Outlook"]]
    test = chi2_contingency([[0, 4], [2, 3], [3, 2]])
    assert [(A * treec(prune=test.statistic + shift)).leaves for shift in (-1e-6, 1e-6)] == [3, 1]
    assert [(A * dtc(chi2=1 - test.pvalue + shift)).leaves for shift in (-1e-6, 1e-6)] == [3, 1]


def test_pruning_against_a_test_set_keeps_what_helps_there():
    days = [["rain", 70, 70, "true"], ["rain", 70, 70, "false"], ["sunny", 70, 70, "true"], ["sunny", 70, 90, "true"]]
    W = golf() * treec(prune=-2, T=prdataset(days, ["Play", "Play", "Play", "NoPlay"]))
    assert W.rules()[1] == "if Outlook = rain then Play (5, 2 wrong)"
    assert (W.leaves, W.splits(3).chosen) == (4, "Humidity")


def test_pruning_helps_on_overlapping_classes():
    A, T, B = (gendats([500, 500], seed=seed) for seed in range(3))
    full = A * treec
    for U in treec(prune=-1), treec(prune=-2, T=T), treec(prune=10), dtc(prune="prunet", T=T), dtc(chi2=0.999), c45c:
        W = A * U
        assert W.leaves == len(W.rules()) < full.leaves / 2
        assert B * W * testc < B * full * testc


def test_names_survive_empty_classes_and_odd_text():
    A = prdataset([["<b>"], ["$$"], ["{}"]], ["_a", "=1", "z"], featlab=["<i>"])[:2]
    W = A * treec
    assert W.rules() == ["if <i> = $$ then =1 (1)", "if <i> = <b> then _a (1)"]
    assert "&lt;i&gt;" in W.splits()._repr_html_()


def test_large_trees_and_tables_print_briefly():
    W = prdataset(np.random.default_rng(0).normal(size=(1500, 40)), np.arange(1500) // 3) * treec
    assert str(W).count("\n") <= 101
    assert "and 10 more" in repr(W.splits())


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: treec(prune=-2), "needs both options"),
        (lambda: dtc(T=golf()), "needs both options"),
        (lambda: treec(prune=-3), "-1, -2 or a number"),
        (lambda: treec("maxcrit"), "'infcrit', 'igr'"),
        (lambda: iris() * dtc(nfeat=5), "only 4 features"),
        (lambda: iris() * treec(prune=-2, T=wine()), "4 features, but this dataset has 13"),
        (lambda: iris() * treec(prune=-2, T=prdataset(+iris())), "T needs objects of its classes"),
        (lambda: (golf() * treec).splits(1), "The nodes that do are 0, 2, 3"),
    ],
)
def test_mistakes_are_explained(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_on_rectangles_a_small_tree_beats_centroids():
    A, B = gendatrect([300, 300], seed=0), gendatrect([1000, 1000], seed=1)
    W = A * treec
    assert W.leaves <= 12
    assert B * W * testc < 0.02 < 0.1 < B * (A * centroidc(W.leaves, seed=0)) * testc
