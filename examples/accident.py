"""Discovered by accident: where `fisherc * fisherc` helps, where it stops helping, and a search for the next one."""

from pathlib import Path

from prpy import *

classifiers = [fisherc, pcam(0.95) * fisherc, fisherc * fisherc, crossfit(fisherc) * fisherc]
sizes = [2, 4, 6, 10, 14, 20, 30, 40, 60, 80, 100]

pool = genmdat("gendatm", 100, [1000] * 8, seed=1)
test = genmdat("gendatm", 100, [500] * 8, seed=2)
curve = clevalf(pool, classifiers, sizes, [50] * 8, repeats=10, test=test, seed=3)
print("Test error with 50 training objects per class, averaged over 10 draws")
print(curve)

picture = Path("output/accident.png")
picture.parent.mkdir(exist_ok=True)
plote(curve).figure.savefig(picture)
print(f"\nThe curves are in {picture}")

train = genmdat("gendatm", 2, [50] * 8, seed=4)
W = train * bestc(chains([pcam(0.95), fisherc, ldc, qdc([], [], 1e-6)]), seed=5)
print("\nAll chains of one or two stages on 2 features, by cross-validated error")
print(W.ranking)
# The winner's own cross-validated error is flattered by the search, so new objects judge it.
print("\nThe winner's error on a separate test set:", test[:, :2] * W * testc)
