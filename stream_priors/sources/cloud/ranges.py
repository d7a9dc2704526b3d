"""Reads a remote file through ranged requests: few of them, and sent before their bytes are needed."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Protocol

from stream_priors.model.files import ByteRange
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

    most_ranges: int  # in one call of `fetch`

    def fetch(self, ranges: Sequence[ByteRange]) -> list[memoryview]: ...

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

    __slots__ = ("end", "group", "place", "start", "unread")

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.unread = [end]  # the end of each range that has not been read through
        self.group = self.place = 0  # the number of its group, and its own in that


class BlockGroup:
    """Blocks that one thread fetches at once."""

    def __init__(self) -> None:
        self.ranges: list[ByteRange] = []
        self.cost = self.unread = 0
        self.task: Task[list[memoryview]] | None = None
        self.is_early = self.is_reached = False


def in_groups(blocks: Sequence[Block], most: int) -> list[BlockGroup]:
    groups: list[BlockGroup] = []
    for block in blocks:
        cost = max(block.end - block.start, LEAST_COST)
        if not groups or groups[-1].unread == most or groups[-1].cost + cost > BLOCK:
            groups.append(BlockGroup())
        group = groups[-1]
        block.group, block.place = len(groups) - 1, group.unread
        group.ranges.append((block.start, block.end))
        group.cost, group.unread = group.cost + cost, group.unread + 1
    return groups


def coalesce(ranges: Sequence[ByteRange]) -> list[Block]:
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


class RemoteFile:
    descriptor = -1

    def __init__(self, remote: RemoteObject, size: int, guess: TailGuess) -> None:
        self._remote, self._size, self._guess = remote, size, guess
        self._groups: list[BlockGroup] = []
        self._blocks: list[Block] = []
        self._starts: list[int] = []
        self._kept_start, self._kept = 0, memoryview(b"")  # the last bytes to be let go, as they may be read again
        self._tail_start, self._tail = size, memoryview(b"")
        self._footer = 0

    def expect(self, ranges: Sequence[ByteRange]) -> None:
        self._drop_blocks()
        if self._footer:
            self._guess.learn(self._size, self._footer, sum(end - start for start, end in ranges))
            self._footer = 0
        self._blocks = coalesce([(start, min(end, self._tail_start)) for start, end in ranges])
        self._starts = [block.start for block in self._blocks]
        self._groups = in_groups(self._blocks, self._remote.most_ranges if len(self._blocks) >= MANY_BLOCKS else 1)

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
        group = self._groups[block.group]
        task = group.task = group.task or Task(self._remote.fetch, group.ranges)
        if not group.is_reached:
            group.is_reached = True
            self._fetch_ahead(block.group + 1)
            task.run()  # if it is still queued, this thread would only be waiting
        data = task.result()[block.place]
        block.unread = [stop for stop in block.unread if not at < stop <= end]
        if not block.unread:
            self._kept_start, self._kept = block.start, data
            group.unread -= 1
            if not group.unread:
                self._drop(group)
        return data

    def _fetch_ahead(self, first: int) -> None:
        ahead = 0
        for group in self._groups[first : first + BYTES_AHEAD // LEAST_COST]:
            ahead += group.cost
            if ahead > BYTES_AHEAD:
                return
            if group.task is None and not group.is_reached:
                if not budget.take(group.cost):
                    return
                group.task, group.is_early = pool().submit(self._remote.fetch, group.ranges), True

    def _drop(self, group: BlockGroup) -> None:
        if group.task is not None and group.is_early:
            group.task.cancel()
            budget.give_back(group.cost)
        group.task = None

    def _drop_blocks(self) -> None:
        for group in self._groups:
            self._drop(group)
        self._blocks, self._starts, self._groups = [], [], []
