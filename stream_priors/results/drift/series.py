"""Puts the values of the key of `--each` in order, adds the absent times, and finds the values to test."""

from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import filterfalse

from stream_priors.errors import UsageError
from stream_priors.messages import option, quote
from stream_priors.model.counts import GroupCounts
from stream_priors.results.drift.references import Series, Value
from stream_priors.results.drift.timeline import Timeline, find_timeline, parse_time, spell_time
from stream_priors.rules import option_checks as check
from stream_priors.rules.values import spell_label


def list_values(groups: GroupCounts, side: int) -> list[Value]:
    """Return one result's values, from groups whose keys are SIDE and the key."""
    keys = enumerate(zip(*groups.keys, strict=True))
    return [Value(key, at, groups.totals[at]) for at, (own_side, key) in keys if own_side == side]


def read_series(
    current: Sequence[Value], baseline: Sequence[Value], empty_group: int, since: str | None
) -> tuple[Series, Sequence[Value]]:
    """Return the current values as a series, and the baseline's values with their times if both are times."""
    timeline = None
    if timed := add_times(current):
        timed_baseline = add_times(baseline)
        timeline = find_timeline([value.time for value in (*timed, *timed_baseline) if value.time])
        current = add_absent_times(timed, timeline, empty_group, first_gap=0)
        baseline = add_absent_times(timed_baseline, timeline, empty_group, first_gap=len(current)) or baseline
    if since is None:
        return Series([], current, timeline), baseline
    keyed = [value for value in current if value.key is not None]  # rows with no key are neither earlier nor later
    is_earlier = make_test_for_earlier(since, keyed)
    return Series(list(filter(is_earlier, keyed)), list(filterfalse(is_earlier, keyed)), timeline), baseline


def add_times(values: Sequence[Value]) -> list[Value]:
    """Return the values with their times, or none unless every key but a missing one is a time."""
    timed = []
    for value in values:
        if (time := parse_time(value.key)) is None and value.key is not None:
            return []
        timed.append(value._replace(time=time))
    return timed if any(value.time for value in timed) else []


def add_absent_times(values: Sequence[Value], timeline: Timeline, empty_group: int, first_gap: int) -> list[Value]:
    """Return the values in order of time, with one for each absent time. The gaps are numbered from `first_gap`."""
    example = next((value.key for value in values if value.key is not None), "")
    gaps = timeline.find_gaps(sorted(value.time for value in values if value.time))
    absent = [
        Value(spell_time(time, example), empty_group, 0, time, number)
        for number, gap in enumerate(gaps, first_gap)
        for time in gap
    ]
    return sorted([*values, *absent], key=lambda value: value.time or datetime.max)


def make_test_for_earlier(since: str, values: Sequence[Value]) -> Callable[[Value], bool]:
    """Return a test of whether a value comes before `since`. Raise if `since` is not of the values' kind."""
    if values and values[0].time:
        if (start := parse_time(since)) is None:
            example = spell_label(values[-1].key or "")
            raise UsageError(t"{option('since')} needs a time such as {quote(example)}, not {quote(since)}")
        return lambda value: value.time is not None and value.time < start
    if values and type(values[0].key) in (int, float):
        least = check.number(option("since"), since)
        return lambda value: isinstance(value.key, int | float) and value.key < least
    return lambda value: value.key is not None and spell_label(value.key) < since
