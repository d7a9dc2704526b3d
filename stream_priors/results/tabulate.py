"""Applies the label rules to a scan's raw counts, once for each distinct value."""

import sys
from array import array
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import cast

from stream_priors.errors import DataError, too_many_classes
from stream_priors.kernels.count.tally import ROW
from stream_priors.messages import Text, option, quote
from stream_priors.model.counts import ColumnInfo, CountTable, Input, ScanStats
from stream_priors.model.files import TableVersion
from stream_priors.model.options import Options, ReadSpec
from stream_priors.readers.tasks import KeyTypes
from stream_priors.results import label_shapes
from stream_priors.results.class_order import apply_class_list
from stream_priors.results.entries import Entries, KeyColumn, build_table
from stream_priors.results.estimate import NO_SCAN, Estimate, check_enough, recorded_options, smoothable
from stream_priors.results.totals import Totals, TracedTally
from stream_priors.rules.class_names import enumerate_names, merge_class_names
from stream_priors.rules.encodings import common_encoding, find_encoding, reconcile_type
from stream_priors.rules.kinds import SpelledColumn, spell_as
from stream_priors.rules.labels import cached_relabel
from stream_priors.rules.mistakes import find_likely_mistakes, find_look_alike_groups, refuse_total_groups
from stream_priors.rules.values import ColumnType, spell_all, spell_label

RAW = "surrogateescape"


def tabulate(totals: Totals, options: Options) -> tuple[CountTable, list[Text]]:
    """The table, and warnings about its labels."""
    spec = options.read
    tallies = {key_types: traced for key_types, traced in totals.tallies.items() if len(traced.tally)}
    multi_label = is_multi_label(tallies, spec.label) if tallies else spec.is_multi_label
    label_info = describe_column(tallies, spec.label, lambda key_types: key_types.label)
    key_info = {name: describe_column(tallies, name, partial(group_type, name)) for name in spec.by}
    names = label_info.class_names or {}
    parts = [read_entries(among_all(key_types, tallies), traced, options) for key_types, traced in tallies.items()]
    classes = options.classes
    if spec.label_columns:
        added, order = label_shapes.column_entries(parts, tallies, spec)
        classes = classes or tuple(order)
    elif spec.has_indicators:
        added = label_shapes.vector_entries(parts, tallies, options)
    else:
        if multi_label and spec.list_mode is None:
            label_shapes.check_sets(parts, tallies, spec)
        if names and multi_label and (spec.renames or spec.missing):
            refuse_unnamed(tallies)
        parts = [
            relabelled(part, key_types.label.names or tuple(names.values()) or None, spec, traced, multi_label)
            for part, (key_types, traced) in zip(parts, tallies.items(), strict=True)
        ]
        added = [*parts, *filter(None, (rows_given_a_label(part) for part in parts if multi_label))]
    weighted = spec.weight is not None
    table, weights = build_table(added, label_info, key_info, multi_label, weighted, spec.has_missing_cells)
    if names:  # an id that the rules took out keeps no name
        kept = {text: names[text] for text in map(spell_label, table.labels) if text in names}
        table = table._replace(label_info=table.label_info._replace(class_names=kept))
    csv_files = sum(traced.files for key_types, traced in tallies.items() if key_types.from_csv)
    find_source = partial(source_with, parts=added, tallies=list(tallies.values()))
    return finish_table(table, weights, options._replace(classes=classes), csv_files, find_source)


def finish_table(
    table: CountTable,
    weights: Sequence[float],
    options: Options,
    csv_files: int = 0,
    find_source: Callable[[str], str | None] | None = None,
) -> tuple[CountTable, list[Text]]:
    """Checks what `build_table` gave, and applies `--classes` and smoothing. Also returns warnings about its labels.

    Every interface comes through here, so all of them refuse the same counts. `find_source` names a file that has a
    label, for an error.
    """
    spec = options.read
    if max(len(table.groups.classes), len(table.labels)) > options.max_classes:
        raise too_many_classes(options.max_classes)
    warnings: list[Text] = []
    if options.classes is not None:
        table = apply_class_list(table, options.classes, options.max_classes, find_source)
    else:
        if table.label_type == "string":
            labels, counts = cast(list[str], table.labels), table.overall.counts
            rows = counts if spec.count_column is None else weights
            summed = None if spec.amount is None else table.overall
            warnings += find_likely_mistakes(labels, counts, rows, summed, csv_files, spec.label)
        if spec.amount is not None:
            refuse_total_groups(table)
    warnings += find_look_alike_groups(table)
    check_enough(table.overall, spec.label, options.min_rows)
    return smoothable(table, options.alpha, options.max_classes), warnings


def is_multi_label(tallies: dict[KeyTypes, TracedTally], label: str) -> bool:
    """A file whose labels are all null may have any type; `read_entries` counts its rows as missing either way."""
    sources = {
        key_types.multi_label: traced.sources[0]
        for key_types, traced in tallies.items()
        if len(tallies) == 1 or traced.tally.field(len(key_types.groups))[0] != [None]
    }
    if len(sources) > 1:
        raise DataError(f"column {quote(label)} holds lists in {sources[True]} but single values in {sources[False]}")
    return True in sources


def among_all(own: KeyTypes, all_key_types: Collection[KeyTypes]) -> KeyTypes:
    groups = tuple(
        (name, reconcile_type(kind, [dict(one.groups)[name] for one in all_key_types])) for name, kind in own.groups
    )
    return own._replace(groups=groups, label=reconcile_type(own.label, [one.label for one in all_key_types]))


def describe_column(
    tallies: Mapping[KeyTypes, TracedTally], name: str, type_in: Callable[[KeyTypes], ColumnType]
) -> ColumnInfo:
    """The class names and the encoding that a column has in all the files. `type_in` picks its type."""
    namings = ((traced.sources[0], enumerate_names(type_in(key_types).names)) for key_types, traced in tallies.items())
    encoding = common_encoding(
        find_encoding(type_in(key_types)) for key_types in tallies if name not in key_types.absent
    )
    return ColumnInfo(merge_class_names(namings) or None, encoding=encoding)


def group_type(name: str, key_types: KeyTypes) -> ColumnType:
    return dict(key_types.groups)[name]


def read_entries(key_types: KeyTypes, traced: TracedTally, options: Options) -> Entries:
    def read_field(position: int, name: str, column_type: ColumnType) -> tuple[KeyColumn, list[int | None]]:
        are_integers = column_type.storage in ("signed", "unsigned")
        raws, positions = traced.tally.field(position, are_integers)
        markers = [raws.index(marker) if marker in raws else None for marker in (None, ROW)]
        taken = sorted(at for at in markers if at is not None)
        for at in reversed(taken):
            del raws[at]
        try:
            texts = spell_all(column_type, raws)
        except UnicodeDecodeError as error:
            at = traced.tally.field(position, are_integers)[0].index(error.object)
            encoding = t"Pass {option('encoding')}, such as cp1252"
            raise DataError(
                f"column {quote(name)} has {quote(error.object)}, which is not UTF-8",
                encoding if key_types.from_csv else "A label must be text, a number or a date",
                path=traced.source_of(positions.index(at)),
            ) from None
        for at in taken:
            texts.insert(at, None)
        return KeyColumn(SpelledColumn(column_type.kind, texts), positions), markers

    groups = {
        name: read_field(position, name, column_type)[0]
        for position, (name, column_type) in enumerate(key_types.groups)
    }
    label, markers = read_field(len(key_types.groups), options.read.label, key_types.label)
    counts, weights = traced.tally.amounts()
    return Entries([groups[name] for name in options.read.by], label, counts, weights, markers[0], markers[1])


def relabelled(
    part: Entries, names: tuple[str, ...] | None, spec: ReadSpec, traced: TracedTally, is_set: bool
) -> Entries:
    """Lists every named class, seen or not. One shard's names hold for those that lost theirs in a rewrite."""
    relabel, label, (kind, texts) = cached_relabel(spec, names), part.label, part.label.values
    if names is not None:
        for at, text in enumerate(texts):
            if text is not None and relabel.rename_or_fill(text, kind) == text and not is_id(text, len(names)):
                raise DataError(
                    f"label {quote(text)} is beyond the {len(names)} class names in the Hugging Face metadata",
                    t"Pass {option('missing')} or {option('map')}",
                    path=traced.source_of(label.positions.index(at)),
                )
        texts = [*texts, *map(str, range(len(names)))] if kind == "integer" else texts
    values = relabel.apply(SpelledColumn(kind, texts), [part.missing_rows] if is_set else None)
    return part._replace(label=label._replace(values=values))


def rows_given_a_label(part: Entries) -> Entries | None:
    """Missing rows that `--map =NEW` labels are also among a multi-label result's N."""
    if part.missing_rows is None or part.label.values.texts[part.missing_rows] is None:
        return None
    positions = array("I", [at == part.missing_rows for at in part.label.positions])
    return part._replace(
        label=KeyColumn(SpelledColumn("cell", [None, None]), positions), missing_rows=None, labelled_rows=1
    )


def is_id(text: str, names: int) -> bool:
    return 0 <= int(spell_as(text, "integer") or -1) < names


def refuse_unnamed(tallies: dict[KeyTypes, TracedTally]) -> None:
    """Rules on lists are applied as rows are counted, when the other shards' names are not known."""
    for key_types, traced in tallies.items():
        if key_types.multi_label and key_types.label.names is None:
            raise DataError(f"{traced.sources[0]} lacks the class names that the other files have; count it apart")


def source_with(text: str, parts: list[Entries], tallies: list[TracedTally]) -> str | None:
    for part, traced in zip(parts, tallies, strict=False):  # any further parts repeat these
        if text in part.label.values.texts and (at := part.label.values.texts.index(text)) in part.label.positions:
            return traced.source_of(part.label.positions.index(at))
    return None


def make_estimate(
    totals: Totals,
    options: Options,
    inputs: Sequence[Input] = (),
    scan: ScanStats = NO_SCAN,
    warnings: Sequence[Text] = (),
    table_versions: Sequence[TableVersion] = (),
) -> Estimate:
    """Turns the raw counts of files, of a frame or of `Counts` into an estimate."""
    table, label_warnings = tabulate(totals, options)
    if sys.getfilesystemencoding() == "ascii":  # `merge` must know a file by one name, whatever the locale
        inputs = [i._replace(path=i.path.encode(errors=RAW).decode(errors=RAW)) for i in inputs]
    settings = options.read.label, options.alpha, options.confidence, recorded_options(options)
    return Estimate(*settings, table, inputs, scan, [*warnings, *label_warnings], table_versions)
