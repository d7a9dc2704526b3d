"""Reads a remote file through ranged requests, keeping them few and sending them before their bytes are needed.

A reader says which ranges it expects. Nearby ranges are merged into blocks of one request each, and blocks are put in
groups that one thread fetches together. When the reader reaches a group, the groups after it are fetched in the
background, as far as a shared budget of bytes allows. A Parquet file's end is fetched apart from these.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Protocol

from stream_priors.model.files import ByteRange
from stream_priors.sources.cloud.network import pool
from stream_priors.threads import Task, fork_safe_lock

BLOCK_BYTES = 2 << 20  # the longest request
LONGEST_GAP = 256 << 10  # between two ranges that share a request
GAP_SHARE = 0.1  # gaps add at most this much to the bytes that are wanted
BYTES_AHEAD = 16 << 20  # the most to prefetch after each position that is being read
ALL_BYTES_AHEAD = 64 << 20  # the most to prefetch over all open files
LEAST_COST = 32 << 10  # what the shortest request counts as: it needs a connection's buffers too
MANY_BLOCKS = 8  # fewer are not worth fetching together
SMALL_FILE = 16 << 10  # a file up to this size is fetched whole
FIRST_TAILS = 4 << 10, 64 << 10  # bounds on the tail to fetch before any footer has been seen
SHORTEST_TAIL = 1 << 10
PARQUET_TRAILER = 8  # a Parquet file ends in its footer's length and a magic number, of 4 bytes each


class RemoteObject(Protocol):
    """One version of a file in a bucket or on a web server. Any thread may fetch from it."""

    most_ranges: int  # in one call of `fetch`

    def fetch(self, ranges: Sequence[ByteRange]) -> list[memoryview]:
        """Return the bytes of each range."""

    def check_unchanged(self) -> None:
        """Raise if the bytes fetched so far might not all belong to this version."""


class Budget:
    """A limit on prefetched bytes. Nobody waits for it: what does not fit is fetched when it is read."""

    _lock = fork_safe_lock()

    def __init__(self, size: int) -> None:
        self.free = size

    def take(self, size: int) -> bool:
        """Reserve `size` bytes if they fit, and return whether they did."""
        with self._lock:
            if size > self.free:
                return False
            self.free -= size
            return True

    def give_back(self, size: int) -> None:
        with self._lock:
            self.free += size


budget = Budget(ALL_BYTES_AHEAD)


class TailGuess:
    """A guess at how much of a Parquet file's end to fetch first.

    A lake's files are alike, so the last one that was read is the guide.
    """

    def __init__(self) -> None:
        self._last = 0, 0, False  # the file's size, its footer's size, and whether nearly all of it was wanted

    def learn(self, size: int, footer_size: int, wanted_bytes: int) -> None:
        """Remember a file's size, its footer's size, and how many of its other bytes the reader wanted."""
        self._last = size, footer_size, footer_size + wanted_bytes >= size * (1 - GAP_SHARE)

    def length(self, size: int) -> int:
        """Return how many bytes to fetch from the end of a file of this size."""
        last_size, footer_size, mostly_wanted = self._last
        if size <= SMALL_FILE or (mostly_wanted and size <= min(BLOCK_BYTES, 2 * last_size)):
            return size
        if not last_size:
            shortest, longest = FIRST_TAILS
            return min(max(size // 1024, shortest), longest)
        # A much smaller file has a smaller footer too.
        return min(size, max(SHORTEST_TAIL, int(footer_size * 1.05) * min(2 * size, last_size) // last_size))


class RemoteBlock:
    """One request, which covers one wanted range or more."""

    __slots__ = ("end", "group", "index", "start", "unread_ends")

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.unread_ends = [end]  # the end of each range that has not been read through
        self.group = self.index = 0  # the position of its group in the file, and its own position in that group


class BlockGroup:
    """Blocks that one thread fetches at once."""

    def __init__(self) -> None:
        self.ranges: list[ByteRange] = []
        self.cost = 0  # in bytes of the budget
        self.unread_blocks = 0
        self.task: Task[list[memoryview]] | None = None
        self.is_prefetched = False  # whether its cost was taken from the budget
        self.is_reached = False  # whether the reader has come to it


def group_blocks(blocks: Sequence[RemoteBlock], most: int) -> list[BlockGroup]:
    """Put consecutive blocks in groups of at most `most` blocks and BLOCK_BYTES, and tell each block its group."""
    groups: list[BlockGroup] = []
    for block in blocks:
        cost = max(block.end - block.start, LEAST_COST)
        if not groups or groups[-1].unread_blocks == most or groups[-1].cost + cost > BLOCK_BYTES:
            groups.append(BlockGroup())
        group = groups[-1]
        block.group, block.index = len(groups) - 1, group.unread_blocks
        group.ranges.append((block.start, block.end))
        group.cost += cost
        group.unread_blocks += 1
    return groups


def coalesce(ranges: Sequence[ByteRange]) -> list[RemoteBlock]:
    """Cover the ranges with sorted blocks, merging ranges that are near each other and cutting those too long."""
    blocks: list[RemoteBlock] = []
    gap_allowance = GAP_SHARE * sum(end - start for start, end in ranges)
    for start, end in sorted(ranges):
        covered = blocks[-1].end if blocks else 0  # ranges may overlap
        for at in range(max(start, covered), end, BLOCK_BYTES):
            stop = min(end, at + BLOCK_BYTES)
            if (
                blocks
                and (gap := at - blocks[-1].end) <= min(gap_allowance, LONGEST_GAP)
                and stop - blocks[-1].start <= BLOCK_BYTES
            ):
                gap_allowance -= gap
                blocks[-1].end = stop
                blocks[-1].unread_ends.append(stop)
            else:
                blocks.append(RemoteBlock(at, stop))
    return blocks


class RemoteFile:
    """An `OpenFile` for a file in a bucket or on a web server."""

    descriptor = -1  # OpenFile's value for "not a local file"

    def __init__(self, remote: RemoteObject, size: int, guess: TailGuess) -> None:
        self._remote, self._size, self._guess = remote, size, guess
        self._groups: list[BlockGroup] = []
        self._blocks: list[RemoteBlock] = []
        self._starts: list[int] = []  # of the blocks, for bisection
        self._kept_start, self._kept = 0, memoryview(b"")  # the latest bytes read, in case they are read again
        self._tail_start, self._tail = size, memoryview(b"")  # the end of a Parquet file, once fetched
        self._footer_size = 0  # 0 unless `_guess` has yet to learn this footer's size

    def expect(self, ranges: Sequence[ByteRange]) -> None:
        """Plan the requests for these ranges, in place of any earlier plan. Nothing is fetched until the next read."""
        self._drop_blocks()
        if self._footer_size:
            self._guess.learn(self._size, self._footer_size, sum(end - start for start, end in ranges))
            self._footer_size = 0
        self._blocks = coalesce([(start, min(end, self._tail_start)) for start, end in ranges])
        self._starts = [block.start for block in self._blocks]
        self._groups = group_blocks(self._blocks, self._remote.most_ranges if len(self._blocks) >= MANY_BLOCKS else 1)

    def read_into(self, buffer: memoryview, offset: int) -> int:
        at, end = offset, min(offset + len(buffer), self._size)
        if end == self._size and not self._blocks:
            self._fetch_tail(end - offset)
        while at < end:
            start, data = self._bytes_at(at, end)
            piece = data[at - start : end - start]
            buffer[at - offset : at - offset + len(piece)] = piece
            at += len(piece)
        return at - offset

    def check_unchanged(self) -> None:
        self._remote.check_unchanged()

    def close(self) -> None:
        if self._footer_size:
            self._guess.learn(self._size, self._footer_size, 0)
        self._drop_blocks()

    def _fetch(self, start: int, end: int) -> memoryview:
        return self._remote.fetch([(start, end)])[0]

    def _fetch_tail(self, length: int) -> None:
        """If a read of the file's last `length` bytes is for a Parquet trailer, fetch the likely footer with it."""
        if length == PARQUET_TRAILER and not self._tail:
            start = self._size - self._guess.length(self._size)
            self._tail_start, self._tail = start, self._fetch(start, self._size)
            self._footer_size = int.from_bytes(self._tail[-8:-4], "little") + PARQUET_TRAILER

    def _bytes_at(self, at: int, end: int) -> tuple[int, memoryview]:
        """Return an offset, and bytes that start there and include offset `at`. Fetch them if need be."""
        if at >= self._tail_start:
            return self._tail_start, self._tail
        after = bisect_right(self._starts, at)
        if after and at < (block := self._blocks[after - 1]).end and block.unread_ends:
            return block.start, self._read_block(block, at, end)
        if not 0 <= at - self._kept_start < len(self._kept):
            stop = min(end, self._tail_start)
            if after < len(self._starts):
                stop = min(stop, self._starts[after])
            self._kept_start, self._kept = at, self._fetch(at, stop)
        return self._kept_start, self._kept

    def _read_block(self, block: RemoteBlock, at: int, end: int) -> memoryview:
        """Return a block's bytes, and mark those from `at` to `end` as read. Release its group once all is read."""
        group = self._groups[block.group]
        task = group.task = group.task or Task(self._remote.fetch, group.ranges)
        if not group.is_reached:
            group.is_reached = True
            self._fetch_ahead(block.group + 1)
            task.run()  # fetch it here, unless another thread has started to
        data = task.result()[block.index]
        block.unread_ends = [stop for stop in block.unread_ends if not at < stop <= end]
        if not block.unread_ends:
            self._kept_start, self._kept = block.start, data
            group.unread_blocks -= 1
            if not group.unread_blocks:
                self._drop(group)
        return data

    def _fetch_ahead(self, first: int) -> None:
        """Start to fetch the groups from position `first` on, as far as BYTES_AHEAD and the budget allow."""
        ahead = 0
        for group in self._groups[first : first + BYTES_AHEAD // LEAST_COST]:
            ahead += group.cost
            if ahead > BYTES_AHEAD:
                return
            if group.task is None and not group.is_reached:
                if not budget.take(group.cost):
                    return
                group.task, group.is_prefetched = pool().submit(self._remote.fetch, group.ranges), True

    def _drop(self, group: BlockGroup) -> None:
        """Release a group's bytes, and return its share of the budget."""
        if group.task is not None and group.is_prefetched:
            group.task.cancel()
            budget.give_back(group.cost)
        group.task = None

    def _drop_blocks(self) -> None:
        for group in self._groups:
            self._drop(group)
        self._blocks, self._starts, self._groups = [], [], []
