"""Lines a checked set up with a result: its predictions with the result's labels, and those with its true classes."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from stream_priors.errors import DataError
from stream_priors.kernels.result.collate import owners
from stream_priors.model.counts import GroupCounts, Table
from stream_priors.results.correct_sample import Floats
from stream_priors.results.merge import Named
from stream_priors.results.regroup import class_names, met, spelled
from stream_priors.rules.class_names import numbered
from stream_priors.rules.kinds import rank, settle_cells, typed
from stream_priors.rules.labels import Relabel
from stream_priors.rules.options import make_options
from stream_priors.rules.values import spelling

CHECKED = "the checked set"


class Matched(NamedTuple):
    """Positions in `predictions`, which has those of both sides. Its length stands for none."""

    predictions: list[str]  # as messages call them
    of_labels: list[int]  # for each label of the result
    of_groups: list[int]  # for each group of the checked set
    of_classes: list[int]  # for each true class: the prediction that is the same label


def match(part: Named, checked: Table) -> Matched:
    """`checked` has the true class as its label, and the prediction as its key."""
    table, options, [key] = part.estimate.table, part.estimate.options, checked.by
    key_names, naming = checked.key_names.get(key), class_names(table)
    # The result's labels have been through --missing, --map and the rule for Hugging Face's -1. Keys have not.
    column = spelled(checked.groups.keys[0])
    lost = checked.spellings.get(key, False)
    if lost is not False or column.kind == "string":
        column = column._replace(kind="cell", texts=[text and (lost or {}).get(text, text) for text in column.texts])
    spec = make_options("", missing=options.get("missing"), map=options.get("map")).read
    names = tuple(key_names or ()) if key_names or naming else None
    [column] = settle_cells([Relabel(spec, names).apply(column)])
    sides = [table.labels, [None if text is None else typed(text, column.kind) for text in column.texts]]
    columns, agreed = met(
        [part.name, CHECKED], sides, [table.spellings.get("", False), lost], [naming, dict(numbered(key_names))]
    )
    values, _, (of_labels, of_groups) = rank(columns)
    predictions = [agreed.get(text, text) for text in map(spelling, values)]
    same = same_labels(table, checked)
    return Matched(predictions, of_labels, of_groups, [len(values) if at is None else of_labels[at] for at in same])


def same_labels(table: Table, checked: Table) -> list[int | None]:
    """The position of each true class among the result's labels, if it is one of them."""
    both = table, checked
    # Predictions may be numbered in another way than the classes. Then only their names can match.
    namings = list(map(class_names, both))
    texts: list[list[Any]] = [
        [naming.get(text, text) for text in map(spelling, one.labels)]
        for one, naming in zip(both, namings, strict=True)
    ]
    with suppress(DataError):
        spellings = [one.spellings.get("", False) for one in both]
        texts = rank(met(["", ""], [one.labels for one in both], spellings, namings)[0]).ranks
    positions = {text: at for at, text in enumerate(texts[0])}
    return list(map(positions.get, texts[1]))


def dense(groups: GroupCounts, columns: list[int], width: int) -> Floats:
    """A row for each group, with each label's count in its column."""
    cells = (
        np.asarray(owners(groups.starts), np.intp) * width + np.asarray(columns, np.intp)[np.asarray(groups.classes)]
    )
    return np.bincount(cells, np.asarray(groups.counts), groups.size * width).reshape(-1, width).astype(float)
