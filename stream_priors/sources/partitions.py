"""Columns that are written in a path, as `key=value` folders."""

from collections.abc import Sequence

from stream_priors.errors import DataError
from stream_priors.messages import quote
from stream_priors.model.files import PartitionValue, PartitionValues
from stream_priors.rules.columns import find_column

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

Keys = dict[str, str]  # values as the folders spell them, by decoded key; never changed once made


def with_folder(keys: Keys, name: str) -> Keys:
    """The keys that hold inside a subfolder of this name."""
    key, equals, value = name.partition("=")
    return {**keys, _decoded(key): value} if key and equals else keys


def keys_in(*paths: str) -> Keys:
    keys: Keys = {}
    for name in "/".join(paths).split("/"):
        keys = with_folder(keys, name)
    return keys


class Partitions:
    """Picks the requested columns out of folders' keys. Folders with the same values share one tuple."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._matches: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        self._constants: dict[tuple[tuple[str, str, str], ...], PartitionValues] = {}

    def constants(self, keys: Keys) -> PartitionValues:
        names = tuple(keys)
        if names not in self._matches:
            positions = [(column, find_column(column, names)) for column in self._columns]
            self._matches[names] = [(column, names[at]) for column, at in positions if at is not None]
        cells = tuple([(column, key, keys[key]) for column, key in self._matches[names]])
        if cells not in self._constants:
            self._constants[cells] = tuple(
                (column, PartitionValue(key, _cell(key, value), is_from_path=True)) for column, key, value in cells
            )
        return self._constants[cells]


def _cell(key: str, value: str) -> str | None:
    text = _decoded(value).strip(" \t")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise DataError(f"the folder name {quote(f'{key}={value}')} is not UTF-8; rename the folder") from None
    return None if text in ("", HIVE_NULL) else text


def _decoded(text: str) -> str:
    if "%" not in text:
        return text
    from urllib.parse import unquote

    return unquote(text, errors="surrogateescape")
