"""Applies the label rules to a scan's raw counts, once for each distinct value."""

from collections.abc import Callable
from typing import cast

from stream_priors.errors import DataError, too_many_classes
from stream_priors.kernels.tally import ROW
from stream_priors.options import Options
from stream_priors.rules.class_names import agreed_names, named
from stream_priors.rules.class_order import with_classes
from stream_priors.rules.kinds import Spelled
from stream_priors.rules.labels import relabel_for
from stream_priors.rules.mistakes import likely_mistakes
from stream_priors.rules.names import quoted
from stream_priors.rules.strata import Entries, Field, build_table
from stream_priors.rules.totals import Layout, Pile, Totals
from stream_priors.rules.values import ColumnType, spell_all
from stream_priors.table import Table


def tabulate(totals: Totals, options: Options) -> tuple[Table, list[str]]:
    """The table, and warnings about its labels."""
    spec = options.read
    piles = {layout: pile for layout, pile in totals.piles.items() if len(pile.tally)}
    multi_label = is_multi_label(piles, spec.label) if piles else spec.label_separator is not None
    names = agreed_names(
        (pile.sources[0], ((str(id), name) for id, name in enumerate(layout.label.names or ())))
        for layout, pile in piles.items()
    )
    places = {name: decimal_places(piles, name) for name in (None, *spec.by)}
    parts = [read_entries(layout, pile, options, places) for layout, pile in piles.items()]
    parts = relabelled(parts, list(piles), options)
    table, weights = build_table(parts, spec.by, multi_label, spec.weight is not None)
    pairs = sum(len(group.classes) for group in table.groups) if spec.by else len(table.labels)
    if pairs > options.max_classes:
        raise too_many_classes(options.max_classes)
    table = named(table, names)
    warnings = []
    if table.label_type == "string":
        counts = table.overall.counts
        rows = counts if spec.count_column is None else weights
        amounts = None if spec.amount is None else counts if spec.weight is None else weights
        from_csv = any(layout.from_csv for layout in piles)
        warnings = likely_mistakes(cast(list[str], table.labels), counts, rows, amounts, from_csv)
    if options.classes is not None:
        return with_classes(table, options.classes, lambda text: source_with(text, parts, list(piles.values()))), []
    return table, warnings


def is_multi_label(piles: dict[Layout, Pile], label: str) -> bool:
    """A file whose labels are all null may have any type; `read_entries` counts its rows as missing either way."""
    sources = {
        layout.multi_label: pile.sources[0]
        for layout, pile in piles.items()
        if len(piles) == 1 or pile.tally.field(len(layout.groups))[0] != [None]
    }
    if len(sources) > 1:
        raise DataError(f"column {quoted(label)} holds lists in {sources[True]} but single values in {sources[False]}")
    return True in sources


def decimal_places(piles: dict[Layout, Pile], group: str | None) -> int:
    """A decimal column that was widened is spelled with the same places in every file."""
    types = (layout.label if group is None else dict(layout.groups)[group] for layout in piles)
    return max((column_type.scale for column_type in types if column_type.meaning == "decimal"), default=0)


def read_entries(layout: Layout, pile: Pile, options: Options, places: dict[str | None, int]) -> Entries:
    def read_field(position: int, name: str, column_type: ColumnType, decimals: int) -> tuple[Field, list[int | None]]:
        raws, positions = pile.tally.field(position)
        markers = [raws.index(marker) if marker in raws else None for marker in (None, ROW)]
        taken = sorted(at for at in markers if at is not None)
        for at in reversed(taken):
            del raws[at]
        try:
            texts = spell_all(column_type, raws)
        except UnicodeDecodeError as error:
            at = pile.tally.field(position)[0].index(error.object)
            hint = "Pass --encoding, such as cp1252" if layout.from_csv else "A label must be text, a number or a date"
            source = pile.source_of(positions.index(at))
            raise DataError(
                f"{source}: column {quoted(name)} has {quoted(error.object)}, which is not UTF-8. {hint}"
            ) from None
        if column_type.meaning == "decimal" and decimals > column_type.scale:
            padding = "." * (column_type.scale == 0) + "0" * (decimals - column_type.scale)
            texts = [f"{text}{padding}" for text in texts]
        for at in taken:
            texts.insert(at, None)
        return Field(Spelled(column_type.kind, texts), positions), markers

    groups = {
        name: read_field(position, name, column_type, places[name])[0]
        for position, (name, column_type) in enumerate(layout.groups)
    }
    label, markers = read_field(len(layout.groups), options.read.label, layout.label, places[None])
    if layout.label.names is not None:
        label = with_named_ids(label, len(layout.label.names), options, pile.source_of)
    return Entries([groups[name] for name in options.read.by], label, *pile.tally.amounts(), *markers)


def with_named_ids(label: Field, names: int, options: Options, source_of: Callable[[int], str]) -> Field:
    """Lists every named class, seen or not, and refuses an id that has no name."""
    ruled = {"-1", *options.read.missing, *dict(options.read.renames)}
    for at, text in enumerate(label.values.texts):
        if text is not None and text not in ruled and not 0 <= int(text) < names:
            source = source_of(label.positions.index(at))
            raise DataError(f"{source}: label {text} is beyond the {names} class names in its Hugging Face metadata")
    return label._replace(values=Spelled("integer", [*label.values.texts, *map(str, range(names))]))


def relabelled(parts: list[Entries], layouts: list[Layout], options: Options) -> list[Entries]:
    return [
        part._replace(
            label=part.label._replace(values=relabel_for(options.read, layout.label.names).apply(part.label.values))
        )
        for part, layout in zip(parts, layouts, strict=True)
    ]


def source_with(text: str, parts: list[Entries], piles: list[Pile]) -> str | None:
    for part, pile in zip(parts, piles, strict=True):
        if text in part.label.values.texts and (at := part.label.values.texts.index(text)) in part.label.positions:
            return pile.source_of(part.label.positions.index(at))
    return None
