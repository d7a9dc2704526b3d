"""The result JSON as it is read back. Only its counts and settings are read: the rest is worked out from them again."""

import json
from typing import Any, Literal, NoReturn

import msgspec
from msgspec import Struct

from stream_priors.errors import DataError
from stream_priors.model.counts import Encoding, Label, LabelType
from stream_priors.results.estimate import FORMAT, VERSION


class StoredClass(Struct, gc=False):
    label: Label
    count: int
    name: str | msgspec.UnsetType | None = msgspec.UNSET
    weight: float = -1
    missing: int = -1
    missing_weight: float = -1


class StoredGroup(Struct, gc=False, kw_only=True):
    key: dict[str, Label | None] = {}
    rows: int
    missing: int
    total: int
    total_weight: float | None = None
    classes: list[StoredClass]


class StoredOptions(Struct, forbid_unknown_fields=True, omit_defaults=True):
    by: list[str] = []
    weight: str = ""
    count: str = ""
    where: list[str] = []
    missing: list[str] = []
    map: dict[str, str] = {}
    label_separator: str = ""
    lists: str = ""
    label_columns: list[str] = []
    classes: list[str] = []

    def has_missing_cells(self) -> bool:
        return bool(self.label_columns or (self.lists == "vector" and self.missing))


class StoredInput(Struct, gc=False):
    path: str
    version: str
    filters: tuple[str, ...]


class StoredTable(Struct):
    path: str
    format: str
    version: int | None
    filters: tuple[str, ...]


class Document(StoredGroup, kw_only=True):
    format: Literal["stream-priors"]
    version: Literal[1]
    label: str
    label_type: LabelType
    multi_label: bool
    alpha: float
    confidence: float
    options: StoredOptions
    groups: list[StoredGroup]
    inputs: list[StoredInput]
    scan: dict[str, int]
    warnings: list[str]
    tables: list[StoredTable] = []
    key_names: dict[str, list[str]] = {}
    label_spellings: dict[str, str] | None = None
    key_spellings: dict[str, dict[str, str]] = {}
    label_encoding: Encoding | None = None
    key_encodings: dict[str, Encoding] = {}


def decoded(name: str, content: Any) -> Document:
    if isinstance(content, bytes):
        try:
            return msgspec.json.decode(content, type=Document)
        except ValueError, RecursionError:  # `json` also reads the names of files that are not UTF-8
            content = parsed(name, content)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise not_a_result(name)
    if type(version := content.get("version")) is int and version > VERSION:
        raise DataError(f"{name}: result format version {version} is newer than {VERSION}; upgrade stream-priors")
    return msgspec.convert(content, Document)


def parsed(name: str, content: bytes) -> Any:
    def not_strict(constant: str) -> NoReturn:
        raise ValueError(f"it holds {constant}")

    check_start(name, content)
    try:
        return json.loads(content, parse_constant=not_strict)
    except RecursionError:
        raise DataError(f"{name}: the JSON is nested too deeply to be a stream-priors result") from None
    except ValueError as error:
        raise DataError(f"{name}: the JSON is damaged or cut short ({error}); estimate it again") from None


def check_start(name: str, content: bytes) -> None:
    if not content[:4096].decode(json.detect_encoding(content), "ignore").lstrip().startswith("{"):
        raise not_a_result(name)


def not_a_result(name: str) -> DataError:
    return DataError(f"{name} is not a stream-priors result; make one with 'stream-priors estimate ... -o FILE.json'")
