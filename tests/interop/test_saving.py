"""What prsave stores comes back the same, and what it cannot vouch for is refused."""

import json
import lzma
import os
import pickle
import pkgutil
import subprocess
import sys
import zipfile
import zlib
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC

import prpy
from prpy import *
from prpy.algebra.calls import Configurable
from prpy.interop.saving import archive as saving
from prpy.interop.saving.storable import field_names, record_types, routines

KEPT = sorted(Path(__file__).parent.glob("format-*"))
# names.json lists these too, but no file can hold them.
NEVER_STORED = {f"{kind}.{field}" for kind in ("Dataset", "Stacked") for field in ("given_rows", "decisions", "chunks")}
NEVER_STORED |= {"LogLinear"}
# A stored routine keeps the options that it had, also where the default has changed since.
FORMER_DEFAULTS = {"adaboostc": {"classifier": nmc}, "svc": {"C": 1}, "libsvc": {"C": 1}, "loglc": {"penalty": 0}}
FORMER_DEFAULTS |= {"logmlc": {"penalty": 1e-3}, "svmr": {"lam": 0.01, "eps": 0.2}}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.prpy"


@pytest.fixture
def reloaded(path):
    return lambda x: prsave(path, x) or prload(path)


def rewrite(path, name, change, checksums=False):
    """Change one member, in an archive that is still a valid one."""
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    if checksums:
        header = {"format": 1, "checksums": {member: zlib.crc32(content) for member, content in members.items()}}
        members["prpy.json"] = json.dumps(header)
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)


def test_datasets(reloaded):
    outputs = iris() * (iris() * [ldc, pcam(2) * fisherc])
    mixed = prdataset([[1, "r"], [None, "é"], [np.inf, None]], ["a", None, "b"], [0.2, 0.8], ["x", "c"], "Mixed")
    for A in (mixed, digits()[:5], gendatr([1, 2], [0.5, 1]), iris()[:0], outputs):
        B = reloaded(A)
        pd.testing.assert_frame_equal(B.to_frame(), A.to_frame())
        assert (repr(B), B.featsize, B.link, B.trail) == (repr(A), A.featsize, A.link, A.trail)
        assert_array_equal(B.prior, A.prior)
        assert not B.data.flags.writeable
    assert repr(B * testc) == repr(outputs * testc)


def test_untrained_mappings_stay_equal(reloaded):
    nested = pcam(0.9) * [baggingc(ldc(0.1), 3, seed=2**61), parallel([nmc, knnc(3)], [1, 1])] * classc
    for U in (ldc, mclassc, pcam(0), misval("remove"), testc, setname(nested, "mine"), costm(C=1 - np.eye(2))):
        assert reloaded(U) == U
        assert repr(reloaded(U)) == repr(U)
    assert reloaded(setname(nested, "mine")).name == "mine"


def test_a_trained_mapping_keeps_its_outputs_and_its_checks(reloaded):
    A = iris()
    W = A * (scalem("variance") * [qdc, knnc(3), treec] * classc * meanc)
    V = reloaded(W)
    assert (repr(V), V.learner) == (repr(W), W.learner)
    assert_array_equal(A.to_frame().iloc[:, 3::-1] * V, A * W)


def test_plain_values(reloaded):
    values = {1: [None, True, 2**70, -0.0, np.inf, "\ud800é", b"\0"], ("a", 2): (np.float32(0.1), np.str_("x"), {})}
    assert repr(reloaded(values)) == repr(values)
    assert np.isnan(reloaded(np.nan))
    assert reloaded(np.array([[1, None]])).tolist() == [[1, None]]


def test_what_is_shared_is_stored_once(path):
    A = gendats([2000, 2000], 20)
    prsave(path, [A, A * proxm("d"), A * proxm("r")])
    assert path.stat().st_size < 1.2 * A.data.nbytes
    B, V, W = prload(path)
    assert np.shares_memory(V.objects, W.objects) and np.shares_memory(B.data, V.objects)


def test_code_is_refused_with_a_pointer_to_pickle(path):
    @dataclass(frozen=True, eq=False)
    class Affine(Trained):  # under the name of one of prpy's own
        def apply(self, X):
            return X

    @trainable(name="ldc")
    def mine(A):
        return Affine()

    for x in (SVC(), from_sklearn(SVC()), iris() * from_sklearn(SVC()), pcam * mine, Affine(), [len], baggingc(mine)):
        with pytest.raises(TypeError, match="Use pickle"):
            prsave(path, x)
    with pytest.raises(TypeError, match="path first"):
        prsave(ldc, path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("failure", [OSError("disk full"), KeyboardInterrupt()])
def test_a_failure_leaves_the_old_file_whole(path, monkeypatch, failure):
    def fail(*_, **__):
        raise failure

    prsave(path, ldc)
    monkeypatch.setattr(saving, "write_array", fail)
    with pytest.raises(type(failure)):
        prsave(path, iris())
    assert prload(path) == ldc
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX modes and links")
def test_saving_again_keeps_links_and_permissions(path):
    prsave(path, ldc)
    path.chmod(0o640)
    (link := path.with_name("link")).symlink_to(path)
    prsave(link, qdc)
    assert (prload(path), link.is_symlink(), path.stat().st_mode & 0o777) == (qdc, True, 0o640)


def test_any_cut_or_changed_byte_is_noticed_or_harmless(path):
    A = prdataset([1.0, 2.0], ["a", "b"])
    prsave(path, A)
    whole = path.read_bytes()
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place])
        with pytest.raises(ValueError, match="damaged or incomplete"):
            prload(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            B = prload(path)
        except ValueError as error:
            assert "Cannot load" in str(error)
        else:
            assert (B.data.tolist(), B.labels.tolist()) == ([[1], [2]], ["a", "b"])


def test_an_edited_file_is_refused(path):
    prsave(path, iris() * treec)
    rewrite(path, "arrays/0.npy", lambda content: content[:-1] + b"\x7f")
    with pytest.raises(ValueError, match="changed after saving"):
        prload(path)


def test_foreign_and_newer_files(path):
    for write in (lambda file: pickle.dump(ldc, file), lambda file: np.savez(file, x=[1])):
        with path.open("wb") as file:
            write(file)
        with pytest.raises(ValueError, match="prsave did not write it"):
            prload(path)
    prsave(path, ldc)
    rewrite(path, "prpy.json", lambda _: '{"format": 99}')
    with pytest.raises(ValueError, match=r"format 99.*Update prpy"):
        prload(path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"Gaussians"', b'"pathlib.Path"'),
        (b'"routine": "ldc"', b'"routine": "print"'),
        (b'"means"', b'"apply"'),
        (b'"dim"', b'"x"'),
    ],
)
def test_only_prpys_own_names_are_built(path, old, new):
    prsave(path, iris() * ldc)
    rewrite(path, "content.json", lambda content: content.replace(old, new), checksums=True)
    with pytest.raises(ValueError, match="this version of prpy does not know"):
        prload(path)


def test_names_are_unique_and_known_from_the_start():
    """A type in a module that `import prpy` leaves out could be saved, but not loaded in a new session."""
    modules = [import_module(module.name) for module in pkgutil.walk_packages(prpy.__path__, "prpy.")]
    values = [value for module in modules for value in vars(module).values()]
    kinds = {value for value in values if isinstance(value, type) and issubclass(value, Mapping)}
    kinds = {kind for kind in kinds if not issubclass(kind, Configurable)}
    assert [kind for kind in kinds if record_types()[kind.__name__] is not kind] == []
    found = [value for value in values if isinstance(value, Configurable)]
    assert {routine.__name__ for routine in found} - set(routines()) == {"from_sklearn"}
    assert [U for U in found if "name" not in U._traits and routines()[U.__name__].fn is not U.fn] == []
    script = "from prpy.interop.saving.storable import record_types; print(*record_types())"
    at_start = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {kind.__name__ for kind in kinds} <= set(at_start)


def test_working_types_are_no_part_of_the_format(path):
    from prpy.evaluation.engine.heldout import Task

    with pytest.raises(TypeError, match="Use pickle"):
        prsave(path, Task([ldc]))


def test_a_pickle_of_version_0_1_opens():
    """It holds each routine untrained, and trained and used, with some objects and its outputs for them."""
    with lzma.open(Path(__file__).with_name("pickle-0.1.xz")) as file:
        mappings, results = pickle.load(file)
    for name, (text, U, B, W, expected) in mappings.items():
        assert (eval(text)(**FORMER_DEFAULTS[name]) if name in FORMER_DEFAULTS else eval(text)) == U, name
        assert_allclose(B * W, expected, rtol=1e-7, atol=1e-10, err_msg=name)
    assert [repr(result) for result, _ in results] == [text for _, text in results]


@pytest.mark.parametrize("folder", KEPT, ids=lambda folder: folder.name)
class TestFilesOfEarlierVersions:
    """These files are never made anew. If one fails, keep the old name, or translate it when loading."""

    def test_stored_names_and_fields_have_not_changed(self, folder):
        names = json.loads((folder / "names.json").read_text())
        for name, fields in names["types"].items():
            if name in NEVER_STORED:
                continue
            kind, fields = record_types()[name], [field for field in fields if f"{name}.{field}" not in NEVER_STORED]
            defaults = getattr(kind, "_field_defaults", None) if issubclass(kind, tuple) else dir(kind)
            assert set(fields) <= set(field_names(kind)) <= {*fields, *defaults}, name
        for name, options in names["routines"].items():
            assert set(options) <= set(routines()[name].options), name

    def test_mappings_give_the_same_outputs(self, folder):
        mappings, expected = prload(folder / "mappings.prpy"), np.load(folder / "outputs.npz")
        assert set(mappings) == set(expected)
        for name, (B, W) in mappings.items():
            assert_allclose(B * W, expected[name], rtol=1e-7, atol=1e-10, err_msg=name)

    def test_datasets_and_results_hold_the_same_numbers(self, folder):
        results, expected = prload(folder / "results.prpy"), json.loads((folder / "results.json").read_text())
        assert set(results) == set(expected)
        for name, result in results.items():
            assert repr(result)
            assert result.to_frame().to_csv(lineterminator="\n", float_format="%.9g") == expected[name], name
