"""Finds labels and group keys that are likely mistakes, and names the option that fixes each.

Most findings are warnings, but a total that is counted along with its parts is an error. No label is ever changed.
Labels are compared by their folds, which `fold_labels` makes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from math import fsum, isclose

from stream_priors.errors import DataError
from stream_priors.kernels.text.values import exact_number
from stream_priors.messages import Message, Text, option, quote, quote_some
from stream_priors.model.counts import CountTable, GroupCounts
from stream_priors.rules.kinds import spell_as
from stream_priors.rules.values import normalize_text

MOST_WARNINGS = 10
# The folds of labels that often mean "no value", and of those that often name a total.
NOT_AVAILABLE = frozenset(
    ["", "na", "n/a", "#n/a", "n.a", "<na>", "nan", "nat", "null", "(null)", "none", "nil", "\\n", "-", "--"]
)
TOTALS = frozenset(["total", "totals", "grandtotal", "sum"])
END_MARKS = ".,;:!?'\"。"
INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"


def fold_labels(labels: Sequence[str]) -> list[str]:
    """Return each label without its case, spacing, end punctuation, character width and number spelling.

    The labels are joined so that each step is one call, however many there are.
    """
    joined = "\0".join(labels)
    if joined.count("\0") != len(labels) - 1:
        joined = "\0".join(label.replace("\0", "") for label in labels)
    if not joined.isascii():
        joined = "\0".join([normalize_text(label, "NFKC") for label in joined.split("\0")])
    joined = "".join(joined.casefold().split())
    if "\x1b" in joined:
        joined = re.sub(r"\x1b\[[0-9;]*m", "", joined)  # a terminal's colours
    for invisible in INVISIBLE:
        joined = joined.replace(invisible, "")
    folds = joined.split("\0")
    if re.search(r"\0[-+.,0-9]", "\0" + joined):
        folds = [fold_number(fold) if fold[:1] in "-+.,0123456789" else fold for fold in folds]
    if any(mark in joined for mark in END_MARKS):
        folds = [fold.rstrip(END_MARKS).lstrip("'\"") for fold in folds]
    return folds


def fold_number(text: str) -> str:
    """Give all spellings of a number, such as `1.50` and `1.5`, the same fold. Return other text as it is.

    A comma is not read as a decimal mark, since `0,1` and `0,10` may be lists.
    """
    number = exact_number(text.rstrip(END_MARKS))
    if number is None:
        return text
    numerator, denominator = number
    while denominator > 1 and numerator % 10 == 0:
        numerator, denominator = numerator // 10, denominator // 10
    return f"{numerator:x}/{denominator:x}\1"  # the control character keeps it apart from a label such as 1/2


def is_total(text: str) -> bool:
    """Return whether the text is a word such as "Total"."""
    return len(text) < 32 and fold_labels([text])[0] in TOTALS


def find_look_alikes(texts: Sequence[str], folds: Sequence[str]) -> list[list[int]]:
    """Return the positions of each set of texts that have the same fold.

    Spaces between digits still count, so `1 2` does not look like `12`.
    """
    if len(set(folds)) == len(folds):
        return []
    found: dict[tuple[str, ...], list[int]] = {}
    repeated = {fold for fold, times in Counter(folds).items() if times > 1} - NOT_AVAILABLE
    for at in compress(range(len(folds)), map(repeated.__contains__, folds)):
        digits_before_gaps = re.findall(r"(\d)\s+(?=\d)", texts[at])
        found.setdefault((folds[at], *digits_before_gaps), []).append(at)
    return [positions for positions in found.values() if len(positions) > 1]


def warn_of_look_alikes(labels: Sequence[str], folds: Sequence[str], counts: Sequence[int]) -> Iterator[Message]:
    """Yield a warning for each set of labels that look alike. It suggests mapping them to the commonest."""
    for positions in find_look_alikes(labels, folds):
        usual, *others = (labels[at] for at in sorted(positions, key=lambda at: (-counts[at], len(labels[at]))))
        yield Message(
            f"labels {quote_some([usual, *others])} look alike, but are counted apart",
            t"If they are one label, pass {option('map', dict.fromkeys(others[:4], usual))}",
        )


def find_look_alike_groups(table: CountTable) -> Iterator[str]:
    """Yield a warning for each group key that has values which look alike."""
    for name, column in zip(table.by, table.groups.keys, strict=False):
        keys = [key for key in dict.fromkeys(column) if isinstance(key, str)]
        if found := find_look_alikes(keys, fold_labels(keys)):
            more = f", as do {len(found) - 1:,} more sets" if len(found) > 1 else ""
            alike = quote_some([keys[at] for at in found[0]])
            yield f"in column {quote(name)}, {alike} look alike{more}, but are separate groups; check the data"


def find_non_integers(labels: Sequence[str], counts: Sequence[int]) -> list[int]:
    """Return the positions of the labels that keep a column from being integers, if there are at most three.

    They must also be at most half of the labels, and have less than half of the rows.
    """
    found = []
    for at, label in enumerate(labels):
        if spell_as(label, "integer") is None:
            found.append(at)
            if len(found) > 3:
                return []
    few = 2 * len(found) <= len(labels) and 2 * sum(counts[at] for at in found) < sum(counts)
    return [at for at in found if not labels[at].isdigit()] if few else []


def advise_on_non_integer(label: str) -> Text:
    """Return the advice for a label that stands among integers."""
    if found := re.fullmatch(r"\d+([,;| ]) ?\d+(\1 ?\d+)*", label):
        return t"If it lists several labels, pass {option('label_separator', found[1])}"
    return t"If it is not a class of its own, pass {option('missing', label)} or {option('map', {label: 'NEW'})}"


def refuse_total_rows(
    labels: Sequence[str], totals: Sequence[int], rows: Sequence[float], overall: GroupCounts, csv_files: int
) -> None:
    """Raise if a label such as "Total" has the summed weight or count of the other classes.

    `totals` are the positions of such labels, and `rows` are the stored rows of each label. A total may take in the
    unlabelled rows, and subtotals under the same label make it double.

    A real class can equal the rest too, so a total's mean amount per row must also be larger than theirs. That is not
    enough beside one other class, which balancing weights make equal to it. There it must also come only once in a
    file.
    """
    amounts = overall.masses
    rest = (overall.total_weights or overall.totals)[0] - fsum(amounts[at] for at in totals)
    other_rows = fsum(rows) - fsum(rows[at] for at in totals)
    unlabelled = overall.missing[0] if overall.weights is None else 0
    sums = rest, 2 * rest, rest + unlabelled
    for at in totals:
        is_larger = amounts[at] * other_rows > rest * rows[at] * 1.001
        stands_out = is_larger and (len(labels) - len(totals) > 1 or rows[at] <= max(csv_files, 1))
        if rest > 0 and stands_out and any(isclose(amounts[at], expected, rel_tol=2e-6) for expected in sums):
            raise DataError(
                f"label {quote(labels[at])} is the sum of the other classes, so it is a total row",
                (t"Pass {option('missing', labels[at])}", "Filter it out"),
                t"or if it is a class, list it in {option('classes')}",
            )


def refuse_total_groups(table: CountTable) -> None:
    """Raise if a group such as "Total" has the summed weight or count of the other groups.

    Such a row has an ordinary label, so `refuse_total_rows` does not find it.
    """
    amounts = table.groups.total_weights or table.groups.totals
    for name, column in zip(table.by, table.groups.keys, strict=False):
        keys = [key for key in dict.fromkeys(column) if isinstance(key, str)]
        for total in compress(keys, map(TOTALS.__contains__, fold_labels(keys))):
            own = fsum(amount for key, amount in zip(column, amounts, strict=True) if key == total)
            if own > 0 and isclose(2 * own, fsum(amounts), rel_tol=1e-6):
                raise DataError(
                    f"in column {quote(name)}, {quote(total)} is the sum of the other groups, so it is a total",
                    t"Pass {option('where', f'{name} != {total}')}",
                )


def find_list_in_text(labels: Sequence[str]) -> str | None:
    """Return a label that looks like a list written as text, if all the labels are in brackets.

    A single word in brackets, such as [CLS], does not count.
    """
    if all(label[:1] + label[-1:] in ("[]", "{}") for label in labels):
        return next((label for label in labels if label[0] == "{" or not label[1:-1].isalpha()), None)
    return None


def find_likely_mistakes(
    labels: Sequence[str],
    counts: Sequence[int],
    rows: Sequence[float],
    summed: GroupCounts | None,
    csv_files: int,
    column: str = "",
) -> list[Message]:
    """Return warnings of labels that look like lists, totals, headers, blanks, text among integers, or each other.

    `rows` are the stored rows of each label, which differ from `counts` under `--count`. `summed` holds the overall
    counts if the rows have a `--weight` or `--count`; a total row is then an error. `csv_files` is the number of CSV
    files that were read, and `column` is the name of the label's column.
    """
    if not labels:
        return []
    if example := find_list_in_text(labels):
        modes = t"{option('lists', 'set')}, {option('lists', 'items')} or {option('lists', 'vector')}"
        cause = f"every label looks like a list, as {quote(example)} does, but is counted whole"
        return [Message(cause, t"To count what is in the lists, pass {modes}")]
    folds = fold_labels(labels)
    reserved = list(compress(range(len(folds)), map((NOT_AVAILABLE | TOTALS).__contains__, folds)))
    totals = [at for at in reserved if folds[at] in TOTALS]
    if summed is not None:
        refuse_total_rows(labels, totals, rows, summed, csv_files)
    suspects = dict.fromkeys(totals, "a total row")
    if csv_files and len(column) > 1 and not column.isdigit() and (header := fold_labels([column])[0]) in folds:
        suspects[folds.index(header)] = "a repeat of the header"
    by_label: dict[int, Message] = {}  # a label gets only the first warning that fits it
    for at, what in suspects.items():
        if 0 < rows[at] <= csv_files:  # a total or a header comes once in a file
            few = "one row only" if rows[at] == 1 else f"only {rows[at]:,.0f} rows of {csv_files:,} files"
            cause = f"label {quote(labels[at])} is on {few}, which looks like {what}"
            by_label[at] = Message(cause, t"If so, pass {option('missing', labels[at])}")
    # Beside other punctuation, as in part-of-speech tags or signs, a dash or a question mark is a real class.
    has_punctuation = bool(reserved) and not {"+", ",", ":", "!"}.isdisjoint(labels)
    for at in reserved:
        text = labels[at].strip()
        is_word_or_empty = bool(folds[at]) or not text  # other punctuation also folds to nothing, but is a class
        is_blank = not has_punctuation if text in ("-", "--", "?") else is_word_or_empty
        if at not in totals and is_blank:
            advice = t"If it means that there is no label, pass {option('missing', labels[at])}"
            by_label.setdefault(at, Message(f"label {quote(labels[at])} is counted as a class", advice))
    for at in find_non_integers(labels, counts):
        cause = f"label {quote(labels[at])} stands among integers, so all are text"
        by_label.setdefault(at, Message(cause, advise_on_non_integer(labels[at])))
    warnings = list(by_label.values())
    for warning in warn_of_look_alikes(labels, folds, counts):
        if len(warnings) >= MOST_WARNINGS:
            return [*warnings[:MOST_WARNINGS], Message("more labels look alike; only the first are shown")]
        warnings.append(warning)
    return warnings
