"""Reads a remote file through ranged requests: few of them, and sent before their bytes are needed."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Protocol

from stream_priors.model.files import Span
from stream_priors.sources.cloud.network import pool
from stream_priors.threads import Task, fork_safe_lock

BLOCK = 2 << 20  # the longest request
LONGEST_GAP = 256 << 10  # between two ranges that share a request
GAP_SHARE = 0.1  # gaps add at most this much to the bytes that are wanted
BYTES_AHEAD = 16 << 20  # of each place being read
ALL_BYTES_AHEAD = 64 << 20  # over all open files
LEAST_COST = 32 << 10  # what the shortest request counts as: it needs a connection's buffers too
MANY_BLOCKS = 8  # fewer are not worth fetching together
SMALL_FILE = 16 << 10  # is fetched whole
FIRST_TAILS = 4 << 10, 64 << 10  # the least and the most, before any footer has been seen
SHORTEST_TAIL = 1 << 10
PARQUET_TRAILER = 8


class RemoteObject(Protocol):
    """One version of a file in a bucket or on a web server. Any thread may fetch from it."""

    most_spans: int  # in one call of `fetch`

    def fetch(self, spans: Sequence[Span]) -> list[memoryview]: ...

    def check_unchanged(self) -> None:
        """Raises if the bytes fetched so far might not all be of this version."""


class Budget:
    """Bounds the bytes that were asked for early. Nobody waits for it: what does not fit is fetched when it is read."""

    _lock = fork_safe_lock()

    def __init__(self, size: int) -> None:
        self.free = size

    def take(self, size: int) -> bool:
        with self._lock:
            fits = size <= self.free
            self.free -= size if fits else 0
            return fits

    def give_back(self, size: int) -> None:
        with self._lock:
            self.free += size


budget = Budget(ALL_BYTES_AHEAD)


class TailGuess:
    """How much of a Parquet file's end to fetch first. A lake's files are alike, so the last one read is the guide."""

    def __init__(self) -> None:
        self._last = 0, 0, False  # size, footer, and whether nearly all of it was wanted

    def learn(self, size: int, footer: int, chunks: int) -> None:
        self._last = size, footer, footer + chunks >= size * (1 - GAP_SHARE)

    def length(self, size: int) -> int:
        last_size, footer, mostly_wanted = self._last
        if size <= SMALL_FILE or (mostly_wanted and size <= min(BLOCK, 2 * last_size)):
            return size
        if not last_size:
            return min(max(size >> 10, FIRST_TAILS[0]), FIRST_TAILS[1])
        # A much smaller file has a smaller footer too.
        return min(size, max(SHORTEST_TAIL, int(footer * 1.05) * min(2 * size, last_size) // last_size))


class Block:
    """One request, which covers one wanted range or more."""

    __slots__ = ("batch", "end", "place", "start", "unread")

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.unread = [end]  # the end of each range that has not been read through
        self.batch = self.place = 0  # the number of its batch, and its own in that


class Batch:
    """Blocks that one thread fetches at once."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.cost = self.unread = 0
        self.task: Task[list[memoryview]] | None = None
        self.is_early = self.is_reached = False


def in_batches(blocks: Sequence[Block], most: int) -> list[Batch]:
    batches: list[Batch] = []
    for block in blocks:
        cost = max(block.end - block.start, LEAST_COST)
        if not batches or batches[-1].unread == most or batches[-1].cost + cost > BLOCK:
            batches.append(Batch())
        batch = batches[-1]
        block.batch, block.place = len(batches) - 1, batch.unread
        batch.spans.append((block.start, block.end))
        batch.cost, batch.unread = batch.cost + cost, batch.unread + 1
    return batches


def coalesce(ranges: Sequence[Span]) -> list[Block]:
    blocks: list[Block] = []
    spare = GAP_SHARE * sum(end - start for start, end in ranges)
    for start, end in sorted(ranges):
        for at in range(max(start, blocks[-1].end if blocks else 0), end, BLOCK):
            stop = min(end, at + BLOCK)
            if blocks and (gap := at - blocks[-1].end) <= min(spare, LONGEST_GAP) and stop - blocks[-1].start <= BLOCK:
                spare -= gap
                blocks[-1].end = stop
                blocks[-1].unread.append(stop)
            else:
                blocks.append(Block(at, stop))
    return blocks


class RangeBytes:
    descriptor = -1

    def __init__(self, remote: RemoteObject, size: int, guess: TailGuess) -> None:
        self._remote, self._size, self._guess = remote, size, guess
        self._batches: list[Batch] = []
        self._blocks: list[Block] = []
        self._starts: list[int] = []
        self._kept_start, self._kept = 0, memoryview(b"")  # the last bytes to be let go, as they may be read again
        self._tail_start, self._tail = size, memoryview(b"")
        self._footer = 0

    def expect(self, ranges: Sequence[Span]) -> None:
        self._drop_blocks()
        if self._footer:
            self._guess.learn(self._size, self._footer, sum(end - start for start, end in ranges))
            self._footer = 0
        self._blocks = coalesce([(start, min(end, self._tail_start)) for start, end in ranges])
        self._starts = [block.start for block in self._blocks]
        self._batches = in_batches(self._blocks, self._remote.most_spans if len(self._blocks) >= MANY_BLOCKS else 1)

    def read_into(self, buffer: memoryview, offset: int) -> int:
        at, end = offset, min(offset + len(buffer), self._size)
        if end == self._size and not self._blocks:
            self._note_tail(end - offset)
        while at < end:
            start, data = self._bytes_at(at, end)
            piece = data[at - start : end - start]
            buffer[at - offset : at - offset + len(piece)] = piece
            at += len(piece)
        return at - offset

    def check_unchanged(self) -> None:
        self._remote.check_unchanged()

    def close(self) -> None:
        if self._footer:
            self._guess.learn(self._size, self._footer, 0)
        self._drop_blocks()

    def _fetch(self, start: int, end: int) -> memoryview:
        return self._remote.fetch([(start, end)])[0]

    def _note_tail(self, length: int) -> None:
        if length == PARQUET_TRAILER and not self._tail:
            start = self._size - self._guess.length(self._size)
            self._tail_start, self._tail = start, self._fetch(start, self._size)
            self._footer = int.from_bytes(self._tail[-8:-4], "little") + PARQUET_TRAILER

    def _bytes_at(self, at: int, end: int) -> tuple[int, memoryview]:
        """Some bytes that include offset `at`, and the offset of the first."""
        if at >= self._tail_start:
            return self._tail_start, self._tail
        after = bisect_right(self._starts, at)
        if after and at < (block := self._blocks[after - 1]).end and block.unread:
            return block.start, self._read_block(block, at, end)
        if not 0 <= at - self._kept_start < len(self._kept):
            stop = min(end, self._tail_start, *self._starts[after : after + 1])
            self._kept_start, self._kept = at, self._fetch(at, stop)
        return self._kept_start, self._kept

    def _read_block(self, block: Block, at: int, end: int) -> memoryview:
        batch = self._batches[block.batch]
        task = batch.task = batch.task or Task(self._remote.fetch, batch.spans)
        if not batch.is_reached:
            batch.is_reached = True
            self._fetch_ahead(block.batch + 1)
            task.run()  # if it is still queued, this thread would only be waiting
        data = task.result()[block.place]
        block.unread = [stop for stop in block.unread if not at < stop <= end]
        if not block.unread:
            self._kept_start, self._kept = block.start, data
            batch.unread -= 1
            if not batch.unread:
                self._drop(batch)
        return data

    def _fetch_ahead(self, first: int) -> None:
        ahead = 0
        for batch in self._batches[first : first + BYTES_AHEAD // LEAST_COST]:
            ahead += batch.cost
            if ahead > BYTES_AHEAD:
                return
            if batch.task is None and not batch.is_reached:
                if not budget.take(batch.cost):
                    return
                batch.task, batch.is_early = pool().submit(self._remote.fetch, batch.spans), True

    def _drop(self, batch: Batch) -> None:
        if batch.task is not None and batch.is_early:
            batch.task.cancel()
            budget.give_back(batch.cost)
        batch.task = None

    def _drop_blocks(self) -> None:
        for batch in self._batches:
            self._drop(batch)
        self._blocks, self._starts, self._batches = [], [], []
