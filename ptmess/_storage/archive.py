"""The file: a zip of `model.json` and of one .npy file for each array that the JSON refers to.

The names of the classes below and of their fields are the format. To change one, raise FORMAT_VERSION and migrate
older files in `read_record`.
"""

import io
import json
import os
import uuid
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ptmess._errors import PtmessError
from ptmess._estimates.hazards import Hazards, Scaling
from ptmess._estimates.process import Process
from ptmess._formula.calls import check_expression
from ptmess._formula.syntax import Node, parse_expression
from ptmess._input.design import Design
from ptmess._input.response import Coding
from ptmess._members.additive import Additive
from ptmess._members.binning import Binning
from ptmess._members.drift import Drift
from ptmess._members.hybrid import Hybrid
from ptmess._model import Model
from ptmess._report.summary import Summary
from ptmess._storage.checks import check_record
from ptmess._storage.record import Record
from ptmess._trees.forest import Forest
from ptmess._trees.nodes import Trees
from ptmess._version import __version__

FORMAT_VERSION = 1
_HEADER = "model.json"
_PARTS = (
    Record,
    Coding,
    Design,
    Summary,
    Model,
    Hybrid,
    Binning,
    Forest,
    Trees,
    Additive,
    Drift,
    Scaling,
    Hazards,
    Process,
)
_CLASSES = {part.__name__: part for part in _PARTS}


def write_record(record: Record, path: str | os.PathLike[str]) -> None:
    if not isinstance(record.model.learner, Hybrid):
        raise PtmessError(
            "Only 'hybrid' and 'forest' models have a file format. Use pickle or joblib.dump for this one."
        )
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                header = {"format": "ptmess", "format_version": FORMAT_VERSION, "written_by": __version__}
                archive.writestr(_HEADER, json.dumps(header | {"record": _encode(record, archive)}))
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def read_record(path: str | os.PathLike[str]) -> Record:
    content = io.BytesIO(Path(path).read_bytes())
    try:
        with zipfile.ZipFile(content) as archive:
            header = json.loads(archive.read(_HEADER))
            if header["format"] != "ptmess":
                raise ValueError("another format")
            if header["format_version"] <= FORMAT_VERSION:
                record = _decode(header["record"], archive)
                check_record(record)
                return record
    except Exception as error:  # damage can surface as nearly any exception
        raise PtmessError(f"{os.fspath(path)!r} is not a ptmess model, or is cut off or damaged ({error}).") from error
    raise PtmessError(
        f"{os.fspath(path)!r} is from a newer ptmess: it has format version {header['format_version']}, and this "
        f"release reads up to {FORMAT_VERSION}. Upgrade ptmess."
    )


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, np.ndarray):
        name = f"{len(archive.filelist)}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.save(member, np.ascontiguousarray(value), allow_pickle=False)
        return {"array": name}
    if isinstance(value, float):
        return {"float": repr(float(value))}  # JSON has no infinity
    if isinstance(value, Node):
        return {"expression": str(value)}
    if isinstance(value, tuple):
        return [_encode(item, archive) for item in value]
    if isinstance(value, dict):
        return {"mapping": {key: _encode(item, archive) for key, item in value.items()}}
    if isinstance(value, _PARTS):
        return {type(value).__name__: {x.name: _encode(getattr(value, x.name), archive) for x in fields(value)}}
    return value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        # Reading a member whole makes zipfile verify its checksum.
        return np.load(io.BytesIO(archive.read(content)), allow_pickle=False)
    if kind == "float":
        return float(content)
    if kind == "expression":
        node = parse_expression(content)
        check_expression(node, content)
        return node
    items = {key: _decode(item, archive) for key, item in content.items()}
    return items if kind == "mapping" else _CLASSES[kind](**items)
