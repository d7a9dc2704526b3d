"""Measures the steady growth of a series' rows, so that a young lake's last day is not held to a smaller past."""

from collections.abc import Hashable, Sequence
from math import exp, log

from stream_priors.results.drift.references import FEWEST_VALUES, Value
from stream_priors.results.drift.timeline import Timeline

SMALLEST_FACTOR = 1e-4


def find_growth_factors(
    history: Sequence[Value], values: Sequence[Value], rows: Sequence[int], timeline: Timeline
) -> dict[int, float]:
    """Return a factor of at most 1 for each group of `values`, in proportion to the rows that growth alone gives it.

    The rate is the median over the history's steps from one time to the next of its season. `rows` has each group's.
    """
    latest: dict[Hashable, tuple[int, int]] = {}  # the time and the rows of each season's last value
    rates = []
    for value in history:
        if value.time and rows[value.group]:
            season, now = timeline.seasons[0](value.time), timeline.to_units(value.time)
            then, earlier_rows = latest.get(season, (now, 0))
            if then < now:
                rates.append(log(rows[value.group] / earlier_rows) / (now - then))
            latest[season] = now, rows[value.group]
    if len(rates) < FEWEST_VALUES:
        return {}
    # The rate counts only if it is beyond about two of its standard errors, which follow from the quartiles.
    rates.sort()
    low, middle, high = rates[len(rates) // 4], rates[len(rates) // 2], rates[-1 - len(rates) // 4]
    rate = middle if (high - low) < abs(middle) * len(rates) ** 0.5 / 2 else 0
    times = sorted(timeline.to_units(value.time) for value in values if value.time)
    centre, reach = times[len(times) // 2], -log(SMALLEST_FACTOR) / 2  # the limit is for stray dates
    growth = {value.group: rate * (timeline.to_units(value.time) - centre) for value in values if value.time}
    return {group: exp(max(-reach, min(one, reach)) - reach) for group, one in growth.items()}
