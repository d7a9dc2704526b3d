"""Lists every class in every group: for `--classes`, in the user's order."""

from collections.abc import Callable, Sequence

from stream_priors.errors import DataError, UsageError
from stream_priors.messages import option, quote, quote_some
from stream_priors.model.counts import CountTable, GroupCounts, LabelType
from stream_priors.results.entries import fill_classes
from stream_priors.rules.class_names import ids_by_name
from stream_priors.rules.kinds import parse_label, spell_as
from stream_priors.rules.values import spell_label


def apply_class_list(
    table: CountTable, classes: Sequence[str], limit: int, source_with: Callable[[str], str | None] | None = None
) -> CountTable:
    texts = list(map(spell_label, table.labels))
    ids = ids_by_name((table.label_info.class_names or {}).items())
    label_type, wanted = fitted([ids.get(text, text) for text in classes], table.label_type)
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
            path=source_with(unlisted[0]) if source_with else None,
        )
    moves = [positions.get(text, len(wanted)) for text in texts]
    return table._replace(
        labels=[parse_label(text, label_type) for text in wanted],
        label_type=label_type,
        overall=fill_classes(table.overall, len(wanted), moves),
        groups=all_listed(table.groups, len(wanted), limit, moves),
    )


def all_listed(groups: GroupCounts, size: int, limit: int, moves: Sequence[int] | None = None) -> GroupCounts:
    if groups.size * size > limit:
        raise DataError(
            f"listing each of {size:,} classes in each of {groups.size:,} groups makes more than {limit:,} pairs",
            (t"use fewer groups, or raise {option('max_classes')}", "use fewer groups"),
        )
    return fill_classes(groups, size, moves)


def fitted(classes: list[str], label_type: LabelType) -> tuple[LabelType, list[str]]:
    """The classes as values of the labels' type, or else as text, which holds any."""
    for candidate in (label_type, "float") if label_type == "integer" else (label_type,):
        spelled = [text for text in (spell_as(text, candidate) for text in classes) if text is not None]
        exact = candidate == label_type or all(
            spell_as(a, "integer") or a == b for a, b in zip(classes, spelled, strict=False)
        )
        if len(spelled) == len(classes) and exact and not (candidate == "float" and "n" in "".join(spelled)):
            return candidate, spelled
    return "string", [spell_as(text, label_type) or text for text in classes]
