"""Reads stored results: from a file, a pipe, a bucket or a dict, or from several files that match a glob.

Only the counts and the settings are read, and they are checked against each other. Priors and all other figures are
computed from them again.
"""

import json
import os
import sys
from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, compress, pairwise
from math import fsum, isclose
from operator import attrgetter, gt, itemgetter, le
from typing import Any, Literal, NoReturn

import msgspec
from msgspec import Struct

from stream_priors.errors import DataError, UsageError, needs_extra
from stream_priors.kernels.result.collate import add_by_slot, sum_each
from stream_priors.model.counts import (
    CellSpellings,
    ColumnInfo,
    CountTable,
    Encoding,
    GroupCounts,
    Input,
    Label,
    LabelType,
    ScanStats,
)
from stream_priors.model.files import TableVersion
from stream_priors.model.formats import FORMATS
from stream_priors.results.estimate import FORMAT, MOST_WEIGHT, VERSION, Estimate
from stream_priors.results.formulas import class_totals
from stream_priors.results.named import NamedEstimate
from stream_priors.rules import option_checks as check
from stream_priors.rules.class_names import enumerate_names
from stream_priors.rules.columns import is_pattern
from stream_priors.rules.values import spell_label
from stream_priors.sources.disk import Disk
from stream_priors.sources.urls import is_url, is_web, local_path, redact_url
from stream_priors.sources.walk import walk

# The Python types that each type of label may have in JSON. A float may be an int, as jq writes 1.0 as 1.
LABEL_TYPES: dict[str, set[type]] = {"string": {str}, "integer": {int}, "float": {float, int}, "boolean": {bool}}
ABSENT = -1  # the default of a number that only some results have; it fails the range check in those that need it


def load_all(source: str | dict[str, Any], name: str = "the result") -> list[NamedEstimate]:
    """Read every result that `source` names, in the order of their paths. `name` is what messages call a dict."""
    if isinstance(source, dict):
        return [NamedEstimate(name, read_estimate(name, source))]
    found = []
    for path in sorted(expand_glob(local_path(source))):
        name = "standard input" if path == "-" else redact_url(path)
        found.append(NamedEstimate(name, read_estimate(name, read_content(path, name))))
    if not found:
        raise DataError(f"{redact_url(source)} matches no result")
    return found


def expand_glob(source: str) -> Iterator[str]:
    """Yield the paths that match a glob, or `source` itself if it names a single file."""
    if is_web(source) or not is_pattern(source) or os.path.lexists(source):
        yield source
        return
    if is_url(source):
        with needs_extra("cloud", "reading a URL"):
            from stream_priors.sources.cloud.locate import locate_all
        [place] = locate_all([source])
    else:
        place = Disk().locate(source)
    if place.name is not None:
        yield source
    elif is_url(source) or os.path.isdir(place.folder):
        yield from (folder.path + name for folder in walk(place) for name in folder.names or ())


def read_content(path: str, name: str) -> bytes:
    """Return the bytes of a file, of a URL, or of standard input for "-"."""
    if is_url(path):
        with needs_extra("cloud", "reading a URL"):
            from stream_priors.sources.cloud.objects import read_object
        return read_object(path)
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", buffering=0, closefd=path != "-") as file:
            if file.seekable():  # a data file given by mistake may not fit in memory
                check_start(name, os.pread(file.fileno(), 4096, file.tell()))
            return file.read()
    except OSError as error:
        raise DataError(f"cannot read {name}: {error.strerror}") from None


# The Stored classes and Document mirror the JSON of a result. msgspec checks their types, and skips other members.


class StoredClass(Struct, gc=False):
    label: Label
    count: int
    name: str | msgspec.UnsetType | None = msgspec.UNSET
    weight: float = ABSENT
    missing: int = ABSENT
    missing_weight: float = ABSENT
    length_sum: float = ABSENT


class StoredGroup(Struct, gc=False, kw_only=True):
    key: dict[str, Label | None] = {}
    rows: int
    missing: int
    total: int
    total_weight: float | None = None
    missing_length_sum: float = ABSENT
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
        """Return whether each class stores its own number of missing cells."""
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
    """A whole result. Its inherited members hold the counts of all rows."""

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


def decode_document(name: str, content: Any) -> Document:
    """Decode JSON bytes or a dict. Raise if it is not a result, or is of a newer format."""
    if isinstance(content, bytes):
        try:
            return msgspec.json.decode(content, type=Document)
        except ValueError, RecursionError:
            # Try `json`, which accepts file names that are not UTF-8, and lets the checks below say what is wrong.
            content = parse_json(name, content)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise not_a_result(name)
    if type(version := content.get("version")) is int and version > VERSION:
        raise DataError(f"{name}: result format version {version} is newer than {VERSION}; upgrade stream-priors")
    return msgspec.convert(content, Document)


def parse_json(name: str, content: bytes) -> Any:
    """Parse strict JSON, with no NaN or Infinity."""

    def refuse_constant(constant: str) -> NoReturn:
        raise ValueError(f"it holds {constant}")

    check_start(name, content)
    try:
        return json.loads(content, parse_constant=refuse_constant)
    except RecursionError:
        raise DataError(f"{name}: the JSON is nested too deeply to be a stream-priors result") from None
    except ValueError as error:
        raise DataError(f"{name}: the JSON is damaged or cut short ({error}); estimate it again") from None


def check_start(name: str, content: bytes) -> None:
    """Raise unless the content starts like a JSON object."""
    if not content[:4096].decode(json.detect_encoding(content), "ignore").lstrip().startswith("{"):
        raise not_a_result(name)


def not_a_result(name: str) -> DataError:
    return DataError(f"{name} is not a stream-priors result; make one with 'stream-priors estimate ... -o FILE.json'")


class Damaged(Exception):
    """The parts of a document do not fit together. The text says how."""


def read_estimate(name: str, content: bytes | dict[str, Any]) -> Estimate:
    """Turn JSON bytes or a dict into an Estimate, and report any damage as a DataError."""
    try:
        return restore_estimate(decode_document(name, content))
    except (Damaged, UsageError, UnicodeEncodeError, OverflowError, KeyError, msgspec.ValidationError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise DataError(f"{name}: the result is damaged ({cause}); estimate it again") from None


def restore_estimate(document: Document) -> Estimate:
    return Estimate(
        check.text("label", document.label),
        check.smoothing("alpha", document.alpha),
        check.fraction("confidence", document.confidence),
        msgspec.to_builtins(document.options),
        restore_table(document),
        [Input(*msgspec.structs.astuple(one)) for one in document.inputs],
        ScanStats(*map(document.scan.__getitem__, ScanStats._fields)),
        document.warnings,
        [TableVersion(*msgspec.structs.astuple(one)) for one in document.tables],
    )


def restore_table(document: Document) -> CountTable:
    """Build the document's CountTable, and check that its labels, keys and groups agree."""
    by, label_type = tuple(document.options.by), document.label_type
    labels: list[Any] = [one.label for one in document.classes]
    require(set(map(type, labels)) <= LABEL_TYPES[label_type], "a label is of the wrong type")
    labels = list(map(float, labels)) if label_type == "float" else labels
    positions = dict(zip(labels, range(len(labels)), strict=True))
    require(len(positions) == len(labels) and len(set(by)) == len(by), "a label or a key stands twice")
    names = [one.name for one in document.classes]
    overall = restore_counts([document], (), positions, document)
    groups = restore_counts(document.groups, by, positions, document)

    require(bool(by or not groups.size), "there are groups but no 'by' option")
    require(len(set(zip(*groups.keys, strict=True))) == groups.size, "a group stands twice")
    for column in groups.keys:
        kinds = set(map(type, column)) - {type(None)}
        require(len(kinds) <= 1 or kinds == {int, float}, "a group key mixes types")
    class_sums, _ = add_by_slot(len(labels), groups.classes, groups.counts, array("d"))
    sums = class_sums, sum(groups.totals), sum(groups.missing)
    expected = overall.counts, document.total, document.missing
    require(not by or sums == expected, "the groups do not add up to the whole")
    texts = chain(labels, by, names, *groups.keys, *document.key_names.values())
    "".join([item for item in texts if type(item) is str]).encode()  # raises on a lone surrogate

    label_info = ColumnInfo(
        None, restore_spellings(labels, document.label_spellings, document), document.label_encoding
    )
    if names and msgspec.UNSET not in names:
        pairs = zip(labels, names, strict=True)
        label_info = label_info._replace(
            class_names={spell_label(id): name for id, name in pairs if isinstance(name, str)}
        )
    key_info = {
        key: ColumnInfo(
            dict(enumerate_names(document.key_names.get(key))) or None,
            restore_spellings(values, document.key_spellings.get(key), document),
            document.key_encodings.get(key),
        )
        for key, values in zip(by, groups.keys, strict=True)
    }
    return CountTable(labels, label_type, document.multi_label, overall, by, groups, label_info, key_info)


def restore_spellings(
    values: Sequence[Label | None], stored: dict[str, str] | None, document: Document
) -> CellSpellings | None:
    """Return how a column's cells were written, or None if its values were not typed from text.

    A result of version 0.1 stores no spellings. Its integers and booleans are taken to be from text if its first input
    is a CSV or standard input.
    """
    if stored is not None:
        return CellSpellings(stored)
    if not document.inputs or not values or type(values[0]) not in (int, bool):
        return None
    path = document.inputs[0].path
    _, *suffixes = path.split(".")
    is_text = path == "-" or any(suffix in FORMATS["csv"].suffixes for suffix in suffixes)
    return CellSpellings({}, are_known=False) if is_text else None


def restore_counts(
    stored: Sequence[StoredGroup], by: Sequence[str], positions: dict[Label, int], document: Document
) -> GroupCounts:
    """Put the groups' counts in columns, and check that they add up. `positions` has each label's position."""

    def read_column(code: str, name: str, entries: Sequence[Any]) -> Any:
        try:
            values = array(code, list(map(attrgetter(name), entries)))
        except TypeError:
            raise Damaged(f"a group lacks {name!r}") from None
        require(
            not values or (min(values) >= 0 and (code == "q" or max(values) <= MOST_WEIGHT)),
            f"{name!r} is absent or out of range",
        )
        return values

    lists = list(map(attrgetter("classes"), stored))
    classes = list(chain.from_iterable(lists))
    weighted, has_cells = document.total_weight is not None, document.options.has_missing_cells()
    groups = GroupCounts(
        keys=[list(map(itemgetter(name), map(attrgetter("key"), stored))) for name in by],
        totals=read_column("q", "total", stored),
        missing=read_column("q", "missing", stored),
        total_weights=read_column("d", "total_weight", stored) if weighted else None,
        starts=array("q", accumulate(map(len, lists), initial=0)),
        classes=array("I", [positions[one.label] for one in classes]),
        counts=read_column("q", "count", classes),
        weights=read_column("d", "weight", classes) if weighted else None,
        class_missing=read_column("q", "missing", classes) if has_cells else None,
        class_missing_weights=read_column("d", "missing_weight", classes) if has_cells and weighted else None,
    )
    require(groups.all_rows() == read_column("q", "rows", stored), "'rows' is not 'total' plus 'missing'")
    # Classes ascend within a group, so they may fall back only where a new group starts.
    descents = compress(range(1, len(classes)), map(le, groups.classes[1:], groups.classes, strict=False))
    require(set(groups.starts).issuperset(descents), "a group's classes are not those of the result")
    if document.multi_label:
        require(not any(map(gt, groups.counts, class_totals(groups), strict=True)), "the counts do not fit 'total'")
    else:
        require(sum_each(groups.starts, groups.counts) == groups.totals, "the counts do not fit 'total'")
    for total, (start, end) in zip(groups.total_weights or (), pairwise(groups.starts), strict=False):
        masses = groups.masses[start:end]
        needed = max([total, *masses]) if document.multi_label else fsum(masses)
        require(isclose(needed, total, rel_tol=1e-4), "the weights do not fit 'total_weight'")
    if document.options.lists != "items" or weighted:
        return groups
    if document.missing_length_sum == ABSENT:  # version 0.2 did not store the length sums
        return groups.without_length_sums()
    sums, missing_sums = read_column("d", "length_sum", classes), read_column("d", "missing_length_sum", stored)
    pairs = zip(sums + missing_sums, groups.counts + groups.missing, strict=True)
    # An item's row has a length of at least 1, and of less than 2^63. Large sums are rounded.
    require(all(0.999 * count <= total <= count * 2.0**63 for total, count in pairs), "a length sum is out of range")
    return groups._replace(length_sums=sums, missing_length_sums=missing_sums)


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise Damaged(problem)
