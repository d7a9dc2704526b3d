"""Matches a checked set to a result: its predictions to the result's labels, and those to its true classes."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from stream_priors.errors import DataError
from stream_priors.kernels.result.collate import group_of_each_class
from stream_priors.messages import option, quote, quote_some
from stream_priors.model.counts import CountTable, GroupCounts, LabelType
from stream_priors.results.align import align_columns, select_key, select_labels, spell_column
from stream_priors.results.correct.sample import Floats
from stream_priors.results.estimate import Estimate
from stream_priors.results.named import MOST_PAIRS, NamedEstimate
from stream_priors.rules.class_names import find_class_name
from stream_priors.rules.kinds import parse_label, rank_values, type_cells
from stream_priors.rules.labels import Relabel
from stream_priors.rules.options import make_options
from stream_priors.rules.values import spell_label

CHECKED = "the checked set"
NO_PREDICTION = "(missing)"
MOST_WORK = 4 * 10**9  # of --validation: (groups + 1) × predictions × classes²


class MatchedCounts(NamedTuple):
    """The counts of a result and of a checked set, over the predictions that either has.

    The last prediction is "no prediction": the rows whose label is missing.
    """

    predictions: list[str]  # as messages call them
    classes: list[int]  # positions in the checked set's labels
    class_names: list[str]
    same_prediction: NDArray[np.intp]  # for each class, the prediction that is the same label, or -1
    counted: Floats  # a row for all rows of the result, then one for each group to correct
    confusion: Floats  # a row for each prediction, and a column for each class
    # These two include the checked rows that `confusion` leaves out.
    drawn_classes: Floats  # the checked rows of each of the checked set's labels
    drawn_predictions: Floats  # the checked rows with each prediction

    def quote_predictions(self, chosen: NDArray[np.bool_]) -> str:
        """Quote the first few of the chosen predictions for a message, the commonest first."""
        return quote_some([self.predictions[at] for at in np.argsort(-self.counted[0], kind="stable") if chosen[at]])


def match_counts(part: NamedEstimate, truth: Estimate, is_validation: bool) -> MatchedCounts:
    """Put the counts of a result and of a checked set into matrices over the same predictions.

    `truth` has the true class as its label, and the prediction as its key. Only `--validation` corrects the groups.
    """
    table, checked = part.estimate.table, truth.table
    predictions, label_predictions, group_predictions = match_predictions(part, checked)
    size, width = len(predictions), len(checked.labels)
    check_size(size, width, table.groups.size if is_validation else 0, is_validation)
    sides = [table.overall, table.groups] if is_validation else [table.overall]
    counted = np.vstack([make_matrix(own, range(own.size), label_predictions, (own.size, size + 1)) for own in sides])
    confusion = make_matrix(checked.groups, group_predictions, range(width), (size + 1, width))
    if not confusion[:-1].any():
        raise DataError(f"no row of {CHECKED} has both a true class in {quote(truth.label)} and a prediction")
    # Missing items are padding, unless checked ones show that the model abstains.
    if confusion[-1].any() or not counts_items(part.estimate):
        counted[:, -1] = np.concatenate([own.missing for own in sides])
    if not counted[0, -1]:  # every row of the data has a prediction, so only such checked rows are like them
        confusion[-1] = 0
    # A class that only Hugging Face's metadata lists has no error rates, and need not be in these data.
    keeps_unseen = not is_validation or "classes" in truth.options
    classes = list(range(width)) if keeps_unseen else np.flatnonzero(confusion.any(axis=0)).tolist()
    same_prediction = np.array([-1 if at is None else label_predictions[at] for at in match_classes(table, checked)])
    names = display_names(checked)
    return MatchedCounts(
        predictions=[*predictions, NO_PREDICTION],
        classes=classes,
        class_names=[names[at] for at in classes],
        same_prediction=same_prediction[classes],
        counted=counted,
        confusion=confusion[:, classes],
        drawn_classes=np.array(checked.overall.counts, float),
        drawn_predictions=np.bincount(group_predictions, checked.groups.all_rows(), size + 1).astype(float),
    )


def counts_items(estimate: Estimate) -> bool:
    """Return whether the estimate counts the items of lists, such as tokens or pixels, and not rows."""
    return estimate.options.get("lists") == "items"


def match_predictions(part: NamedEstimate, checked: CountTable) -> tuple[list[str], list[int], list[int]]:
    """Return the predictions, and the position among them of each label of the result and each checked group."""
    table, options = part.estimate.table, part.estimate.options
    [key] = checked.by
    info = checked.key_info[key]
    # The result's labels have been through --missing, --map and the rule for Hugging Face's -1. Keys have not.
    column = spell_column(checked.groups.keys[0])
    if info.spellings or column.kind == "string":
        cells = info.spellings.by_plain if info.spellings else {}
        column = column._replace(kind="cell", texts=[text and cells.get(text, text) for text in column.texts])
    spec = make_options("", missing=options.get("missing"), map=options.get("map")).read
    names = tuple((info.class_names or {}).values()) if info.class_names or table.label_info.class_names else None
    [column] = type_cells([Relabel(spec, names).apply(column)])
    kind = cast(LabelType, column.kind)  # no longer cells
    keys = [None if text is None else parse_label(text, kind) for text in column.texts]
    columns, agreed = align_columns([select_labels(part.name, table), select_key(CHECKED, checked, key, keys)])
    values, _, (label_predictions, group_predictions) = rank_values(columns)
    return (
        [find_class_name(agreed, value) or spell_label(value) for value in values],
        label_predictions,
        group_predictions,
    )


def match_classes(table: CountTable, checked: CountTable) -> list[int | None]:
    """Return the position of each true class among the result's labels, or None if it is not one of them."""
    labels: Sequence[int | str]
    classes: Sequence[int | str]
    try:
        columns, _ = align_columns([select_labels("", table), select_labels("", checked)])
        labels, classes = rank_values(columns).ranks
    except DataError:  # predictions may be numbered in another way than the classes, and then only names match
        labels, classes = display_names(table), display_names(checked)
    positions = {label: at for at, label in enumerate(labels)}
    return [positions.get(one) for one in classes]


def display_names(table: CountTable) -> list[str]:
    """Return each label's class name, or its spelling if it has none."""
    return [find_class_name(table.label_info, label) or spell_label(label) for label in table.labels]


def make_matrix(groups: GroupCounts, rows: Sequence[int], columns: Sequence[int], shape: tuple[int, int]) -> Floats:
    """Return the counts as a matrix, given each group's row and each label's column."""
    matrix = np.zeros(shape)
    cells = np.array(rows, np.intp)[group_of_each_class(groups.starts)], np.array(columns, np.intp)[groups.classes]
    np.add.at(matrix, cells, groups.counts)
    return matrix


def check_size(predictions: int, classes: int, groups: int, is_validation: bool) -> None:
    """Raise if a correction of this size would take too much memory or time."""
    sizes, advice = f"{predictions:,} predictions and {classes:,} classes", t"join some with {option('map')}"
    if groups:
        sizes, advice = f"{sizes} in {groups:,} groups", t"{advice}, or estimate with fewer groups"
    if predictions * max(classes, groups) > MOST_PAIRS:
        raise DataError(f"{sizes} are too many: the limit is {MOST_PAIRS:,} pairs with a prediction", advice)
    if is_validation and (groups + 1) * predictions * classes**2 > MOST_WORK:
        raise DataError(
            f"{sizes} are too many: the limit on (groups + 1) x predictions x classes^2 is {MOST_WORK:,}", advice
        )
