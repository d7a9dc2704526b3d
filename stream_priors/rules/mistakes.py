"""Points out labels that are likely mistakes, with the option that mends each. It never changes a label."""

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
NOT_AVAILABLE = frozenset(
    ["", "na", "n/a", "#n/a", "n.a", "<na>", "nan", "nat", "null", "(null)", "none", "nil", "\\n", "-", "--"]
)
TOTALS = frozenset(["total", "totals", "grandtotal", "sum"])
END_MARKS = ".,;:!?'\"。"
INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"


def folded(labels: Sequence[str]) -> list[str]:
    """What is left of each label without case, spacing, end punctuation, width and number spelling.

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
    """A comma is not read as a decimal mark, since `0,1` and `0,10` may be lists."""
    number = exact_number(text.rstrip(END_MARKS))
    if number is None:
        return text
    top, bottom = number
    while bottom > 1 and top % 10 == 0:
        top, bottom = top // 10, bottom // 10
    return f"{top:x}/{bottom:x}\1"


def is_total(text: str) -> bool:
    return len(text) < 32 and folded([text])[0] in TOTALS


def families(texts: Sequence[str], folds: Sequence[str]) -> list[list[int]]:
    """The positions of each set of texts that look alike. `1 2` does not look like `12`."""
    if len(set(folds)) == len(folds):
        return []
    found: dict[tuple[str, ...], list[int]] = {}
    repeated = {fold for fold, times in Counter(folds).items() if times > 1} - NOT_AVAILABLE
    for at in compress(range(len(folds)), map(repeated.__contains__, folds)):
        found.setdefault((folds[at], *re.findall(r"(\d)\s+(?=\d)", texts[at])), []).append(at)
    return [family for family in found.values() if len(family) > 1]


def look_alikes(labels: Sequence[str], folds: Sequence[str], counts: Sequence[int]) -> Iterator[Message]:
    for family in families(labels, folds):
        usual, *others = (labels[at] for at in sorted(family, key=lambda at: (-counts[at], len(labels[at]))))
        yield Message(
            f"labels {quote_some([usual, *others])} look alike, but are counted apart",
            t"If they are one label, pass {option('map', dict.fromkeys(others[:4], usual))}",
        )


def find_look_alike_groups(table: CountTable) -> Iterator[str]:
    for name, column in zip(table.by, table.groups.keys, strict=False):
        keys = [key for key in dict.fromkeys(column) if isinstance(key, str)]
        if found := families(keys, folded(keys)):
            more = f", as do {len(found) - 1:,} more sets" if len(found) > 1 else ""
            alike = quote_some([keys[at] for at in found[0]])
            yield f"in column {quote(name)}, {alike} look alike{more}, but are separate groups; check the data"


def strays(labels: Sequence[str], counts: Sequence[int]) -> list[int]:
    """The few labels that keep a column from being integers."""
    found = []
    for at, label in enumerate(labels):
        if spell_as(label, "integer") is None:
            found.append(at)
            if len(found) > 3:
                return []
    few = 2 * len(found) <= len(labels) and 2 * sum(counts[at] for at in found) < sum(counts)
    return [at for at in found if not labels[at].isdigit()] if few else []


def stray_advice(label: str) -> Text:
    if found := re.fullmatch(r"\d+([,;| ]) ?\d+(\1 ?\d+)*", label):
        return t"If it lists several labels, pass {option('label_separator', found[1])}"
    return t"If it is not a class of its own, pass {option('missing', label)} or {option('map', {label: 'NEW'})}"


def refuse_total_rows(
    labels: Sequence[str], totals: Sequence[int], rows: Sequence[float], overall: GroupCounts, csv_files: int
) -> None:
    """A total may take in the unlabelled rows, and subtotals under the same label make it double.

    A real class can equal the rest too, so its rows must also be larger than theirs. That is not enough beside one
    other class, which balancing weights make equal to it, unless it comes only once in a file.
    """
    amounts = overall.masses
    rest = (overall.total_weights or overall.totals)[0] - fsum(amounts[at] for at in totals)
    other_rows = fsum(rows) - fsum(rows[at] for at in totals)
    sums = rest, 2 * rest, rest + (overall.missing[0] if overall.weights is None else 0)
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
    """For weights or counts. A total's row may be named in a key, and have a label like any other."""
    amounts = table.groups.total_weights or table.groups.totals
    for name, column in zip(table.by, table.groups.keys, strict=False):
        keys = [key for key in dict.fromkeys(column) if isinstance(key, str)]
        for total in compress(keys, map(TOTALS.__contains__, folded(keys))):
            own = fsum(amount for key, amount in zip(column, amounts, strict=True) if key == total)
            if own > 0 and isclose(2 * own, fsum(amounts), rel_tol=1e-6):
                raise DataError(
                    f"in column {quote(name)}, {quote(total)} is the sum of the other groups, so it is a total",
                    t"Pass {option('where', f'{name} != {total}')}",
                )


def spelled_list(labels: Sequence[str]) -> str | None:
    """If all the labels are in brackets, one that is more than a word such as [CLS]."""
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
    """Warns of labels that look like lists, totals, headers, blanks, strays among integers, or each other.

    `rows` are the stored rows of each label. `summed` is given if the rows have a `--weight` or `--count`.
    """
    if not labels:
        return []
    if example := spelled_list(labels):
        modes = t"{option('lists', 'set')}, {option('lists', 'items')} or {option('lists', 'vector')}"
        cause = f"every label looks like a list, as {quote(example)} does, but is counted whole"
        return [Message(cause, t"To count what is in the lists, pass {modes}")]
    folds = folded(labels)
    named = list(compress(range(len(folds)), map((NOT_AVAILABLE | TOTALS).__contains__, folds)))
    totals = [at for at in named if folds[at] in TOTALS]
    if summed is not None:
        refuse_total_rows(labels, totals, rows, summed, csv_files)
    suspects = dict.fromkeys(totals, "a total row")
    if csv_files and len(column) > 1 and not column.isdigit() and (header := folded([column])[0]) in folds:
        suspects[folds.index(header)] = "a repeat of the header"
    by_label: dict[int, Message] = {}  # a label gets only the first warning that fits it
    for at, what in suspects.items():
        if 0 < rows[at] <= csv_files:  # a total or a header comes once in a file
            few = "one row only" if rows[at] == 1 else f"only {rows[at]:,.0f} rows of {csv_files:,} files"
            cause = f"label {quote(labels[at])} is on {few}, which looks like {what}"
            by_label[at] = Message(cause, t"If so, pass {option('missing', labels[at])}")
    has_marks = bool(named) and not {"+", ",", ":", "!"}.isdisjoint(labels)  # marks are then classes: tags or signs
    for at in named:
        text = labels[at].strip()
        is_blank = not has_marks if text in ("-", "--", "?") else bool(folds[at]) or not text
        if at not in totals and is_blank:
            advice = t"If it means that there is no label, pass {option('missing', labels[at])}"
            by_label.setdefault(at, Message(f"label {quote(labels[at])} is counted as a class", advice))
    for at in strays(labels, counts):
        cause = f"label {quote(labels[at])} stands among integers, so all are text"
        by_label.setdefault(at, Message(cause, stray_advice(labels[at])))
    warnings = list(by_label.values())
    for warning in look_alikes(labels, folds, counts):
        if len(warnings) >= MOST_WARNINGS:
            return [*warnings[:MOST_WARNINGS], Message("more labels look alike; only the first are shown")]
        warnings.append(warning)
    return warnings
