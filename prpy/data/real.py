"""Small classic datasets. Those of the UCI Machine Learning Repository are read offline from scikit-learn's copies."""

from typing import Any

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.data.construct import prdataset


def _load(name: str) -> Any:
    from sklearn import datasets

    return getattr(datasets, f"load_{name}")()


def iris() -> Dataset:
    """150 iris flowers of three species, measured in centimetres (E. Anderson; R. A. Fisher, 1936).

    >>> iris()
    Iris dataset, 150 by 4, 3 classes: 'setosa' (50), 'versicolor' (50), 'virginica' (50)
    """
    source = _load("iris")
    featlab = [name.removesuffix(" (cm)") for name in source.feature_names]
    return prdataset(source.data, source.target_names[source.target], featlab=featlab, name="Iris")


def wine() -> Dataset:
    """178 Italian wines of three cultivars, by 13 chemical measurements (M. Forina and others).

    >>> wine()
    Wine dataset, 178 by 13, 3 classes: 'cultivar 1' (59), 'cultivar 2' (71), 'cultivar 3' (48)
    """
    source = _load("wine")
    labels = np.array(["cultivar 1", "cultivar 2", "cultivar 3"])[source.target]
    return prdataset(
        source.data, labels, featlab=[name.replace("_", " ") for name in source.feature_names], name="Wine"
    )


def digits() -> Dataset:
    """1,797 handwritten digits as images of 8 by 8 pixels, valued 0 to 16 (E. Alpaydin and C. Kaynak).

    >>> digits().shape, digits().featsize
    ((1797, 64), (8, 8))
    """
    source = _load("digits")
    return prdataset(source.images, source.target, featlab=source.feature_names, name="Digits")


def breast() -> Dataset:
    """569 breast tumours, by 30 measurements of cell nuclei (W. Wolberg, W. N. Street and O. Mangasarian).

    >>> breast()
    Breast cancer dataset, 569 by 30, 2 classes: 'benign' (357), 'malignant' (212)
    """
    source = _load("breast_cancer")
    return prdataset(
        source.data, source.target_names[source.target], featlab=source.feature_names, name="Breast cancer"
    )


def golf() -> Dataset:
    """Fourteen days, and whether their weather suits a game (J. R. Quinlan). Outlook and Windy are categorical.

    >>> golf()
    Golf dataset, 14 by 4, 2 classes: 'NoPlay' (5), 'Play' (9)
    """
    days = [
        ["sunny", 75, 70, "true", "Play"],
        ["sunny", 80, 90, "true", "NoPlay"],
        ["sunny", 85, 85, "false", "NoPlay"],
        ["sunny", 72, 95, "false", "NoPlay"],
        ["sunny", 69, 70, "false", "Play"],
        ["overcast", 72, 90, "true", "Play"],
        ["overcast", 83, 78, "false", "Play"],
        ["overcast", 64, 65, "true", "Play"],
        ["overcast", 81, 75, "false", "Play"],
        ["rain", 71, 80, "true", "NoPlay"],
        ["rain", 65, 70, "true", "NoPlay"],
        ["rain", 75, 80, "false", "Play"],
        ["rain", 68, 80, "false", "Play"],
        ["rain", 70, 96, "false", "Play"],
    ]
    featlab = ["Outlook", "Temp", "Humidity", "Windy"]
    return prdataset([day[:4] for day in days], [day[4] for day in days], featlab=featlab, name="Golf")
