"""Reads a remote file through ranged requests: few of them, and sent before their bytes are needed."""

import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future

Fetch = Callable[[int, int], memoryview]

BLOCK = 2 << 20  # the longest request
LONGEST_GAP = 256 << 10  # between two ranges that share a request
GAP_SHARE = 0.1  # gaps add at most this much to the bytes that are wanted
BLOCKS_AHEAD = 24  # of each place being read
BYTES_AHEAD = 16 << 20  # likewise
ALL_BYTES_AHEAD = 64 << 20  # over all open files
SMALL_FILE = 16 << 10  # is fetched whole
FIRST_TAIL = 4 << 10
SHORTEST_TAIL = 1 << 10
PARQUET_TRAILER = 8


class Budget:
    """Bounds the bytes that were asked for early. Nobody waits for it: what does not fit is fetched when it is read."""

    def __init__(self, size: int) -> None:
        self.free = size
        self._lock = threading.Lock()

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
        self._last = 1, FIRST_TAIL, False  # size, footer, and whether nearly all of it was wanted

    def learn(self, size: int, footer: int, chunks: int) -> None:
        self._last = size, footer, footer + chunks >= size * (1 - GAP_SHARE)

    def length(self, size: int) -> int:
        last_size, footer, mostly_wanted = self._last
        if size <= SMALL_FILE or (mostly_wanted and size <= min(BLOCK, 2 * last_size)):
            return size
        # A much smaller file has a smaller footer too.
        return min(size, max(SHORTEST_TAIL, int(footer * 1.05) * min(2 * size, last_size) // last_size))


class Block:
    """One request, which covers one wanted range or more."""

    __slots__ = ("data", "early", "end", "start", "unread")

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.unread = [end]  # the end of each range that has not been read through
        self.early: Future[memoryview] | None = None
        self.data: memoryview | None = None


def coalesce(ranges: Sequence[tuple[int, int]]) -> list[Block]:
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

    def __init__(self, fetch: Fetch, size: int, guess: TailGuess, pool: Executor) -> None:
        self._fetch, self._size, self._guess, self._pool = fetch, size, guess, pool
        self._blocks: list[Block] = []
        self._starts: list[int] = []
        self._kept_start, self._kept = 0, memoryview(b"")  # the last bytes to be let go, as they may be read again
        self._tail_start, self._tail = size, memoryview(b"")
        self._footer = 0

    def expect(self, ranges: Sequence[tuple[int, int]]) -> None:
        self._drop_blocks()
        if self._footer:
            self._guess.learn(self._size, self._footer, sum(end - start for start, end in ranges))
            self._footer = 0
        self._blocks = coalesce([(start, min(end, self._tail_start)) for start, end in ranges])
        self._starts = [block.start for block in self._blocks]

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
        """Each request was checked."""

    def close(self) -> None:
        if self._footer:
            self._guess.learn(self._size, self._footer, 0)
        self._drop_blocks()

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
            return block.start, self._read_block(after - 1, at, end)
        if not 0 <= at - self._kept_start < len(self._kept):
            stop = min(end, self._tail_start, *self._starts[after : after + 1])
            self._kept_start, self._kept = at, self._fetch(at, stop)
        return self._kept_start, self._kept

    def _read_block(self, index: int, at: int, end: int) -> memoryview:
        block = self._blocks[index]
        if (data := block.data) is None:
            self._fetch_ahead(index)
            # A request that is still queued is sent from this thread, which would only be waiting.
            is_sent = block.early is not None and not block.early.cancel()
            data = block.data = block.early.result() if block.early and is_sent else self._fetch(block.start, block.end)
        block.unread = [stop for stop in block.unread if not at < stop <= end]
        if not block.unread:
            self._kept_start, self._kept = block.start, data
            self._drop(block)
        return data

    def _fetch_ahead(self, index: int) -> None:
        ahead = 0
        for block in self._blocks[index + 1 : index + 1 + BLOCKS_AHEAD]:
            ahead += block.end - block.start
            if block.unread and block.early is None and block.data is None:
                if ahead > BYTES_AHEAD or not budget.take(block.end - block.start):
                    return
                block.early = self._pool.submit(self._fetch, block.start, block.end)

    def _drop(self, block: Block) -> None:
        if block.early is not None:
            block.early.cancel()
            budget.give_back(block.end - block.start)
        block.early = block.data = None

    def _drop_blocks(self) -> None:
        for block in self._blocks:
            self._drop(block)
        self._blocks, self._starts = [], []
