"""The true priors of data that a model has labelled, from the counts of its predictions and a checked set."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Annotated, Any, NamedTuple, TypedDict, Unpack

import numpy as np

from stream_priors.errors import DataError, UnknownColumn, UsageError
from stream_priors.model.counts import Table
from stream_priors.model.options import Options
from stream_priors.results.correct_matching import CHECKED, dense, match
from stream_priors.results.correct_sample import Floats, Shares, from_sample
from stream_priors.results.correct_validation import ErrorRates
from stream_priors.results.estimate import Estimate
from stream_priors.results.formulas import z_of
from stream_priors.results.merge import MOST_PAIRS, Named, refuse_weighted
from stream_priors.results.regroup import class_names
from stream_priors.rules import option_checks as check
from stream_priors.rules.names import listed, loose, quoted
from stream_priors.rules.options import OPTIONS, Files, Labels, Name, Option, Text, checked, make_options, options_of
from stream_priors.rules.values import spelling

MOST_WORK = 4 * 10**9  # of --validation: (groups + 1) × predictions × classes²
MOST_UNCHECKED = 0.01  # the share of the rows whose prediction no checked row has


class Method(TypedDict, total=False):
    """the checked set (give --sample or --validation)"""

    sample: Annotated[
        object, Option("SOURCE", check.as_given, "rows of these data: at random, or so many for each prediction")
    ]
    validation: Annotated[object, Option("SOURCE", check.as_given, "other rows, on which the model errs the same way")]
    truth: Annotated[Name | None, Option("COL", check.column, "the column of the true class")]
    predicted: Annotated[
        Name | None, Option("COL", check.column, "that of the prediction (default: the result's label)")
    ]
    confidence: Annotated[float | None, Option("C", check.fraction, "the intervals' level (default: the result's)")]


class CheckedRows(TypedDict, total=False):
    """its rows and true classes (its predictions get the result's own --missing and --map)"""

    missing: Annotated[Labels | None, OPTIONS["missing"]]
    map: Annotated[Any, OPTIONS["map"]]
    classes: Annotated[Labels | None, OPTIONS["classes"]]
    where: Annotated[str | Iterable[str] | None, OPTIONS["where"]]
    count: Annotated[Name | None, OPTIONS["count"]]


class CorrectKeywords(Method, CheckedRows, Files, Text, total=False):
    """None stands for an option that was not given."""


CORRECT_SECTIONS: tuple[type, ...] = Method, CheckedRows, Files, Text  # of `--help`


class Corrected(NamedTuple):
    """A correction as plain values. The arrays have a row for all rows, then one for each group; NaN is null."""

    method: str  # "sample" or "validation"
    confidence: float
    predicted: Estimate  # what was corrected
    truth: Estimate  # the checked set
    classes: list[int]  # positions in the labels of `truth`
    checked: list[int]  # the checked rows of each
    shares: Shares
    uncorrected: Floats
    warnings: Sequence[str]


def correct_estimate(
    part: Named, scan: Callable[[Any, Options], Estimate], /, **keywords: Unpack[CorrectKeywords]
) -> Corrected:
    """`scan` counts the checked set."""
    reading: Any = dict(keywords)
    given = checked(options_of(Method), {name: reading.pop(name, None) for name in options_of(Method)})
    checked(options_of(CorrectKeywords), dict.fromkeys(reading))
    methods = [name for name in ("sample", "validation") if name in given]
    if len(methods) != 1:
        raise UsageError("give either --sample (checked rows of these data) or --validation (checked rows of others)")
    if "truth" not in given:
        raise UsageError("name the checked set's column of true classes with --truth")
    [method], predicted, table = methods, given.get("predicted", part.estimate.label), part.estimate.table
    if loose(predicted) == loose(given["truth"]) and ("predicted" not in given or predicted == given["truth"]):
        raise UsageError(f"{quoted(predicted)} cannot be both the truth and the prediction; name that with --predicted")
    refuse_weighted(part, "a correction")
    refuse_multi_label(part.name, table)
    if not table.overall.totals[0]:
        raise DataError(f"{part.name} has no labelled rows, so there is nothing to correct")
    try:
        truth = scan(given[method], make_options(given["truth"], by=[predicted], min_rows=0, **reading))
    except UnknownColumn as error:
        hint = ". Name the prediction's column with --predicted" * (f"no column {predicted!r}" in str(error))
        raise DataError(f"{error}{hint}") from None
    refuse_multi_label(CHECKED, truth.table)
    warnings = [*truth.warnings]
    if method == "sample" and (where := part.estimate.options.get("where")) and "where" not in truth.options:
        warnings.append(
            f"{part.name} counts only rows with {listed(where)}; if the checked set has others too, give --where here"
        )
    return corrected(part, truth, method, given.get("confidence", part.estimate.confidence), warnings)


def corrected(part: Named, truth: Estimate, method: str, confidence: float, warnings: list[str]) -> Corrected:
    table, by_rates = part.estimate.table, method == "validation"
    predictions, of_labels, of_groups, of_classes = match(part, truth.table)
    size, groups = len(predictions), table.groups.size * by_rates
    check_size(size, len(truth.table.labels), groups, by_rates)
    # One more prediction stands for none.
    counted = np.vstack([dense(own, of_labels, size + 1) for own in (table.overall, table.groups)[: 1 + by_rates]])
    confusion = np.zeros((size + 1, len(of_classes)))
    np.add.at(confusion, of_groups, dense(truth.table.groups, list(range(len(of_classes))), len(of_classes) or 1))
    confusion[size] = 0
    rows, usable = truth.table.overall.rows(), int(confusion.sum())
    if not usable:
        raise DataError(f"no row of {CHECKED} has both a true class in {quoted(truth.label)} and a prediction")
    if usable < rows:
        warnings.append(
            f"{rows - usable:,} of {rows:,} checked rows lack a true class or a prediction, and are left out"
        )

    # A class that only Hugging Face's metadata lists has no error rates, and need not be in these data.
    wanted = confusion.any(axis=0) | (not by_rates or "classes" in truth.options)
    classes, confusion, same = np.flatnonzero(wanted).tolist(), confusion[:, wanted], np.array(of_classes)[wanted]
    naming = class_names(truth.table)
    names = [naming.get(text, text) for text in (spelling(truth.table.labels[at]) for at in classes)]
    is_checked, is_counted, is_class = confusion.any(axis=1), counted[0] > 0, np.isin(np.arange(size + 1), same)
    totals = counted.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):  # a group may have no labelled rows
        unchecked, uncorrected = counted[:, ~is_checked].sum(axis=1, keepdims=True) / totals, counted[:, same] / totals
    if (is_counted & ~is_class).any():  # the predictions are not the classes, so none was counted as 0
        uncorrected[:, same == size] = np.nan

    if unchecked[0, 0]:
        lacking = sorted(np.flatnonzero(is_counted & ~is_checked), key=lambda at: -counted[0, at])
        fault = (
            f"no checked row is predicted as {listed([predictions[at] for at in lacking])},"
            f" as {unchecked[0, 0] * 100:.3g}% of the data are"
        )
        if unchecked[0, 0] > MOST_UNCHECKED:
            others = listed(list(compress(predictions, is_checked)))
            raise DataError(f"{fault}; label some rows with each such prediction. The checked rows have {others}")
        warnings.append(f"{fault}; the intervals allow for any class there")
    absent = list(compress(predictions, is_counted & ~is_class))
    if absent and size not in same and "classes" not in truth.options:
        warnings.append(
            f"the model predicts {listed(absent)}, but no checked row is of such a class, so it gets no prior."
            " If it is a class, label some rows of it; if not, list the classes with --classes"
        )

    counted, confusion, z = counted[:, is_checked], confusion[is_checked], z_of(confidence)
    solved, shares = counted.any(axis=1), np.full((3, groups + 1, len(classes)), np.nan)
    if by_rates:
        rates = error_rates(confusion, names)
        shares[:, solved] = rates.solve(counted[solved], z)
        misfits = rates.misfits(counted[solved], shares[0, solved])
        if misfits.any():
            place = "the data" if misfits[0].any() else f"{misfits.any(axis=1).sum():,} of the {groups:,} groups"
            odd = compress(compress(predictions, is_checked), misfits[0] if misfits[0].any() else misfits.any(axis=0))
            warnings.append(
                f"no priors explain how often {listed(list(odd))} is predicted in {place}: the model errs in another"
                " way there, or a class is not in the checked set. Do not trust these priors; use --sample"
            )
    else:
        if strays := list(compress(predictions, is_checked & ~is_counted)):
            warnings.append(
                f"{part.name} has no row predicted as {listed(strays)}, so such checked rows are not from its data"
                " and are left out"
            )
        shares[:] = from_sample(confusion, counted[0], z)
    # Rows with a prediction that was never checked may be of any class.
    prior, lower, upper = shares[0], *(np.nan_to_num(shares[1:]) * (1 - unchecked))
    bounded = Shares(prior, np.fmin(lower, prior), np.fmax(np.minimum(upper + unchecked, 1), prior))
    of_each = [int(rows) for rows in confusion.sum(axis=0)]
    return Corrected(method, confidence, part.estimate, truth, classes, of_each, bounded, uncorrected, warnings)


def error_rates(confusion: Floats, names: list[str]) -> ErrorRates:
    if unseen := list(compress(names, ~confusion.any(axis=0))):
        raise DataError(
            f"no checked row is of class {listed(unseen)}, so its errors are unknown; label some rows of it"
        )
    if len(names) < 2:
        raise DataError(f"every checked row is of class {quoted(names[0])}; label some rows of the other classes")
    rates = ErrorRates(confusion)
    if len(rates.confounded):
        few = len(confusion) < len(names)
        raise DataError(
            f"the model's predictions cannot tell the classes {listed([names[at] for at in rates.confounded])} apart: "
            + (
                f"they take {len(confusion):,} values for {len(names):,} classes"
                if few
                else "it is no better than chance"
            )
            + ". Label more rows of those classes, join them with --map, or label rows of the data and use --sample"
        )
    return rates


def refuse_multi_label(name: str, table: Table) -> None:
    if table.multi_label:
        raise DataError(
            f"{name} is multi-label, and a correction needs one class a row; correct each label as a column of its own"
        )


def check_size(predictions: int, classes: int, groups: int, by_rates: bool) -> None:
    sizes = f"{predictions:,} predictions and {classes:,} classes" + f" in {groups:,} groups" * bool(groups)
    advice = "join some with --map" + ", or estimate with fewer groups" * bool(groups)
    if predictions * max(classes, groups) > MOST_PAIRS:
        raise DataError(f"{sizes} are too many: the limit is {MOST_PAIRS:,} pairs with a prediction; {advice}")
    if by_rates and (groups + 1) * predictions * classes**2 > MOST_WORK:
        raise DataError(
            f"{sizes} are too many: the limit on (groups + 1) x predictions x classes^2 is {MOST_WORK:,}; {advice}"
        )
