"""Reads a group key's values as hours, days, weeks or months, and finds those that are absent between them."""

import re
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from stream_priors.model.counts import Label

# A zone is not applied, so weekdays and hours are those that the key shows.
MINUTES = r"(?::(\d\d)(?::00(?:\.0+)?)?)?(?:Z|[+-]\d\d:?\d\d)?"
SEPARATED = re.compile(rf"(\d{{4}})[-/](\d\d)(?:[-/](\d\d)(?:[-/T ](\d\d){MINUTES})?)?", re.ASCII)
COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?(\d\d)(\d\d)?)?", re.ASCII)  # 20260131, as in folder names
ISO_WEEK = re.compile(r"\d{4}-W\d\d", re.ASCII)
HOUR = timedelta(hours=1)
SATURDAY = 5
FEWEST_BESIDE_GAP = 3  # times, on each side of a very long gap; fewer are strays
Season = Callable[[datetime], Hashable]


def same_weekday(time: datetime) -> Hashable:
    return time.weekday(), time.hour


def same_kind_of_day(time: datetime) -> Hashable:
    return time.weekday() >= SATURDAY, time.hour


def same_hour(time: datetime) -> Hashable:
    return time.hour


def any_time(time: datetime) -> Hashable:
    return None


def match_time(key: Label | None) -> re.Match[str] | None:
    """Match a key that spells a time, a day or a month. The groups are the year, month, day, hour and minute."""
    return SEPARATED.fullmatch(str(key)) or COMPACT.fullmatch(str(key))


def parse_time(key: Label | None) -> datetime | None:
    """Return the start of the minute, hour, day, week or month that a key spells, or None if it spells none."""
    try:
        if match := match_time(key):
            year, month, day, hour, minute = match.groups()
            return datetime(int(year), int(month), int(day or 1), int(hour or 0), int(minute or 0))
        return datetime.fromisoformat(str(key)) if ISO_WEEK.fullmatch(str(key)) else None
    except ValueError:
        return None


def spell_time(time: datetime, example: Label) -> Label:
    """Return the key for a time, in the form and the type of the key `example`."""
    text, match = str(example), match_time(example)
    if match is None:
        return f"{time:%G-W%V}"
    for group, number in enumerate((time.year, time.month, time.day, time.hour), 1):
        if match[group]:
            start, end = match.span(group)
            text = f"{text[:start]}{number:0{end - start}}{text[end:]}"
    return int(text) if isinstance(example, int) else text


def align_times(times: Sequence[datetime]) -> list[datetime] | None:
    """Return the times on a grid of whole hours, days or months, or None if they lie on none.

    A month may be named by its last day, and a local midnight moves by an hour in UTC when the clocks change.
    """
    if len({time.minute for time in times}) != 1:
        return None
    shortest = min((later - earlier for earlier, later in pairwise(sorted(set(times)))), default=timedelta())
    if shortest >= timedelta(28) and len({(time.year, time.month) for time in times}) == len(set(times)):
        return [datetime(time.year, time.month, 1) for time in times]
    if shortest >= 23 * HOUR and {time.hour - times[0].hour for time in times} <= {-1, 0, 1}:
        return [time.replace(hour=times[0].hour, minute=0) for time in times]
    return [time.replace(minute=0) for time in times]


class Timeline(NamedTuple):
    """The even steps that some times lie on: so many months, or so many hours."""

    is_monthly: bool
    step: int

    @property
    def seasons(self) -> Sequence[Season]:
        """The ways to tell which times should be alike, from the strictest."""
        return [any_time] if self.is_monthly else [same_weekday, same_kind_of_day, same_hour, any_time]

    @property
    def stratum(self) -> Season:
        """Tells apart the times that may vary by different amounts, such as nights or weekends."""
        return any_time if self.is_monthly else same_kind_of_day

    @property
    def cycle(self) -> int:
        """The number of steps that show a change to be lasting: a day of hours, or else 7."""
        return 7 if self.is_monthly else max(7, 24 // self.step)

    def is_weekend(self, time: datetime | None) -> bool:
        return time is not None and not self.is_monthly and time.weekday() >= SATURDAY

    def to_units(self, time: datetime) -> int:
        return 12 * time.year + time.month - 1 if self.is_monthly else (time - datetime.min) // HOUR

    def to_time(self, units: int) -> datetime:
        return datetime(units // 12, units % 12 + 1, 1) if self.is_monthly else datetime.min + units * HOUR

    def find_gaps(self, times: Sequence[datetime]) -> list[list[datetime]]:
        """Return the runs of steps that are absent between these times, which are in order.

        A stray date, such as 1970-01-01, starts no gap. The shortest gaps are taken first, up to a limit.
        """
        room, taken = max(1000, 5 * len(times)), []
        gaps = []
        for before, (last, following) in enumerate(pairwise(map(self.to_units, times)), 1):
            gap = range(last + self.step, following, self.step)
            is_beside_stray = min(before, len(times) - before) < FEWEST_BESIDE_GAP and len(gap) > max(len(times), 31)
            if gap and not is_beside_stray:
                gaps.append(gap)
        for gap in sorted(gaps, key=len):
            if (room := room - len(gap)) >= 0:
                taken.append(list(map(self.to_time, gap)))
        return taken


def find_timeline(times: Sequence[datetime]) -> Timeline:
    """Return the longest steps that all of these times lie on."""
    timeline = Timeline(all(time.day == 1 and not time.hour for time in times), 1)
    step = gcd(*(later - earlier for earlier, later in pairwise(map(timeline.to_units, times))))
    return timeline._replace(step=step or 1)
