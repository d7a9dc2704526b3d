"""Compares two tables of counts. A share has drifted when its change is both large and too big for chance."""

from collections.abc import Iterable, Sequence
from math import exp, fsum, log, sqrt
from typing import Literal, NamedTuple

from stream_priors.model.counts import Label, Stratum, Table
from stream_priors.rules.add_tables import add_tables
from stream_priors.rules.values import spelling

Key = dict[str, Label | None]
Pair = tuple[int, int]  # in the baseline, and now


class Thresholds(NamedTuple):
    ratio: float = 1.5
    difference: float = 0.05
    significance: float = 0.001  # shared by all of the tests


class Change(NamedTuple):
    """One class, or the missing rows, before and after."""

    label: Label | None  # None for the missing rows
    baseline_count: int
    current_count: int
    baseline_share: float | None  # None where there were no rows to take a share of
    current_share: float | None
    status: Literal["new", "vanished"] | None
    p_value: float  # an upper bound
    drifted: bool


class GroupDrift(NamedTuple):
    key: Key
    drifted: bool
    missing: Change
    classes: list[Change]


class Drift(NamedTuple):
    drifted: bool
    psi: float | None  # None if a side has no labelled rows
    js_distance: float | None
    l_infinity: float | None
    thresholds: Thresholds
    tests: int
    classes: list[Change]
    missing: Change
    groups: list[GroupDrift]
    new_groups: list[Key]
    vanished_groups: list[Key]
    names: dict[Label | None, str]
    warnings: Sequence[str] = ()


def compare_tables(baseline: Table, current: Table, thresholds: Thresholds) -> Drift:
    labels, names = all_labels(baseline, current)
    position = {spelling(label): at for at, label in enumerate(labels)}
    places = [[position[spelling(label)] for label in table.labels] for table in (baseline, current)]
    before, after = (by_key(table) if set(baseline.by) == set(current.by) else {} for table in (baseline, current))
    strata = [(baseline.overall, current.overall), *((before[key], after[key]) for key in after if key in before)]
    pairs = [paired_counts(sides, places) for sides in strata]
    tests = sum(1 + sum(map(any, counts.values())) for counts in pairs)
    each = thresholds._replace(significance=thresholds.significance / tests)
    judged = []
    for (old, new), counts in zip(strata, pairs, strict=True):
        classes = [judge(labels[at], counts[at], (old.total, new.total), each) for at in sorted(counts)]
        missing = judge(None, (old.missing, new.missing), (old.rows, new.rows), each)
        drifted = missing.drifted or any(change.drifted for change in classes)
        judged.append(GroupDrift(dict(zip(current.by, new.key, strict=False)), drifted, missing, classes))
    totals = baseline.overall.total, current.overall.total
    psi, js_distance, l_infinity = distances(pairs[0].values(), totals, current.multi_label)
    return Drift(
        any(stratum.drifted for stratum in judged),
        psi,
        js_distance,
        l_infinity,
        thresholds=thresholds,
        tests=tests,
        classes=judged[0].classes,
        missing=judged[0].missing,
        groups=judged[1:],
        new_groups=[dict(zip(current.by, after[key].key, strict=True)) for key in after if key not in before],
        vanished_groups=[dict(zip(baseline.by, before[key].key, strict=True)) for key in before if key not in after],
        names=names,
    )


def all_labels(baseline: Table, current: Table) -> tuple[list[Label], dict[Label | None, str]]:
    """The classes of either table, typed, sorted and named just as a merge would have them."""
    both = add_tables([table._replace(by=(), groups=()) for table in (baseline, current)])
    names = zip(both.labels, both.names or (), strict=False)
    return both.labels, {label: name for label, name in names if name is not None}


def by_key(table: Table) -> dict[tuple[str | None, ...], Stratum]:
    """Groups by the plain spelling of their keys, whatever the order of `--by`."""
    order = sorted(range(len(table.by)), key=table.by.__getitem__)
    return {
        tuple([None if (value := group.key[at]) is None else spelling(value) for at in order]): group
        for group in table.groups
    }


def paired_counts(sides: tuple[Stratum, Stratum], places: Sequence[Sequence[int]]) -> dict[int, Pair]:
    before, after = (
        dict(zip(map(place.__getitem__, side.classes), side.counts, strict=True))
        for side, place in zip(sides, places, strict=True)
    )
    return {at: (before.get(at, 0), after.get(at, 0)) for at in before.keys() | after.keys()}


def judge(label: Label | None, counts: Pair, totals: Pair, thresholds: Thresholds) -> Change:
    (before, after), (total_before, total_after) = counts, totals
    # Whole numbers, divided once, keep a change of exactly the threshold on the right side of it.
    low, high = sorted((before * total_after, after * total_before))
    large = low < high and (
        not low
        or high / low >= thresholds.ratio
        or (high - low) / (total_before * total_after) >= thresholds.difference
    )
    p_value = chance(counts, totals) if low < high else 1.0
    return Change(
        label,
        before,
        after,
        before / total_before if total_before else None,
        after / total_after if total_after else None,
        "new" if after and not before else "vanished" if before and not after else None,
        p_value,
        large and p_value <= thresholds.significance,
    )


def chance(counts: Pair, totals: Pair) -> float:
    """The two-sided Chernoff bound on the conditional binomial test.

    With no change, each of a class's rows falls on a side in proportion to that side's total.
    """
    (before, after), (total_before, total_after) = counts, totals
    rows, total = before + after, total_before + total_after
    exponent = relative_entropy(before, rows * total_before / total)
    exponent += relative_entropy(after, rows * total_after / total)
    return min(2 * exp(-max(exponent, 0)), 1.0)


def relative_entropy(seen: float, expected: float) -> float:
    return seen * log(seen / expected) if seen else 0.0


def distances(counts: Iterable[Pair], totals: Pair, multi_label: bool) -> tuple[float | None, ...]:
    """PSI, the Jensen-Shannon distance and L-infinity. For multi-label they run over each label's yes and no."""
    if not all(totals):
        return None, None, None
    pairs = list(counts)
    if multi_label:
        pairs += [(totals[0] - before, totals[1] - after) for before, after in pairs]
    shares = [(before / totals[0], after / totals[1]) for before, after in pairs]
    half_a_row = 0.5 / max(totals)  # stands in for a share of 0, whose PSI is infinite
    floored = [(p or half_a_row, q or half_a_row) for p, q in shares]
    divergence = fsum([relative_entropy(p, (p + q) / 2) + relative_entropy(q, (p + q) / 2) for p, q in shares]) / 2
    return (
        fsum([(q - p) * log(q / p) for p, q in floored]),
        sqrt(max(divergence, 0)),
        max([abs(q - p) for p, q in shares], default=0.0),
    )
