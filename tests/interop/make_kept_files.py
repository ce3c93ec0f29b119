"""Write the files of the current format that every later version must open: python tests/interop/make_kept_files.py

Run it once for each format. It refuses to replace a folder, because the old files are the test.
"""

import inspect
import json
import re
import runpy
import warnings
import zipfile
from pathlib import Path

import numpy as np

from prpy import *
from prpy.algebra.mapping import Composite
from prpy.interop.saving.archive import FORMAT
from prpy.interop.saving.storable import field_names, record_types, routines

HERE = Path(__file__).parent


def mappings():
    """A few test objects and a trained mapping: for every routine, and for the other forms that mappings take."""
    contract = runpy.run_path(str(HERE.parent / "test_contract.py"))
    found = {name: contract["standard"](name)[1:3] for name in contract["MAPPINGS"]}
    two, three, wide = gendatb([10, 10], seed=1), iris()[::8], gendats([3, 3], 40, seed=1)
    others = {
        **{f"two classes, {U}": (two, two * U) for U in (nmc, quadrc, svc, svc("r", 2), loglc, parzenc)},
        "wide": (wide, wide * qdc(s=0.1)),
        "categories": (golf(), golf() * [c45c, naivebc, cat2real * nmc]),
        "parallel": (three, three * (parallel([ldc, knnc(3)], [2, 2]) * classc * prodc)),
        "empty class": (three, three[three.nlab > 0] * fisherc),
        "some outputs": (three, (three * pcam)[:, :2]),
        "rejectc": (three, rejectc(three, three * ldc, 0.2)),
        "nbayesc": (two, nbayesc([[0, 0], [1, 1]])),
        "linearc": (two, linearc([0.5, 1, -1])),
    }
    return {name: (B[:4], W) for name, (B, W) in (found | others).items()}


def results():
    """Datasets, and the results that have a table."""
    A = gendatb([10, 10], seed=1)
    one, both = A * (A * ldc), A * (A * [ldc, nmc])
    return {
        "labels": A,
        "images": digits()[:2],
        "categories": golf(),
        "gaps": prdataset([[1, "r"], [None, None]], ["a", None], name="Gaps"),
        "targets": gendatr([1, 2], [0.5, 0.25]),
        "outputs": both,
        "testc": both * testc,
        "prcrossval": prcrossval(A, [ldc, nmc], 2, 2, seed=1),
        "confmat": confmat(one),
        "confmat of a stack": confmat(both),
        "cleval": cleval(A, [ldc, nmc], [3, 5], 2, seed=1),
        "prroc": prroc(one),
        "biasvar": biasvar(A, ldc, 3, seed=1),
        "bayesrule": bayesrule(0.01, 0.9, 0.95),
        "driftval": driftval(gendatdrift(20, 3, seed=1), ldc),
        "ranking": (A * bestc([ldc, nmc], 2, seed=1)).ranking,
    }


def stored_types(folder):
    """The types in the files, all other mappings, and whatever their fields may hold."""
    types = record_types()
    pending = [name for name, kind in types.items() if issubclass(kind, Trained | Composite | Moments)]
    for path in folder.glob("*.prpy"):
        with zipfile.ZipFile(path) as archive:
            pending += [entry.get("type") for entry in json.loads(archive.read("content.json"))["objects"]]
    found = {}
    while pending:
        name = pending.pop()
        if name in types and name not in found and types[name].__module__ != from_sklearn.__module__:
            kind = types[name]
            found[name] = field_names(kind)
            pending += re.findall(r"\w+", str(inspect.get_annotations(kind)))
            pending += [] if kind is Dataset else [child.__name__ for child in kind.__subclasses__()]
    return dict(sorted(found.items()))


def compress(path):
    """Small arrays are mostly header, which deflates well. The checksums are of the contents, so they still hold."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def main(folder):
    warnings.simplefilter("ignore")
    trained, tables = mappings(), results()
    folder.mkdir()
    prsave(folder / "mappings.prpy", trained)
    prsave(folder / "results.prpy", tables)
    for path in folder.glob("*.prpy"):
        compress(path)
    np.savez_compressed(folder / "outputs.npz", **{name: +(B * W) for name, (B, W) in trained.items()})
    texts = {name: table.to_frame().to_csv(lineterminator="\n", float_format="%.9g") for name, table in tables.items()}
    options = {name: list(routine.options) for name, routine in sorted(routines().items()) if not name.startswith("_")}
    (folder / "results.json").write_text(json.dumps(texts, indent=1) + "\n")
    (folder / "names.json").write_text(
        json.dumps({"types": stored_types(folder), "routines": options}, indent=1) + "\n"
    )


if __name__ == "__main__":
    main(HERE / f"format-{FORMAT}")
