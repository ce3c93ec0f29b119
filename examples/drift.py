"""A decision surface goes stale when the classes move. Which way of retraining keeps up best?"""

from pathlib import Path

import matplotlib.pyplot as plt

from prpy import *

policies = [
    {"retrain": None},
    {"retrain": 1},
    {"retrain": 10, "window": 3},
    {"retrain": 1, "forget": 0.7},
    {"retrain": "alarm"},
]

figure, panels = plt.subplots(1, 2, figsize=(12, 4.5), sharey=True, layout="constrained")
for kind, ax in zip(["gradual", "abrupt"], panels, strict=True):
    stream = gendatdrift(200, 60, kind, seed=1)
    curves = [driftval(stream, ldc, **policy) for policy in policies]
    print(f"\n{kind.capitalize() + ' drift':34} mean error  retrained")
    for curve in curves:
        print(f"{curve.names[0]:34} {curve.error.mean():10.3f} {len(curve.retrained):10}")
    plote(curves, ax=ax)
    ax.set_title(f"{kind.capitalize()} drift")

picture = Path("output/drift.png")
picture.parent.mkdir(exist_ok=True)
figure.savefig(picture)
print(f"\nThe curves are in {picture}")
