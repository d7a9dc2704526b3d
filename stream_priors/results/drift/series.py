"""Puts the values of the key of `--each` in order, adds the absent times, and finds the values to test."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import count, filterfalse

from stream_priors.errors import UsageError
from stream_priors.messages import option, quote
from stream_priors.model.counts import GroupCounts, Label
from stream_priors.results.drift.references import KeyValues, Value
from stream_priors.results.drift.timeline import Timeline, align_times, find_timeline, parse_time, spell_time
from stream_priors.rules import option_checks as check
from stream_priors.rules.values import spell_label


def list_values(groups: GroupCounts, side: int) -> list[Value]:
    """Return one result's values, from groups whose keys are SIDE and the key."""
    keys = enumerate(zip(*groups.keys, strict=True))
    return [Value(key, at, groups.totals[at]) for at, (own_side, key) in keys if own_side == side]


def read_times(keys: Sequence[Label | None]) -> dict[Label | None, datetime]:
    """Return the time of each key that spells one, if most of them do. The others, such as "unknown", have none."""
    parsed = {key: time for key in keys if (time := parse_time(key))}
    aligned = align_times(list(parsed.values())) if 2 * len(parsed) > len(set(keys) - {None}) else None
    return dict(zip(parsed, aligned, strict=True)) if aligned else {}


def are_of_one_kind(baseline: Sequence[Label | None], current: Sequence[Label | None]) -> bool:
    """Return whether two results' keys can be each other's peers: neither are times, or both are of one period."""
    before, now = read_times(baseline), read_times(current)
    if not before or not now:
        return not before and not now
    if len(now) < 3:  # too few to show their step
        return len(str(next(iter(before)))) == len(str(next(iter(now))))
    return find_timeline(list(before.values())) == find_timeline(list(now.values()))


def arrange_values(
    current: Sequence[Value], baseline: Sequence[Value], group_count: int, since: str | None
) -> tuple[KeyValues, Sequence[Value]]:
    """Return the current values and the baseline's, with their times and the absent ones if they are times.

    The absent times get the groups from `group_count` on.
    """
    timeline = None
    if times := read_times([value.key for value in (*current, *baseline)]):
        timeline, empty_groups = find_timeline(list(times.values())), count(group_count)
        current, baseline = (
            add_absent_times([value._replace(time=times.get(value.key)) for value in side], timeline, empty_groups)
            for side in (current, baseline)
        )
    if since is None:
        return KeyValues([], current, timeline), baseline
    # Rows with no key, or with no time among times, are neither earlier nor later.
    keyed = [value for value in current if (value.time if timeline else value.key) is not None]
    is_earlier = make_test_for_earlier(since, keyed)
    return KeyValues(list(filter(is_earlier, keyed)), list(filterfalse(is_earlier, keyed)), timeline), baseline


def add_absent_times(values: Sequence[Value], timeline: Timeline, empty_groups: Iterator[int]) -> list[Value]:
    """Return the values in order of time, with one for each absent time."""
    example = next((value.key for value in values if value.time and value.key), "")
    absent = []
    for gap in timeline.find_gaps(sorted(value.time for value in values if value.time)):
        groups = [next(empty_groups) for _ in gap]
        absent += [
            Value(spell_time(time, example), at, 0, time, groups[0]) for time, at in zip(gap, groups, strict=True)
        ]
    return sorted([*values, *absent], key=lambda value: value.time or datetime.max)


def make_test_for_earlier(since: str, values: Sequence[Value]) -> Callable[[Value], bool]:
    """Return a test of whether a value comes before `since`. Raise if `since` is not of the values' kind."""
    if values and values[0].time:
        if (start := parse_time(since)) is None:
            example = spell_label(values[-1].key or "")
            raise UsageError(t"{option('since')} needs a time such as {quote(example)}, not {quote(since)}")
        return lambda value: (parse_time(value.key) or datetime.max) < start
    if values and type(values[0].key) in (int, float):
        least = check.number(option("since"), since)
        return lambda value: isinstance(value.key, int | float) and value.key < least
    return lambda value: value.key is not None and spell_label(value.key) < since
