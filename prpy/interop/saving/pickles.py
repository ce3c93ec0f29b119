"""A pickle names the module of each class and routine. These are the modules that older pickles may name."""

import sys
from types import ModuleType
from typing import Any

from prpy.interop.saving.storable import definitions

_FORMER_MODULES = {
    "algebra": "compose dataset deferred features links objects affine",
    "classifiers": "covariances densities discriminants fisher forest gaussian kernels logistic machines means "
    "mixtures neighbours perceptron radial svm thresholds tree_text trees",
    "evaluation": "confusion decomposition diagnosis measures regression search thresholds",
    "interop": "estimators foreign",
    "linalg": "bounds kdtree neighbours whitening",
}


def _moved(name: str) -> Any:
    """The class or routine of that name, wherever it is now."""
    if name.startswith("Mapping"):  # the scikit-learn estimators, which `import prpy` leaves out
        import prpy.interop.sklearn.estimators  # noqa: F401
    if name.startswith("__") or (found := dict(definitions()).get(name)) is None:
        raise AttributeError(name)
    return found


for _package, _modules in _FORMER_MODULES.items():
    for _name in (f"prpy.{_package}.{module}" for module in _modules.split()):
        vars(sys.modules.setdefault(_name, ModuleType(_name)))["__getattr__"] = _moved
