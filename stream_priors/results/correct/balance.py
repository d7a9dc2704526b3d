"""Recognises a checked set that was chosen by its true classes, such as a balanced test set. That is no sample."""

from collections.abc import Iterator

import numpy as np

from stream_priors.errors import DataError
from stream_priors.messages import Message, option
from stream_priors.results.correct.matching import MatchedCounts
from stream_priors.results.correct.sample import Floats

CHANCE = 0.01  # at most this share of random samples fail to fit their data


def check_balance(counts: MatchedCounts) -> Iterator[Message]:
    """Raise if the checked set has equally many rows of each class, and no way of sampling explains its predictions.

    Yield a warning if it has equally many of each prediction too, since either way of choosing can give that.
    """
    class_rows, checked = counts.drawn_classes[counts.drawn_classes > 0], counts.confusion.sum(axis=1)
    if len(class_rows) < 2 or not are_equal(class_rows):
        return
    both = (checked > 0) & (counts.counted[0] > 0)
    checked, counted, drawn = checked[both], counts.counted[0, both], counts.drawn_predictions[both]
    if len(checked) < 2 or fits_shares(checked, counted / counted.sum()):
        return
    balanced = f"the checked set has equally many rows of each true class ({class_rows.min():,.0f})"
    advice = t"If its rows were chosen by their true class, use {option('validation')}"
    is_exhausted = (checked == counted) & (checked < checked.max())  # the data have too few such rows for a quota
    if not (are_equal(checked[~is_exhausted]) or are_equal(drawn)):
        raise DataError(
            f"{balanced}, and its predictions are neither in the data's proportions nor equally many,"
            " so it is not a sample of the data",
            t"{advice}; if not, draw them at random",
        )
    if np.count_nonzero(counts.confusion) > len(class_rows):  # with no errors, both methods agree
        yield Message(f"{balanced}, and of each prediction", advice)


def are_equal(counts: Floats) -> bool:
    """Return whether the counts are equal. Three or more may differ by 1, as when 1,000 rows are split three ways.

    More slack would let a balanced set pass, since a good model's predictions on one are nearly equal too.
    """
    return bool(np.ptp(counts) <= (1 if len(counts) > 2 else 0))


def fits_shares(counts: Floats, shares: Floats) -> bool:
    """Return whether a random draw with these shares could give these counts. There are two or more, all above 0.

    Each count is held to Chernoff's bound on the binomial's tails, which is safe for rare predictions too.
    """
    total = counts.sum()
    others = total - counts
    surprise = counts * np.log(counts / (total * shares)) + others * np.log(others / (total * (1 - shares)))
    return bool(surprise.max() <= np.log(2 * len(counts) / CHANCE))
