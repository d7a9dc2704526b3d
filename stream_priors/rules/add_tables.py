"""Adds finished tables. A label's identity is its plain spelling, as it is across files."""

from collections.abc import Sequence

from stream_priors.model.counts import Label, Table
from stream_priors.rules.class_names import agreed_names, named
from stream_priors.rules.kinds import Spelled
from stream_priors.rules.strata import Entries, Field, build_table
from stream_priors.rules.values import KINDS, spelling


def add_tables(tables: Sequence[Table]) -> Table:
    """Tables that agree in `by`, in being multi-label and in being weighted."""
    names = agreed_names(
        (
            f"result {at}",
            [(spelling(id), name) for id, name in zip(table.labels, table.names, strict=True) if name is not None],
        )
        for at, table in enumerate(tables, 1)
        if table.names is not None
    )
    first = tables[0]
    parts = [entries_of(table) for table in tables]
    return named(build_table(parts, first.by, first.multi_label, first.overall.weights is not None)[0], names)


def entries_of(table: Table) -> Entries:
    size = len(table.labels)
    strata = table.groups if table.by else [table.overall]
    owners: list[int] = []
    positions: list[int] = []
    counts: list[int] = []
    weights: list[float] = []
    for at, stratum in enumerate(strata):
        owners += [at] * (len(stratum.classes) + 2)
        positions += [*stratum.classes, size, size + 1]
        counts += [*stratum.counts, stratum.missing, stratum.total]
        weights += [*(stratum.weights or [0.0] * len(stratum.classes)), 0.0, stratum.total_weight or 0.0]
    groups = [Field(spelled([stratum.key[at] for stratum in strata]), owners) for at in range(len(table.by))]
    label = Field(Spelled(table.label_type, [*map(spelling, table.labels), None, None]), positions)
    return Entries(groups, label, counts, weights, size, size + 1)


def spelled(values: Sequence[Label | None]) -> Spelled:
    found = {KINDS[type(value)] for value in values if value is not None}
    kind = found.pop() if len(found) == 1 else "float" if found == {"integer", "float"} else "string"
    return Spelled(kind, [None if value is None else spelling(value) for value in values])
