"""Holds the raw counts of a whole scan: one tally for each combination of column types that its files have."""

from bisect import bisect_right
from collections.abc import Sequence

from stream_priors.kernels.count.tally import Tally
from stream_priors.readers.tasks import KeyTypes


class TracedTally:
    """A tally that remembers which source first had each key, so that an error can name a file."""

    def __init__(self, max_classes: int) -> None:
        self.tally = Tally(max_classes)
        self.sources: list[str] = []  # the first source, and each later one that brought new keys
        self.sizes: list[int] = []  # the number of keys after each of those
        self.files = 0

    def find_source(self, key: int) -> str:
        """Return the source that first had the key at this position in the tally."""
        return self.sources[min(bisect_right(self.sizes, key), len(self.sources) - 1)]


class Totals:
    """The sum of the tallies of all the files or batches so far."""

    def __init__(self, max_classes: int) -> None:
        self.max_classes = max_classes
        self.tallies: dict[KeyTypes, TracedTally] = {}

    def add(self, source: str, key_types: KeyTypes, tally: Tally, leading: Sequence[bytes | None] = ()) -> None:
        """Add a source's tally, which the caller must not use again.

        `leading` are the values of the first group keys, which the tally's own keys lack.
        """
        traced = self.tallies.get(key_types)
        if traced is None:
            traced = self.tallies[key_types] = TracedTally(self.max_classes)
        traced.files += 1
        if traced.sizes or leading:
            traced.tally.merge(tally, leading)
        else:
            traced.tally = tally
        if not traced.sizes or len(traced.tally) > traced.sizes[-1]:
            traced.sources.append(source)
            traced.sizes.append(len(traced.tally))
