"""Reads partition keys, which are columns that are written in a path as `key=value` folders."""

from collections.abc import Sequence

from stream_priors.errors import DataError
from stream_priors.messages import quote
from stream_priors.model.files import PartitionValue, PartitionValues
from stream_priors.rules.columns import find_column

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

FolderKeys = dict[str, str]  # values as the folders spell them, by decoded key; never changed once made


def add_folder_key(keys: FolderKeys, name: str) -> FolderKeys:
    """Return the keys that apply inside a subfolder: `keys`, and one more if its name is `key=value`."""
    key, equals, value = name.partition("=")
    return {**keys, _percent_decode(key): value} if key and equals else keys


def parse_folder_keys(*paths: str) -> FolderKeys:
    """Return the keys of all the `key=value` folders in the paths. Of two with the same key, the later wins."""
    keys: FolderKeys = {}
    for name in "/".join(paths).split("/"):
        keys = add_folder_key(keys, name)
    return keys


class Partitions:
    """Picks the requested columns out of folders' keys. Folders with the same values share one tuple."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._matches: dict[tuple[str, ...], list[tuple[str, str]]] = {}  # (column, key) pairs, by a folder's keys
        self._values: dict[tuple[tuple[str, str, str], ...], PartitionValues] = {}  # by (column, key, value) triples

    def values_for(self, keys: FolderKeys) -> PartitionValues:
        """Return the value of each requested column that is among a folder's keys."""
        names = tuple(keys)
        if names not in self._matches:
            positions = [(column, find_column(column, names)) for column in self._columns]
            self._matches[names] = [(column, names[at]) for column, at in positions if at is not None]
        cells = tuple([(column, key, keys[key]) for column, key in self._matches[names]])
        if cells not in self._values:
            self._values[cells] = tuple(
                (column, PartitionValue(key, _parse_value(key, value), is_from_path=True))
                for column, key, value in cells
            )
        return self._values[cells]


def _parse_value(key: str, value: str) -> str | None:
    """Return the text of a folder's value, or None if it stands for null. Raise if it is not UTF-8."""
    text = _percent_decode(value).strip(" \t")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise DataError(f"the folder name {quote(f'{key}={value}')} is not UTF-8; rename the folder") from None
    return None if text in ("", HIVE_NULL) else text


def _percent_decode(text: str) -> str:
    if "%" not in text:
        return text
    from urllib.parse import unquote

    return unquote(text, errors="surrogateescape")
