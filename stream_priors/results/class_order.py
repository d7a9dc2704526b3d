"""Lists every class in every group, in the user's order if `--classes` gives one."""

from collections.abc import Callable, Sequence

from stream_priors.errors import DataError, UsageError
from stream_priors.messages import option, quote, quote_some
from stream_priors.model.counts import CountTable, GroupCounts, LabelType
from stream_priors.results.entries import fill_classes
from stream_priors.rules.class_names import ids_by_name
from stream_priors.rules.kinds import drop_missing, is_finite, parse_label, spell_as
from stream_priors.rules.values import spell_label


def apply_class_list(
    table: CountTable, classes: Sequence[str], limit: int, find_source: Callable[[str], str | None] | None = None
) -> CountTable:
    """Return the table with exactly these classes, in this order. Raise if any other label has rows.

    `limit` is the most pairs of group and class. `find_source` names a file that has a label, for the error.
    """
    texts = list(map(spell_label, table.labels))
    ids = ids_by_name((table.label_info.class_names or {}).items())
    label_type, wanted = fit_label_type([ids.get(text, text) for text in classes], table.label_type)
    positions: dict[str, int] = {}
    for at, text in enumerate(wanted):
        if positions.setdefault(text, at) != at:
            raise UsageError(t"{option('classes')} lists {quote(text)} twice")
    unlisted = [
        text for text, count in zip(texts, table.overall.counts, strict=True) if count and text not in positions
    ]
    if unlisted:
        raise DataError(
            t"the data has {quote_some(unlisted)}, which {option('classes')} does not list",
            (t"List it, or pass {option('map')} or {option('missing')}", "List it, or filter it out"),
            path=find_source(unlisted[0]) if find_source else None,
        )
    moves = [positions.get(text, len(wanted)) for text in texts]  # a position past the end drops the label
    return table._replace(
        labels=[parse_label(text, label_type) for text in wanted],
        label_type=label_type,
        overall=fill_classes(table.overall, len(wanted), moves),
        groups=list_every_class(table.groups, len(wanted), limit, moves),
    )


def list_every_class(groups: GroupCounts, size: int, limit: int, moves: Sequence[int] | None = None) -> GroupCounts:
    """Apply `fill_classes`, but first raise if it would make more than `limit` pairs of group and class."""
    if groups.size * size > limit:
        raise DataError(
            f"listing each of {size:,} classes in each of {groups.size:,} groups makes more than {limit:,} pairs",
            (t"use fewer groups, or raise {option('max_classes')}", "use fewer groups"),
        )
    return fill_classes(groups, size, moves)


def fit_label_type(classes: list[str], label_type: LabelType) -> tuple[LabelType, list[str]]:
    """Return a type that holds both the labels and the listed classes, and the classes' spellings in that type.

    It is the labels' own type if that fits, or else float for integer labels, or else text, which holds anything.
    """
    candidates: list[LabelType] = ["integer", "float"] if label_type == "integer" else [label_type]
    for candidate in candidates:
        spellings = drop_missing(spell_as(text, candidate) for text in classes)
        if len(spellings) < len(classes) or (candidate == "float" and not all(map(is_finite, spellings))):
            continue
        # Integers become floats only for classes that are in their plain spelling: 0.5, but not 0.50 or 007.
        pairs = zip(classes, spellings, strict=True)
        if candidate == label_type or all(spell_as(text, "integer") or text == plain for text, plain in pairs):
            return candidate, spellings
    return "string", [spell_as(text, label_type) or text for text in classes]
