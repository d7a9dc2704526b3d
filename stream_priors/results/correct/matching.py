"""Lines a checked set up with a result: its predictions with the result's labels, and those with its true classes."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from stream_priors.errors import DataError
from stream_priors.kernels.result.collate import owners
from stream_priors.messages import option, quote, quote_some
from stream_priors.model.counts import CountTable, GroupCounts, LabelType
from stream_priors.results.align import align, key_of, labels_of, spelled
from stream_priors.results.correct.sample import Floats
from stream_priors.results.estimate import Estimate
from stream_priors.results.named import MOST_PAIRS, NamedEstimate
from stream_priors.rules.class_names import name_of_value
from stream_priors.rules.kinds import parse_label, rank_values, type_cells
from stream_priors.rules.labels import Relabel
from stream_priors.rules.options import make_options
from stream_priors.rules.values import spell_label

CHECKED = "the checked set"
MOST_WORK = 4 * 10**9  # of --validation: (groups + 1) × predictions × classes²


class LinedUp(NamedTuple):
    """Both sides' counts, over the predictions that either has."""

    predictions: list[str]  # as messages call them
    classes: list[int]  # positions in the checked set's labels
    class_names: list[str]
    same: NDArray[np.intp]  # for each class, the prediction that is the same label, or -1
    counted: Floats  # a row for all rows of the result, then one for each group to correct
    confusion: Floats  # a row for each prediction, and a column for each class

    def listed(self, chosen: NDArray[np.bool_]) -> str:
        """Some of the predictions, the commonest first."""
        return quote_some([self.predictions[at] for at in np.argsort(-self.counted[0], kind="stable") if chosen[at]])


def line_up(part: NamedEstimate, truth: Estimate, by_rates: bool) -> LinedUp:
    """`truth` has the true class as its label, and the prediction as its key. `by_rates` is for `--validation`."""
    table, checked = part.estimate.table, truth.table
    predictions, of_labels, of_groups = met_predictions(part, checked)
    size, width = len(predictions), len(checked.labels)
    check_size(size, width, table.groups.size * by_rates, by_rates)
    sides = [table.overall, table.groups] if by_rates else [table.overall]
    counted = np.vstack([dense(own, range(own.size), of_labels, (own.size, size)) for own in sides])
    confusion = dense(checked.groups, of_groups, range(width), (size + 1, width))[:size]  # less those with none
    if not confusion.any():
        raise DataError(f"no row of {CHECKED} has both a true class in {quote(truth.label)} and a prediction")
    # A class that only Hugging Face's metadata lists has no error rates, and need not be in these data.
    classes = np.flatnonzero(confusion.any(axis=0) | (not by_rates or "classes" in truth.options)).tolist()
    same = np.array([-1 if at is None else of_labels[at] for at in same_labels(table, checked)])
    names = names_of(checked)
    return LinedUp(predictions, classes, [names[at] for at in classes], same[classes], counted, confusion[:, classes])


def met_predictions(part: NamedEstimate, checked: CountTable) -> tuple[list[str], list[int], list[int]]:
    """The predictions, and the position among them of each label of the result and of each checked group."""
    table, options, [key] = part.estimate.table, part.estimate.options, checked.by
    info = checked.key_info[key]
    # The result's labels have been through --missing, --map and the rule for Hugging Face's -1. Keys have not.
    column = spelled(checked.groups.keys[0])
    if info.spellings or column.kind == "string":
        cells = info.spellings.by_plain if info.spellings else {}
        column = column._replace(kind="cell", texts=[text and cells.get(text, text) for text in column.texts])
    spec = make_options("", missing=options.get("missing"), map=options.get("map")).read
    names = tuple((info.class_names or {}).values()) if info.class_names or table.label_info.class_names else None
    [column] = type_cells([Relabel(spec, names).apply(column)])
    kind = cast(LabelType, column.kind)  # no longer cells
    keys = [None if text is None else parse_label(text, kind) for text in column.texts]
    columns, agreed = align([labels_of(part.name, table), key_of(CHECKED, checked, key, keys)])
    values, _, (of_labels, of_groups) = rank_values(columns)
    return [name_of_value(agreed, value) or spell_label(value) for value in values], of_labels, of_groups


def same_labels(table: CountTable, checked: CountTable) -> list[int | None]:
    """The position of each true class among the result's labels, if it is one of them."""
    both, sides = (table, checked), list[list[Any]]()
    try:
        sides += rank_values(align([labels_of("", one) for one in both])[0]).ranks
    except DataError:  # predictions may be numbered in another way than the classes, and then only names match
        sides += map(names_of, both)
    return list(map({label: at for at, label in enumerate(sides[0])}.get, sides[1]))


def names_of(table: CountTable) -> list[str]:
    return [name_of_value(table.label_info, label) or spell_label(label) for label in table.labels]


def dense(groups: GroupCounts, rows: Sequence[int], columns: Sequence[int], shape: tuple[int, int]) -> Floats:
    """The counts as a matrix, given each group's row and each label's column."""
    matrix = np.zeros(shape)
    cells = np.array(rows, np.intp)[owners(groups.starts)], np.array(columns, np.intp)[groups.classes]
    np.add.at(matrix, cells, groups.counts)
    return matrix


def check_size(predictions: int, classes: int, groups: int, by_rates: bool) -> None:
    sizes, advice = f"{predictions:,} predictions and {classes:,} classes", t"join some with {option('map')}"
    if groups:
        sizes, advice = f"{sizes} in {groups:,} groups", t"{advice}, or estimate with fewer groups"
    if predictions * max(classes, groups) > MOST_PAIRS:
        raise DataError(f"{sizes} are too many: the limit is {MOST_PAIRS:,} pairs with a prediction", advice)
    if by_rates and (groups + 1) * predictions * classes**2 > MOST_WORK:
        raise DataError(
            f"{sizes} are too many: the limit on (groups + 1) x predictions x classes^2 is {MOST_WORK:,}", advice
        )
