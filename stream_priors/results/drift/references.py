"""Chooses what each value of `--each` is held to, and which values show the usual variation."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from stream_priors.model.counts import Integers, Label
from stream_priors.results.drift.timeline import Season, Timeline, any_time, same_hour, same_kind_of_day, same_weekday

FEWEST_VALUES = 7  # that show a usual variation
FEWEST_PEERS = 3  # in a season, for it to be used
# These are odd, with the extra peer on the earlier side, so that a lasting change is not blamed on the days before it.
NEAR_PEERS = 7  # of a time, from its own series
BASELINE_PEERS = 13  # of a time, from a baseline's: a quarter of a year
WIDE_PEERS = 21  # where there are no seasons
Reference = Literal["typical", "largest", "baseline"]


class Value(NamedTuple):
    """One value of the key, such as a day."""

    key: Label | None
    group: int  # the position of its counts
    labelled_rows: int
    time: datetime | None = None
    gap: int | None = None  # for a time that is absent, the first group of the run of absent times that it is in

    @property
    def is_present(self) -> bool:
        return self.gap is None


class Pair(NamedTuple):
    """A value, and the groups whose typical shares it is held to."""

    value: Value
    peers: Integers
    is_like_for_like: bool = False  # whether a weekend's peers are of weekends too


class Plan(NamedTuple):
    """The pairs to measure. Those of the history come first and the tested ones last, and they may be the same."""

    reference: Reference
    pairs: Sequence[Pair]
    history: Sequence[int]  # the positions of the pairs that show the usual variation; none if it is unknown
    first_tested: int
    recent: Sequence[int] = ()  # those of the history that lead up to the tested ones, if there are enough


class PeerFinder:
    """Finds a value's peers among some others: the nearest in time within its season, or else the nearest in size.

    Size matters because a small group cannot show the share of a rare class.
    """

    def __init__(self, others: Sequence[Value], seasons: Sequence[Season] | None, count: int) -> None:
        self.seasons, self.count = seasons, count
        self.places: dict[Hashable, list[Any]] = defaultdict(list)  # in order, for each season
        self.groups: dict[Hashable, Integers] = defaultdict(lambda: array("I"))
        self.gaps: dict[Hashable, Counter[int | None]] = defaultdict(Counter)  # the absent times in each gap
        for value in sorted(others, key=self.locate):
            if seasons and value.time is None:  # among times, a value with none is no peer
                continue
            for season in self.list_seasons(value):
                if value.is_present:
                    self.places[season].append(self.locate(value))
                    self.groups[season].append(value.group)
                else:
                    self.gaps[season][value.gap] += 1

    def locate(self, value: Value) -> tuple[Any, int]:
        return (value.time or datetime.max) if self.seasons else value.labelled_rows, value.group

    def list_seasons(self, value: Value) -> list[tuple[Season, Hashable]]:
        """Return the value's seasons, from the strictest. The last holds all values."""
        if not self.seasons or value.time is None:
            return [(any_time, None)]
        return [(season, season(value.time)) for season in self.seasons]

    def pair(self, value: Value) -> Pair:
        """Pair a value with its peers. A time that is absent, as such times usually are, gets none."""
        seasons = self.list_seasons(value)
        for season in seasons:
            if not value.is_present and self.is_often_absent(season, value):
                return Pair(value, array("I"))
            peers, is_member = self.find_nearest(season, value)
            # For an hour that follows its history, the same hour yesterday says more than the last hours there.
            if len(peers) >= FEWEST_PEERS or (peers and season[0] is same_hour and not is_member):
                break
        if season[0] is same_weekday and len(peers) == FEWEST_PEERS:  # two bad ones must not outvote a good one
            similar, _ = self.find_nearest(seasons[1], value)
            peers.extend([group for group in similar if group not in peers][:1])
        return Pair(value, peers, season[0] in (same_weekday, same_kind_of_day))

    def find_nearest(self, season: Hashable, value: Value) -> tuple[Integers, bool]:
        """Return the season's other groups that are nearest to the value, and whether the value is one of its own."""
        groups = self.groups[season]
        at = bisect_left(self.places[season], self.locate(value))
        is_member = at < len(groups) and groups[at] == value.group
        size = self.count + 1 if is_member else self.count
        start = max(0, min(at - (self.count + 1) // 2, len(groups) - size))
        nearest = groups[start : start + size]
        if is_member:
            nearest.remove(value.group)
        return nearest, is_member

    def is_often_absent(self, season: Hashable, value: Value) -> bool:
        """Return whether the times of this season are often absent. A long gap counts once."""
        present, gaps = len(self.groups[season]), self.gaps[season]
        other_gaps = len(gaps) - 1 if value.gap in gaps else len(gaps)
        if present:
            return other_gaps >= 2 and 2 * other_gaps > present
        return other_gaps > 0 or gaps.total() > 1  # as a series' only weekend is


class KeyValues(NamedTuple):
    """The values of the key in the current result, in order, with those that are absent."""

    earlier: Sequence[Value]  # those before `--since`
    tested: Sequence[Value]
    timeline: Timeline | None  # if the values are times

    @property
    def seasons(self) -> Sequence[Season] | None:
        return self.timeline.seasons if self.timeline else None

    def choose_history(self) -> Sequence[Value] | None:
        """Return the values that show the usual variation: the earlier ones if they are enough, or else all."""
        if len(list_comparable(self.earlier, self.timeline)) >= FEWEST_VALUES - 1:
            return self.earlier
        values = [*self.earlier, *self.tested]
        comparable = len(list_comparable(values, self.timeline))
        absent = sum(not value.is_present for value in values)
        return values if comparable + min(absent, 1) >= FEWEST_VALUES else None  # a week may lack a day

    def find_largest(self) -> Value:
        """Return the value with the most labelled rows, among the earlier ones if there are any."""
        return max(self.earlier or self.tested, key=lambda value: value.labelled_rows)


def list_comparable(values: Sequence[Value], timeline: Timeline | None) -> list[Value]:
    """Return the values that can be another's peers: those that are present, and in a series of times have a time."""
    return [value for value in values if value.is_present and (value.time or not timeline)]


def make_plan(
    reference: Reference,
    series: KeyValues,
    history: Sequence[Value],
    finder: PeerFinder,
    pair_tested: Callable[[Value], Pair] | None = None,
) -> Plan:
    """Pair the history's values by `finder`, and the tested ones by `pair_tested`, or else by `finder` too."""
    comparable = list_comparable(history, series.timeline)
    tested = list(map(pair_tested or finder.pair, series.tested))
    positions = {} if pair_tested else {pair.value.group: at for at, pair in enumerate(tested)}
    untested = [finder.pair(value) for value in comparable if value.group not in positions]
    also_tested = [len(untested) + positions[value.group] for value in comparable if value.group in positions]
    return Plan(reference, untested + tested, [*range(len(untested)), *also_tested], len(untested))


def plan_against_itself(series: KeyValues) -> Plan:
    """Hold each value to the typical one of its peers or, if the values are few, to the largest."""
    if (history := series.choose_history()) is None:
        return plan_without_variation("largest", series, series.find_largest().group if series.tested else 0)
    finder = PeerFinder(history, series.seasons, NEAR_PEERS if series.timeline else WIDE_PEERS)
    plan = make_plan("typical", series, history, finder)
    cycle = series.timeline.cycle if series.timeline else FEWEST_VALUES
    is_long_enough = history is series.earlier and len(plan.history) > cycle
    return plan._replace(recent=plan.history[-cycle:]) if is_long_enough else plan


def plan_against_values(series: KeyValues, baseline: Sequence[Value]) -> Plan:
    """Hold each value to its peers among the baseline's values, which also show the usual variation."""
    finder = PeerFinder(baseline, series.seasons, BASELINE_PEERS if series.timeline else WIDE_PEERS)
    return make_plan("baseline", series, baseline, finder)


def plan_against_whole(series: KeyValues, baseline_group: int) -> Plan:
    """Hold each value to all of the baseline's rows. The current values show the usual variation, if they are enough.

    The baseline is the same for every weekday, so here the difference between weekdays is part of that variation. A
    time's peers span just one cycle, so that a change which lasts is no part of it.
    """
    if (history := series.choose_history()) is None:
        return plan_without_variation("baseline", series, baseline_group)
    if series.timeline:
        finder = PeerFinder(history, [any_time], series.timeline.cycle)
    else:
        finder = PeerFinder(history, None, WIDE_PEERS)
    return make_plan("baseline", series, history, finder, lambda value: Pair(value, array("I", [baseline_group])))


def plan_without_variation(reference: Reference, series: KeyValues, group: int) -> Plan:
    return Plan(reference, [Pair(value, array("I", [group])) for value in series.tested], (), 0)


def hold_rows_to_median(plan: Plan, series: KeyValues) -> Plan:
    """Return the plan for the numbers of rows of a few times, given that for their shares.

    Their reference is their median, since the largest may be the one that was loaded twice.
    """
    values = [*series.earlier, *series.tested]
    present = array("I", [value.group for value in list_comparable(values, series.timeline)])
    finder = PeerFinder(values, series.seasons, NEAR_PEERS)
    pairs = []
    for pair in plan.pairs:
        if not pair.value.is_present:
            pairs.append(finder.pair(pair.value))
        else:
            pairs.append(pair._replace(peers=present) if len(present) >= FEWEST_PEERS else pair)
    return plan._replace(pairs=pairs)
