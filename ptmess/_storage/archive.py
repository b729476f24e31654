"""The model file and its versions. vignettes/model-file.md documents the schema."""

import json
import os

from ptmess._errors import PtmessError
from ptmess._storage import format_1, format_2
from ptmess._storage.container import Reader, document_bytes, write_document
from ptmess._storage.record import Record, restore_record, store_record
from ptmess._stored import Stored
from ptmess._version import __version__

FORMAT_VERSION = 3


def write_record(record: Record, path: str | os.PathLike[str]) -> None:
    write_document(_document(record), path)


def record_bytes(record: Record) -> bytearray:
    return document_bytes(_document(record))


def _document(record: Record) -> Stored:
    header = {"format": "ptmess", "format_version": FORMAT_VERSION, "written_by": __version__}
    return header | {"record": store_record(record)}


def read_record(path: str | os.PathLike[str]) -> Record:
    with open(path, "rb") as file:
        try:
            reader = Reader(file)
            document = json.loads(reader.text())
            if document["format"] != "ptmess":
                raise ValueError("another format")
            version = document["format_version"]
            if version <= FORMAT_VERSION:
                section = reader.with_arrays(document["record"])
                for migrate in (format_1.migrate, format_2.migrate)[version - 1 :]:
                    section = migrate(section)
                return restore_record(section)
        except Exception as error:  # damage can surface as nearly any exception
            problem = f"{os.fspath(path)!r} is not a ptmess model, or is cut off or damaged ({error})."
            raise PtmessError(problem) from error
    raise PtmessError(
        f"{os.fspath(path)!r} is from a newer ptmess: it has format version {version}, and this release reads up to "
        f"{FORMAT_VERSION}. Upgrade ptmess."
    )
