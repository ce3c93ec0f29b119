"""Saved files: a zip archive of JSON and .npy arrays, with a version and checksums. docs/saving.md has the format."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

from numpy.lib.format import read_array, write_array

from prpy.formats.files.replacing import FilePath, replacing
from prpy.interop.saving.codec import Decoder, Encoder, UnknownName
from prpy.linalg.arrays import require_memory

FORMAT = 1  # raise it when a stored name changes its meaning
_HEADER, _CONTENT = "prpy.json", "content.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, TypeError, LookupError)


def prsave(path: FilePath, x: Any) -> None:
    """Store a dataset, a mapping or a result, or a list, tuple or dict of them, for `prload`.

    The file is written beside `path` and then takes its place, so a failure leaves an older file whole.
    scikit-learn's estimators and your own routines are code, which this format never holds: use pickle for them.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     prsave(f"{folder}/iris.prpy", iris() * (pcam(2) * ldc))
    ...     prload(f"{folder}/iris.prpy")
    trained pcam(n=2) [4 -> 2] * ldc [2 -> 3]
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"prsave takes the path first, as in prsave('classifier.prpy', W), but got {path!r:.60}.")
    encoder = Encoder()
    content = {"value": encoder.encode(x), "objects": encoder.objects, "arrays": len(encoder.arrays)}
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_CONTENT, json.dumps(content, allow_nan=False), zipfile.ZIP_DEFLATED)
        for place, array in enumerate(encoder.arrays):
            with archive.open(
                f"arrays/{place}.npy", "w", force_zip64=array.nbytes > zipfile.ZIP64_LIMIT // 2
            ) as member:
                write_array(member, array, allow_pickle=False)
        header = {"format": FORMAT, "checksums": {member.filename: member.CRC for member in archive.infolist()}}
        archive.writestr(_HEADER, json.dumps(header), zipfile.ZIP_DEFLATED)


def prload(path: FilePath) -> Any:
    """What `prsave` stored, in this version of prpy or an earlier one. Loading runs no code from the file.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     prsave(f"{folder}/work.prpy", {"data": gendatb([5, 5]), "method": qdc(s=0.1)})
    ...     prload(f"{folder}/work.prpy")["method"]
    qdc(s=0.1)
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            return _load(file)
        except _Refused as reason:
            problem = str(reason)
        except UnknownName as name:
            problem = f"it holds {name}, which this version of prpy does not know. Update prpy"
        except _DAMAGE as error:
            problem = f"it is damaged or incomplete ({error}). Copy or save it again"
    raise ValueError(f"Cannot load {os.fspath(path)}: {problem}.")


class _Refused(Exception):
    """The file is whole, but it is not for this reader."""


def _load(file: io.BufferedReader) -> Any:
    foreign = _Refused("prsave did not write it. For tables and MATLAB files, use prdataset.read")
    if file.read(2) not in (b"", b"P", b"PK"):
        raise foreign
    archive = zipfile.ZipFile(file)
    if _HEADER not in archive.namelist():
        raise foreign
    require_memory(
        sum(member.file_size for member in archive.infolist()) / 4, "This file", "Load it on a larger machine."
    )
    header = json.loads(archive.read(_HEADER))
    if header["format"] > FORMAT:
        raise _Refused(f"it has format {header['format']}, but this version of prpy reads up to {FORMAT}. Update prpy")

    def verified(name: str) -> bytes:
        """The archive checks a member against its own checksum; the header's also notices one that was replaced."""
        if header["checksums"][name] != archive.getinfo(name).CRC:
            raise ValueError(f"{name} was changed after saving")
        return archive.read(name)

    content = json.loads(verified(_CONTENT))
    members = (io.BytesIO(verified(f"arrays/{place}.npy")) for place in range(content["arrays"]))
    arrays = [read_array(member, allow_pickle=False) for member in members]
    return Decoder(content["objects"], arrays).decode(content["value"])
