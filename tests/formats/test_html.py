"""The HTML forms hold what they should, and users' text stays text."""

from html.parser import HTMLParser

import numpy as np
import pytest

from prpy import *

ODD = ["$$", "<b>x</b>", "\\(a\\)", "a & $b$"]


class Page(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(value._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_dataset_shows_its_summary_and_its_first_rows():
    A = prdataset([["sunny", 85], ["rain", np.nan]], ["no", "yes"], featlab=["Outlook", "Temp"])
    assert Page(A).texts == [repr(A), "Outlook", "Temp", "label", "0", "sunny", "85", "no", "1", "rain", "?", "yes"]


@pytest.mark.parametrize(
    "value",
    [
        prdataset(np.zeros((10_000, 300))),
        iris()[:0],
        gendatsinc(seed=1),
        prdataset([[np.nan], [1]], [None, "a"]),
        stacked([knnc(k) for k in range(1, 200)]),
    ],
)
def test_forms_stay_small(value):
    assert 0 < len(Page(value).texts) < 80


def test_the_columns_of_a_stack_are_named_by_member():
    assert Page(gendatb() * (gendatb() * [nmc, ldc])).texts[1:5] == ["nmc: 1", "nmc: 2", "ldc: 1", "ldc: 2"]


def test_a_diagram_shows_sizes_and_what_is_trained():
    texts = Page(iris() * pcam(2) * [nmc, ldc] * meanc).texts
    assert texts == ["pcam(n=2)", "trained, 4 → 2", "→", "nmc", "untrained", "ldc", "untrained", "→", "meanc", "fixed"]


def test_users_text_is_neither_markup_nor_a_formula():
    A = prdataset(np.eye(4), ODD, featlab=ODD, name=ODD[1])
    W = A * [setname(nmc, name) for name in ODD]
    for value in (A, W, A * W * testc, A * (A * nmc) * confmat):
        page = Page(value)
        assert "b" not in page.tags
        assert all(name in "".join(page.texts) for name in ODD)
        assert all(len(text) == 1 for text in page.texts if "$" in text or "\\" in text)
