"""Lists every class in every group: for `--classes`, in the user's order."""

from collections.abc import Callable, Sequence

from stream_priors.errors import DataError, UsageError
from stream_priors.model.counts import CountTable, GroupCounts, LabelType
from stream_priors.results.entries import filled
from stream_priors.rules.class_names import ids_by_name, named
from stream_priors.rules.columns import listed, quoted
from stream_priors.rules.kinds import plain, typed
from stream_priors.rules.values import spelling


def with_classes(
    table: CountTable, classes: Sequence[str], limit: int, source_with: Callable[[str], str | None] | None = None
) -> CountTable:
    texts = list(map(spelling, table.labels))
    names = {id: name for id, name in zip(texts, table.names or (), strict=False) if name is not None}
    ids = ids_by_name(names.items())
    label_type, wanted = fitted([ids.get(text, text) for text in classes], table.label_type)
    positions: dict[str, int] = {}
    for at, text in enumerate(wanted):
        if positions.setdefault(text, at) != at:
            raise UsageError(f"--classes lists {quoted(text)} twice")
    unlisted = [
        text for text, count in zip(texts, table.overall.counts, strict=True) if count and text not in positions
    ]
    if unlisted:
        source = source_with and source_with(unlisted[0])
        raise DataError(
            f"{source + ': ' if source else ''}the data has {listed(unlisted)}, which --classes does not list."
            " List it, or pass --map or --missing"
        )
    moves = [positions.get(text, len(wanted)) for text in texts]
    table = table._replace(
        labels=[typed(text, label_type) for text in wanted],
        label_type=label_type,
        overall=filled(table.overall, len(wanted), moves),
        groups=all_listed(table.groups, len(wanted), limit, moves),
    )
    return named(table, names)


def all_listed(groups: GroupCounts, size: int, limit: int, moves: Sequence[int] | None = None) -> GroupCounts:
    if groups.size * size > limit:
        raise DataError(
            f"listing each of {size:,} classes in each of {groups.size:,} groups makes more than {limit:,} pairs;"
            " use fewer groups, or raise --max-classes"
        )
    return filled(groups, size, moves)


def fitted(classes: list[str], label_type: LabelType) -> tuple[LabelType, list[str]]:
    """The classes as values of the labels' type, or else as text, which holds any."""
    for candidate in (label_type, "float") if label_type == "integer" else (label_type,):
        spelled = [text for text in (plain(text, candidate) for text in classes) if text is not None]
        exact = candidate == label_type or all(
            plain(a, "integer") or a == b for a, b in zip(classes, spelled, strict=False)
        )
        if len(spelled) == len(classes) and exact and not (candidate == "float" and "n" in "".join(spelled)):
            return candidate, spelled
    return "string", [plain(text, label_type) or text for text in classes]
