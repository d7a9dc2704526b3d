"""Reads a group key's values as hours, days, weeks or months, and finds those that are absent between them."""

import re
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from stream_priors.model.counts import Label

# What may follow the hour. The zone is not applied, as weekends and nights follow the clock on the wall.
WHOLE_HOUR = r"(?::00(?::00(?:\.0+)?)?)?(?:Z|[+-]\d\d:?\d\d)?"
SEPARATED = re.compile(rf"(\d{{4}})[-/](\d\d)(?:[-/](\d\d)(?:[-/T ](\d\d){WHOLE_HOUR})?)?", re.ASCII)
COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?(\d\d))?", re.ASCII)  # 20260131, as in many folder names
HOUR = timedelta(hours=1)
SATURDAY = 5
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
    """Match a key that spells an hour, a day or a month. The groups are the year, month, day and hour."""
    return SEPARATED.fullmatch(str(key)) or COMPACT.fullmatch(str(key))


def parse_time(key: Label | None) -> datetime | None:
    """Return the start of the hour, day or month that a key spells, or None if it spells none."""
    if not (match := match_time(key)):
        return None
    year, month, day, hour = match.groups()
    try:
        return datetime(int(year), int(month), int(day or 1), int(hour or 0))
    except ValueError:
        return None


def spell_time(time: datetime, example: Label) -> Label:
    """Return the key for a time, in the form and the type of the key `example`."""
    text, match = str(example), match_time(example)
    assert match
    for group, number in enumerate((time.year, time.month, time.day, time.hour), 1):
        if match[group]:
            start, end = match.span(group)
            text = f"{text[:start]}{number:0{end - start}}{text[end:]}"
    return int(text) if isinstance(example, int) else text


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

        A stray date, such as 9999-12-31, must not add millions. So the shortest gaps are taken first, up to a limit.
        """
        units = list(map(self.to_units, times))
        gaps = [range(last + self.step, following, self.step) for last, following in pairwise(units)]
        room, taken = max(1000, 5 * len(times)), []
        for gap in sorted(filter(None, gaps), key=len):
            if (room := room - len(gap)) >= 0:
                taken.append(list(map(self.to_time, gap)))
        return taken


def find_timeline(times: Sequence[datetime]) -> Timeline:
    """Return the longest steps that all of these times lie on."""
    timeline = Timeline(all(time.day == 1 and not time.hour for time in times), 1)
    step = gcd(*(later - earlier for earlier, later in pairwise(map(timeline.to_units, times))))
    return timeline._replace(step=step or 1)
