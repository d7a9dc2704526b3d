"""Turns a scan's raw counts into an Estimate, applying the label rules once for each distinct value."""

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
from stream_priors.results.estimate import NO_SCAN, Estimate, check_totals, fill_for_smoothing, recorded_options
from stream_priors.results.totals import Totals, TracedTally
from stream_priors.rules.class_names import enumerate_names, merge_class_names
from stream_priors.rules.encodings import common_encoding, find_encoding, reconcile_type
from stream_priors.rules.kinds import SpelledColumn, spell_as
from stream_priors.rules.labels import cached_relabel
from stream_priors.rules.mistakes import find_likely_mistakes, find_look_alike_groups, refuse_total_groups
from stream_priors.rules.values import ColumnType, spell_all, spell_label


def tabulate(totals: Totals, options: Options) -> tuple[CountTable, list[Text]]:
    """Spell and relabel the raw counts, and add them up. Return the table, and warnings about its labels."""
    spec = options.read
    tallies = {key_types: traced for key_types, traced in totals.tallies.items() if len(traced.tally)}
    multi_label = is_multi_label(tallies, spec.label) if tallies else spec.is_multi_label
    label_info = describe_column(tallies, spec.label, lambda key_types: key_types.label)
    key_info = {name: describe_column(tallies, name, partial(group_type, name)) for name in spec.by}
    names = label_info.class_names or {}
    parts = [
        read_entries(reconcile_key_types(key_types, tallies), traced, options) for key_types, traced in tallies.items()
    ]
    classes = options.classes
    if spec.label_columns:
        entries, order = label_shapes.name_column_classes(parts, tallies, spec)
        classes = classes or tuple(order)
    elif spec.has_indicators:
        entries = label_shapes.name_vector_classes(parts, tallies, options)
    else:
        if multi_label and spec.list_mode is None:
            label_shapes.check_sets(parts, tallies, spec)
        if names and multi_label and (spec.renames or spec.missing):
            refuse_unnamed(tallies)
        parts = [
            relabel_entries(part, key_types.label.names or tuple(names.values()) or None, spec, traced, multi_label)
            for part, (key_types, traced) in zip(parts, tallies.items(), strict=True)
        ]
        entries = list(parts)
        if multi_label:
            entries += filter(None, map(count_filled_rows, parts))
    weighted = spec.weight is not None
    table, weights = build_table(
        entries, label_info, key_info, multi_label, weighted, spec.has_missing_cells, spec.has_length_sums
    )
    if names:  # an id that the rules took out keeps no name
        kept = {text: names[text] for text in map(spell_label, table.labels) if text in names}
        table = table._replace(label_info=table.label_info._replace(class_names=kept))
    csv_files = sum(traced.files for key_types, traced in tallies.items() if key_types.from_csv)
    find_source = partial(find_label_source, parts=entries, tallies=list(tallies.values()))
    return finish_table(table, weights, options._replace(classes=classes), csv_files, find_source)


def finish_table(
    table: CountTable,
    weights: Sequence[float],
    options: Options,
    csv_files: int = 0,
    find_source: Callable[[str], str | None] | None = None,
) -> tuple[CountTable, list[Text]]:
    """Check what `build_table` gave, and apply `--classes` and smoothing. Also return warnings about its labels.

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
    check_totals(table.overall, spec.label, options.min_rows)
    return fill_for_smoothing(table, options.alpha, options.max_classes), warnings


def is_multi_label(tallies: dict[KeyTypes, TracedTally], label: str) -> bool:
    """Return whether a row can have several labels. Raise if the files disagree.

    A file whose labels are all null is ignored: it may have any type, and its rows count as missing either way.
    """

    def has_labels(key_types: KeyTypes, traced: TracedTally) -> bool:
        labels, _ = traced.tally.field(len(key_types.groups))
        return bool(labels != [None])

    sources = {
        key_types.multi_label: traced.sources[0]
        for key_types, traced in tallies.items()
        if len(tallies) == 1 or has_labels(key_types, traced)
    }
    if len(sources) > 1:
        raise DataError(f"column {quote(label)} holds lists in {sources[True]} but single values in {sources[False]}")
    return True in sources


def reconcile_key_types(own: KeyTypes, all_key_types: Collection[KeyTypes]) -> KeyTypes:
    """Adjust one tally's types so that its values are spelled like those of the other tallies."""
    groups = tuple(
        (name, reconcile_type(column_type, [group_type(name, one) for one in all_key_types]))
        for name, column_type in own.groups
    )
    return own._replace(groups=groups, label=reconcile_type(own.label, [one.label for one in all_key_types]))


def describe_column(
    tallies: Mapping[KeyTypes, TracedTally], name: str, type_in: Callable[[KeyTypes], ColumnType]
) -> ColumnInfo:
    """Return the class names and the encoding that a column has across the files. `type_in` picks its type."""
    namings = ((traced.sources[0], enumerate_names(type_in(key_types).names)) for key_types, traced in tallies.items())
    encoding = common_encoding(
        find_encoding(type_in(key_types)) for key_types in tallies if name not in key_types.absent
    )
    return ColumnInfo(merge_class_names(namings) or None, encoding=encoding)


def group_type(name: str, key_types: KeyTypes) -> ColumnType:
    return dict(key_types.groups)[name]


def read_entries(key_types: KeyTypes, traced: TracedTally, options: Options) -> Entries:
    """Turn a tally into entries, by spelling each distinct raw value."""

    def read_field(position: int, name: str, column_type: ColumnType) -> tuple[KeyColumn, list[int | None]]:
        """Spell one field of the keys. Also return where None and ROW stand among its values, if they do."""
        are_integers = column_type.storage in ("signed", "unsigned")
        raws, positions = traced.tally.field(position, are_integers)
        markers = [raws.index(marker) if marker in raws else None for marker in (None, ROW)]
        marker_positions = sorted(at for at in markers if at is not None)
        for at in reversed(marker_positions):
            del raws[at]
        try:
            texts = spell_all(column_type, raws)
        except UnicodeDecodeError as error:
            at = traced.tally.field(position, are_integers)[0].index(error.object)
            encoding = t"Pass {option('encoding')}, such as cp1252"
            raise DataError(
                f"column {quote(name)} has {quote(error.object)}, which is not UTF-8",
                encoding if key_types.from_csv else "A label must be text, a number or a date",
                path=traced.find_source(positions.index(at)),
            ) from None
        for at in marker_positions:
            texts.insert(at, None)
        return KeyColumn(SpelledColumn(column_type.kind, texts), positions), markers

    groups = {
        name: read_field(position, name, column_type)[0]
        for position, (name, column_type) in enumerate(key_types.groups)
    }
    label, (missing_rows, labelled_rows) = read_field(len(key_types.groups), options.read.label, key_types.label)
    counts, weights = traced.tally.amounts()
    entries = Entries([groups[name] for name in options.read.by], label, counts, weights, missing_rows, labelled_rows)
    return entries._replace(length_sums=traced.tally.length_sums()) if options.read.has_length_sums else entries


def relabel_entries(
    part: Entries, names: tuple[str, ...] | None, spec: ReadSpec, traced: TracedTally, multi_label: bool
) -> Entries:
    """Apply `--missing` and `--map` to the entries' labels. Raise on an id that has no class name.

    Every class in `names` is listed, seen or not. `names` may be those of another shard, since a shard can lose its own
    in a rewrite.
    """
    relabel, label, (kind, texts) = cached_relabel(spec, names), part.label, part.label.values
    if names is not None:
        for at, text in enumerate(texts):
            if text is not None and relabel.rename_or_fill(text, kind) == text and not is_id(text, len(names)):
                raise DataError(
                    f"label {quote(text)} is beyond the {len(names)} class names in the Hugging Face metadata",
                    t"Pass {option('missing')} or {option('map')}",
                    path=traced.find_source(label.positions.index(at)),
                )
        texts = [*texts, *map(str, range(len(names)))] if kind == "integer" else texts
    values = relabel.apply(SpelledColumn(kind, texts), [part.missing_rows] if multi_label else None)
    return part._replace(label=label._replace(values=values))


def count_filled_rows(part: Entries) -> Entries | None:
    """Return entries that add the rows which `--map =NEW` labelled to a multi-label result's N, if there are any."""
    if part.missing_rows is None or part.label.values.texts[part.missing_rows] is None:
        return None
    # The new label column has two values: 0 for the entries that add nothing, and 1 for the labelled rows.
    positions = array("I", [1 if at == part.missing_rows else 0 for at in part.label.positions])
    return part._replace(
        label=KeyColumn(SpelledColumn("cell", [None, None]), positions), missing_rows=None, labelled_rows=1
    )


def is_id(text: str, class_count: int) -> bool:
    """Return whether the text is an integer from 0 up to, but not including, `class_count`."""
    digits = spell_as(text, "integer")
    return digits is not None and 0 <= int(digits) < class_count


def refuse_unnamed(tallies: dict[KeyTypes, TracedTally]) -> None:
    """Raise if a file of lists lacks the class names that the other files have.

    Rules on lists are applied while rows are counted, when the other files' names are not yet known.
    """
    for key_types, traced in tallies.items():
        if key_types.multi_label and key_types.label.names is None:
            raise DataError(f"{traced.sources[0]} lacks the class names that the other files have; count it apart")


def find_label_source(text: str, parts: list[Entries], tallies: list[TracedTally]) -> str | None:
    """Return the first source that has this label, for an error."""
    for part, traced in zip(parts, tallies, strict=False):  # any further parts repeat these
        if text in part.label.values.texts and (at := part.label.values.texts.index(text)) in part.label.positions:
            return traced.find_source(part.label.positions.index(at))
    return None


def make_estimate(
    totals: Totals,
    options: Options,
    inputs: Sequence[Input] = (),
    scan: ScanStats = NO_SCAN,
    warnings: Sequence[Text] = (),
    table_versions: Sequence[TableVersion] = (),
) -> Estimate:
    """Turn the raw counts of files, of a frame or of `Counts` into an estimate."""
    table, label_warnings = tabulate(totals, options)
    if sys.getfilesystemencoding() == "ascii":  # `merge` must know a file by one name, whatever the locale
        inputs = [file._replace(path=decode_as_utf8(file.path)) for file in inputs]
    return Estimate(
        label=options.read.label,
        alpha=options.alpha,
        confidence=options.confidence,
        options=recorded_options(options),
        table=table,
        inputs=inputs,
        scan=scan,
        warnings=[*warnings, *label_warnings],
        table_versions=table_versions,
    )


def decode_as_utf8(path: str) -> str:
    """Return a path that was decoded in an ASCII locale as a UTF-8 locale would have decoded it."""
    return path.encode(errors="surrogateescape").decode(errors="surrogateescape")
