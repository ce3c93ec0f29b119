"""The headline experiment, on real handwritten digits and on the 8-class problem."""

from pathlib import Path

from prpy import *

classifiers = [fisherc, pcam(0.95) * fisherc, fisherc * fisherc, fisherc * qdc([], [], 1e-6)]

train, test = gendat(digits(), 0.5, seed=1)
print("Handwritten digits")
print("test * (train * (pcam(0.95) * fisherc)) * testc =", test * (train * (pcam(0.95) * fisherc)) * testc)
print(test * (train * classifiers) * testc)

for k in (40, 10, 2):
    train = genmdat("gendatm", k, [50] * 8, seed=1)
    test = genmdat("gendatm", k, [500] * 8, seed=2)
    print(f"\nThe 8-class problem with {k} features")
    print(test * (train * classifiers) * testc)

picture = Path("output/boundaries.png")
picture.parent.mkdir(exist_ok=True)
surfaces(train, classifiers, test).figure.savefig(picture)
print(f"\nThe boundaries for 2 features are in {picture}")
