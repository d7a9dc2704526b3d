"""Estimates the true priors of data that a model has labelled, from its predictions' counts and a checked set.

A checked set is some rows that have both a prediction and a true class. This module checks the options and the counts.
`sample.py` and `validation.py` hold the two methods, and docs/correct.md explains them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, pairwise
from typing import Annotated, Any, NamedTuple, TypedDict, Unpack

import numpy as np
from threadpoolctl import threadpool_limits

from stream_priors.errors import DataError, UnknownColumn, UsageError
from stream_priors.messages import Message, Text, option, quote, quote_some
from stream_priors.model.counts import CountTable
from stream_priors.model.options import Options
from stream_priors.results.correct.balance import check_balance
from stream_priors.results.correct.matching import CHECKED, MatchedCounts, counts_items, match_counts
from stream_priors.results.correct.sample import Floats, Shares, solve_by_sample
from stream_priors.results.correct.validation import ErrorRates
from stream_priors.results.design_effects import class_design_effects
from stream_priors.results.estimate import Estimate
from stream_priors.results.formulas import z_score
from stream_priors.results.named import NamedEstimate, require_draws
from stream_priors.rules import option_checks as check
from stream_priors.rules.columns import fold_name
from stream_priors.rules.options import (
    OPTIONS,
    Files,
    Labels,
    Name,
    Option,
    TextFiles,
    check_keywords,
    list_options,
    make_options,
)

MOST_UNCHECKED = 0.01  # the largest share of the rows that may have a prediction which no checked row has


class Method(TypedDict, total=False):
    """the checked set (give --sample or --validation)"""

    sample: Annotated[
        object, Option("SOURCE", check.as_given, "rows of these data: at random, or so many for each prediction")
    ]
    validation: Annotated[object, Option("SOURCE", check.as_given, "other rows, on which the model errs the same way")]
    truth: Annotated[Name | None, Option("COL", check.column, "the column of the true class")]
    predicted: Annotated[
        Name | None, Option("COL", check.column, "the column of the prediction (default: the result's label)")
    ]
    confidence: Annotated[float | None, Option("C", check.fraction, "the intervals' level (default: the result's)")]


class CheckedRows(TypedDict, total=False):
    """the checked rows and their true classes"""

    missing: Annotated[Labels | None, OPTIONS["missing"]]
    map: Annotated[Any, OPTIONS["map"]]
    classes: Annotated[Labels | None, OPTIONS["classes"]]
    where: Annotated[str | Iterable[str] | None, OPTIONS["where"]]
    count: Annotated[Name | None, OPTIONS["count"]]


class CorrectKeywords(Method, CheckedRows, Files, TextFiles, total=False):
    """All the options of a correction. None stands for an option that was not given."""


CORRECT_SECTIONS: tuple[type, ...] = Method, CheckedRows, Files, TextFiles  # of `--help`


class Corrected(NamedTuple):
    """The outcome of a correction. The arrays have a row for all rows, then one for each group; NaN is null."""

    method: str  # "sample" or "validation"
    confidence: float
    predicted: Estimate  # what was corrected
    truth: Estimate  # the checked set
    classes: list[int]  # positions in the labels of `truth`
    checked: list[int]  # the checked rows of each class
    shares: Shares
    uncorrected: Floats  # each class's share of the predictions
    warnings: Sequence[Text]

    @property
    def assumption(self) -> str:
        """The one line that says what the priors and their intervals rest on."""
        noun = "items" if counts_items(self.predicted) else "rows"
        if self.method == "sample":
            line = f"the checked {noun} were drawn from these data at random, overall or within each prediction"
        else:
            place = "every group" if self.predicted.table.by else "these data"
            line = f"the model errs on each class at the same rates in {place} as in the checked {noun}"
        if counts_items(self.predicted):
            line += ", and that they were drawn one by one, not in whole sentences or images"
        return f"Assumes that {line}."


def correct_estimate(
    part: NamedEstimate, scan: Callable[[Any, Options], Estimate], /, **keywords: Unpack[CorrectKeywords]
) -> Corrected:
    """Check the options, count the checked set with `scan`, and correct the estimate."""
    scan_keywords: Any = dict(keywords)
    given = check_keywords(list_options(Method), {name: scan_keywords.pop(name, None) for name in list_options(Method)})
    check_keywords(list_options(CorrectKeywords), dict.fromkeys(scan_keywords))  # only to refuse unknown ones
    methods = [name for name in ("sample", "validation") if name in given]
    if len(methods) != 1:
        raise UsageError(
            t"give either {option('sample')} (checked rows of these data)"
            t" or {option('validation')} (checked rows of others)"
        )
    if "truth" not in given:
        raise UsageError(t"name the checked set's column of true classes with {option('truth')}")
    [method] = methods
    predicted, table = given.get("predicted", part.estimate.label), part.estimate.table
    if fold_name(predicted) == fold_name(given["truth"]) and ("predicted" not in given or predicted == given["truth"]):
        raise UsageError(
            f"{quote(predicted)} cannot be both the truth and the prediction", t"name that with {option('predicted')}"
        )
    require_draws(part, "a correction")
    refuse_multi_label(part.name, table)
    if not table.overall.totals[0]:
        raise DataError(f"{part.name} has no labelled rows, so there is nothing to correct")
    try:
        truth = scan(given[method], make_options(given["truth"], by=[predicted], min_rows=0, **scan_keywords))
    except UnknownColumn as error:
        if error.column == predicted:
            error.with_advice(t"Name the prediction's column with {option('predicted')}")
        raise
    refuse_multi_label(CHECKED, truth.table)
    warnings = [*truth.warnings]
    if method == "sample" and (where := part.estimate.options.get("where")) and "where" not in truth.options:
        warnings.append(
            Message(
                f"{part.name} counts only rows with {quote_some(where)}",
                t"if the checked set has others too, give {option('where')} here",
            )
        )
    # BLAS's threads wait by spinning, which on a busy machine takes many times longer than one thread does.
    with threadpool_limits(1, "blas"):
        return compute_correction(part, truth, method, given.get("confidence", part.estimate.confidence), warnings)


def compute_correction(
    part: NamedEstimate, truth: Estimate, method: str, confidence: float, warnings: list[Text]
) -> Corrected:
    """Correct the priors by this method, given the checked set's counts in `truth`. Append to `warnings`."""
    counts = match_counts(part, truth, method == "validation")
    confusion, counted, same_prediction = counts.confusion, counts.counted, counts.same_prediction
    rows, usable = truth.table.overall.rows(), int(confusion.sum())
    if usable < rows:
        warnings.append(
            f"{rows - usable:,} of {rows:,} checked rows lack a true class or a prediction, and are left out"
        )
    is_checked, is_counted = confusion.any(axis=1), counted[0] > 0
    no_class = is_counted & ~np.isin(np.arange(len(confusion)), same_prediction)  # predictions that name no class
    no_class[-1] = False
    warnings += check_unchecked_predictions(counts)
    warnings += check_abstentions(part, counts)
    if no_class.any() and (same_prediction >= 0).all() and "classes" not in truth.options:
        warnings.append(
            Message(
                f"the model predicts {counts.quote_predictions(no_class)}, but no checked row is of such a class,"
                " so it gets no prior",
                t"If it is a class, label some rows of it; if not, list the classes with {option('classes')}",
            )
        )
    draws = counted / find_design_effects(part.estimate.table)[: len(counted), None]
    if method == "validation":
        shares = solve_by_validation(counts._replace(counted=draws), z_score(confidence), warnings)
    else:
        warnings += check_balance(counts)
        if (only_checked := is_checked & ~is_counted).any():
            warnings.append(
                f"{part.name} has no row predicted as {counts.quote_predictions(only_checked)}, so such checked"
                " rows are not from its data, and are left out"
            )
        both = is_checked & is_counted
        shares = solve_by_sample(confusion[both], draws[0, both], z_score(confidence))

    with np.errstate(invalid="ignore"):  # a group may have no labelled rows
        predicted = counted[:, :-1] / counted[:, :-1].sum(axis=1, keepdims=True)
        unknown = (counted @ ~is_checked / counted.sum(axis=1))[:, None]  # rows that may be of any class
    # A class that is not a prediction was counted as 0 only if the predictions are classes.
    unpredicted = predicted[:, :1] * (np.nan if no_class.any() else 0)  # stays NaN in a group with no rows
    uncorrected = np.where(same_prediction >= 0, predicted[:, same_prediction], unpredicted)
    lower, upper = (np.nan_to_num(bound) * (1 - unknown) for bound in (shares.lower, shares.upper))
    shares = Shares(shares.prior, np.fmin(lower, shares.prior), np.fmax((upper + unknown).clip(max=1), shares.prior))
    class_rows = [int(rows) for rows in confusion.sum(axis=0)]
    return Corrected(
        method, confidence, part.estimate, truth, counts.classes, class_rows, shares, uncorrected, warnings
    )


def find_design_effects(table: CountTable) -> Floats:
    """Return how many of the data's items count as one draw, at most: over all rows, and then in each group."""
    greatest = []
    for groups in table.overall, table.groups:
        effects = class_design_effects(groups) or ()
        greatest += [max(effects[start:end], default=1.0) for start, end in pairwise(groups.starts)]
    return np.array(greatest)


def check_unchecked_predictions(counts: MatchedCounts) -> Iterator[str]:
    """Yield a warning if no checked row has some of the data's predictions. Raise if many rows have those.

    A few such rows only widen the intervals.
    """
    is_checked, counted = counts.confusion.any(axis=1), counts.counted[0]
    lacking = ~is_checked & (counted > 0)
    lacking[-1] = False  # see `check_abstentions`
    if share := counted[lacking].sum() / counted.sum():
        fault = (
            f"no checked row is predicted as {counts.quote_predictions(lacking)}, as {share * 100:.3g}% of the data are"
        )
        if share > MOST_UNCHECKED:
            raise DataError(
                f"{fault}; label some rows with each such prediction."
                f" The checked rows have {counts.quote_predictions(is_checked)}"
            )
        yield f"{fault}; the intervals allow for any class there"


def check_abstentions(part: NamedEstimate, counts: MatchedCounts) -> Iterator[str]:
    """Yield a warning if the checked set may not speak for the data's rows that have no prediction.

    Unchecked ones are no error, since they may be rows that the model has yet to see. They widen the intervals.
    """
    share = counts.counted[0, -1] / counts.counted[0].sum()
    if share > MOST_UNCHECKED and not counts.confusion[-1].any():
        yield (
            f"{share * 100:.3g}% of the data have no prediction, and no checked row is like them, so the priors are"
            " those of the other rows and the intervals allow for any class there; label some rows that have none"
        )
    elif share and counts_items(part.estimate):
        yield (
            f"some checked items have no prediction, so all {counts.counted[0, -1]:,.0f} missing items of {part.name}"
            " count as such; that is wrong if some of them are padding"
        )


def solve_by_validation(counts: MatchedCounts, z: float, warnings: list[Text]) -> Shares:
    """Find the priors of all rows and of each group from the model's error rates. Append to `warnings`.

    Raise if the checked set cannot give the rates of every class, or if the rates cannot tell the classes apart.
    """
    names, is_checked = counts.class_names, counts.confusion.any(axis=1)
    confusion, counted = counts.confusion[is_checked], counts.counted[:, is_checked]
    if unseen := list(compress(names, confusion.sum(axis=0) == 0)):
        raise DataError(
            f"no checked row is of class {quote_some(unseen)}, so its errors are unknown; label some rows of it"
        )
    if len(names) < 2:
        raise DataError(f"every checked row is of class {quote(names[0])}; label some rows of the other classes")
    rates = ErrorRates(confusion)
    if len(rates.confounded):
        if len(confusion) < len(names):
            reason = f"they take fewer values ({len(confusion):,}) than there are classes ({len(names):,})"
        else:
            reason = "on these checked rows they are no better than chance"
        raise DataError(
            f"the predictions cannot tell the classes {quote_some([names[at] for at in rates.confounded])} apart:"
            f" {reason}",
            t"Label more rows of those classes, join them with {option('map')},"
            t" or label rows of the data and use {option('sample')}",
        )
    has_rows = counted.any(axis=1)
    found = rates.solve(counted[has_rows], z)
    shares = np.full((len(Shares._fields), len(counted), len(names)), np.nan)
    shares[:, has_rows] = found
    misfits = np.zeros(counts.counted.shape, bool)
    misfits[np.ix_(has_rows, is_checked)] = rates.find_misfits(counted[has_rows], found.prior)
    if misfits.any():
        unexplained = counts.quote_predictions(np.asarray(misfits.any(axis=0)))
        place = "the data" if misfits[0].any() else f"{misfits.any(axis=1).sum():,} of the {len(counted) - 1:,} groups"
        warnings.append(
            Message(
                f"no priors explain how often the model predicts {unexplained} in {place}:"
                " it errs in another way there, or a class is not in the checked set",
                t"Use {option('sample')} for those rows",
            )
        )
    return Shares(*shares)


def refuse_multi_label(name: str, table: CountTable) -> None:
    if table.multi_label:
        raise DataError(
            f"{name} is multi-label, and a correction needs one class a row; correct each label as a column of its own"
        )
