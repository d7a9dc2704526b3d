"""Numbers distinct byte strings 1, 2, 3... in the order they come. This is the kernels' only hash table.

Three arrays make the table. The `arena` holds the keys end to end. `entries` has a summary of each: its size, its hash
and two words, which for a key of up to 16 bytes are the key itself. (So 16 bytes must be readable at every key.)
`slots` is the index, probed in a line from the hash: a slot holds an id, and above it the hash's high bits, which rule
out most other keys without reading their entries.

`find` is the whole look-up. The `intern_*` functions are fast paths for a block of keys, and fall back on it.

The hash has random seeds, new in each process, and each word of a key is multiplied with a seed mixed in before it
meets another word. So which keys collide is a matter of chance, whatever pattern they have. No id depends on the hash.
"""

# build: also for AVX2

import os

import cython
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    Span,
    Spans,
    U32s,
    i64,
    load,
    mix,
    prefetch,
    span_of,
    u32,
    u64,
    unlikely,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.base.keys import (
    AHEAD,
    MOST_CACHED,
    MOST_DIRECT,
    MOST_SHORTLISTED,
    SHORTLIST_BITS,
    Entries,
    Entry,
)

HEAD_SEED = cython.declare(u64, int.from_bytes(os.urandom(8)))
TAIL_SEED = cython.declare(u64, int.from_bytes(os.urandom(8)) | 1)
HEAD_MASKS = cython.declare(u64[17], [256 ** min(size, 8) - 1 for size in range(17)])
TAIL_MASKS = cython.declare(u64[17], [256 ** max(size - 8, 0) - 1 for size in range(17)])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def describe(key: Span, head_seed: u64, tail_seed: u64) -> Entry:
    entry = cython.declare(Entry)
    entry.size = key.size
    state: u64 = tail_seed * (key.size + 1)
    if key.size <= 16:
        entry.head = load(key.at) & HEAD_MASKS[key.size]
        entry.tail = load(key.at + 8) & TAIL_MASKS[key.size]
    else:
        entry.head, entry.tail = load(key.at + key.size - 16), load(key.at + key.size - 8)
        at: i64 = 0
        while at < key.size - 16:
            state = mix(load(key.at + at) ^ head_seed, load(key.at + at + 8) ^ state)
            at += 16
    entry.hash = mix(entry.head ^ head_seed, entry.tail ^ state) * cython.cast(u64, 0x1E3779B97F4A7C15) >> 32
    return entry


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def starts_alike(keys: Keys, id: i64, key: Span) -> cython.bint:
    """For a long key, whose size and last 16 bytes are known to match."""
    held = keys.arena.u8s + keys.ends.i64s[id - 1]
    differs: u64 = 0
    for at in range(0, key.size - 16, 8):
        differs |= load(held + at) ^ load(key.at + at)
    return differs == 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_same(keys: Keys, held: Entries, id: i64, entry: Entry, key: Span) -> cython.bint:
    differs: u64 = (held.head ^ entry.head) | (held.tail ^ entry.tail) | (held.size ^ entry.size)
    return not unlikely(differs != 0) and (key.size <= 16 or starts_alike(keys, id, key))


@cython.cfunc
@cython.nogil
def find(keys: Keys, key: Span, entry: Entry) -> i64:
    slot: u32 = entry.hash & keys.mask
    while True:
        if keys.slots[slot] == 0:
            return keys.insert(key, entry)
        id: u32 = keys.slots[slot] ^ (entry.hash & ~keys.mask)
        if id <= keys.mask and is_same(keys, keys.entries + id, id, entry, key):
            return id
        slot = (slot + 1) & keys.mask


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def key_at(spans: Spans, base: Bytes, width: i64, at: i64) -> Span:
    return span_of(base + at * width, width) if width else spans[at]


@cython.cfunc
@cython.nogil
def intern_each(keys: Keys, spans: Spans, base: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
    """Reads `count` keys, from `spans` or else of one `width` from `base`, and writes their `ids`."""
    for at in range(count):
        ids[at] = keys.intern(spans[at] if spans else span_of(base + at * width, width))
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
def intern_cached(keys: Keys, spans: Spans, base: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
    """For a table that is in the processor's cache, where nearly every key is in the first slot tried."""
    head_seed, tail_seed = HEAD_SEED, TAIL_SEED
    at: i64 = 0
    while at < count:
        slots, entries, mask = keys.slots, keys.entries, keys.mask
        while at < count:
            key = key_at(spans, base, width, at)
            entry = describe(key, head_seed, tail_seed)
            ids[at] = id = slots[entry.hash & mask] & mask
            at += 1
            if not is_same(keys, entries + id, id, entry, key):
                ids[at - 1] = find(keys, key, describe(key, head_seed, tail_seed))
                break
    return 0


@cython.cfunc
@cython.nogil
def intern_few(keys: Keys, spans: Spans, count: i64, ids: U32s) -> i64:
    """A few short keys are found in one step: by a cheaper hash, in entries that hold an id in place of the hash.

    A key whose place is taken is only found the usual way. Returns how many keys came before a long one.
    """
    keys.shortlist.reserve_zeroed(cython.sizeof(Entry) << SHORTLIST_BITS)
    shortlist, head_seed, tail_seed = cython.cast(Entries, keys.shortlist.u8s), HEAD_SEED | 1, TAIL_SEED | 1
    for at in range(count):
        key = spans[at]
        if unlikely(key.size > 16):
            return at
        entry = describe(key, head_seed, tail_seed)
        entry.size += 1  # so that an empty place matches no key
        held = shortlist + ((entry.head * head_seed + entry.tail * tail_seed) >> 64 - SHORTLIST_BITS)
        ids[at] = held.hash
        if not is_same(keys, held, 0, entry, key):
            ids[at] = entry.hash = keys.intern(key)
            if held.size == 0:
                held[0] = entry
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def likely_id(slots: U32s, mask: u32, hash: u32) -> u32:
    """The id in the first slot that has the hash's high bits, or 0. The first two slots are tried without a branch."""
    first, second = slots[hash & mask], slots[(hash + 1) & mask]
    held: u32 = first ^ ((first ^ second) & -cython.cast(u32, first ^ hash > mask))
    slot: u32 = hash + 1
    while unlikely(held ^ hash > mask and held != 0):
        slot += 1
        held = slots[slot & mask]
    return held & mask


@cython.cfunc
@cython.inline
@cython.nogil
def intern_uncached(keys: Keys, spans: Spans, base: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
    """For a large table, where a look-up waits on memory for the slot, then the entry, then a long key's bytes.

    So each step is taken for AHEAD keys at once, and asks for the memory that the next step will read.
    """
    described = cython.declare(Entry[AHEAD])
    head_seed, tail_seed = HEAD_SEED, TAIL_SEED
    for turn in range((count + AHEAD - 1) // AHEAD):
        start: i64 = turn * AHEAD
        size: i64 = min(count - start, AHEAD)
        slots, entries, mask, ends, found = keys.slots, keys.entries, keys.mask, keys.ends.i64s, ids + start
        longest: u32 = 0
        for i in range(size):
            described[i] = describe(key_at(spans, base, width, start + i), head_seed, tail_seed)
            prefetch(slots + (described[i].hash & mask))
            longest = max(longest, described[i].size)
        for i in range(size):
            found[i] = id = likely_id(slots, mask, described[i].hash)
            prefetch(entries + id)
            prefetch(cython.address(entries[id].size))
        for i in range(size if longest > 16 else 0):
            prefetch(keys.arena.u8s + ends[found[i] - (found[i] != 0)])
        for i in range(size):
            key = key_at(spans, base, width, start + i)
            if not is_same(keys, keys.entries + found[i], found[i], described[i], key):
                found[i] = find(keys, key, described[i])
    return 0


@cython.cfunc
@cython.nogil
def intern_small_integers(keys: Keys, base: Bytes, width: i64, count: i64, ids: U32s) -> i64:
    """Class ids need no hash: a plain array remembers each. Returns how many keys came before one that is too large."""
    if keys.direct_width != width:
        keys.direct.release()
        keys.direct_width = width
    mask, direct, reach = HEAD_MASKS[width], keys.direct.u32s, cython.cast(u64, max(keys.direct.capacity, 0) // 4)
    for at in range(count):
        value: u64 = load(base + at * width) & mask
        if unlikely(value >= reach):
            if value >= cython.cast(u64, min(4 * (keys.size + count), MOST_DIRECT)):
                return at
            keys.direct.reserve_zeroed(4 * (value + 1))
            direct, reach = keys.direct.u32s, keys.direct.capacity // 4
        if unlikely(direct[value] == 0):
            direct[value] = keys.intern(span_of(base + at * width, width))
        ids[at] = direct[value]
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def slots_per_key(size: i64) -> i64:
    """Small tables are kept sparse, because a collision costs a mispredicted branch on many rows."""
    return 16 if size < 2048 else 4 if size < 1 << 17 else 2


class Keys:
    def __init__(self, least_slots: i64 = 4096) -> None:
        self.arena, self.ends, self.entry_memory, self.slot_memory = Buffer(64), Buffer(64), Buffer(), Buffer()
        self.least_slots, self.direct, self.shortlist = least_slots, Buffer(), Buffer()
        self.clear()

    def key(self, id: i64) -> Span:
        return span_of(self.arena.u8s + self.ends.i64s[id - 1], self.ends.i64s[id] - self.ends.i64s[id - 1])

    def footprint(self) -> i64:
        """About how many bytes the keys take."""
        return 48 * self.size + self.ends.i64s[self.size - 1]

    def intern(self, key: Span) -> i64:
        if not self.slots:
            self.build_index(self.size)
        return find(self, key, describe(key, HEAD_SEED, TAIL_SEED))

    def intern_spans(self, keys: Spans, count: i64, ids: U32s) -> cython.int:
        if not self.slots:
            self.build_index(self.size)
        if not fast_paths_on():
            return intern_each(self, keys, cython.NULL, 0, count, ids)
        if self.size <= MOST_SHORTLISTED and count >= 4 * MOST_SHORTLISTED:
            done = intern_few(self, keys, count, ids)
            keys, count, ids = keys + done, count - done, ids + done
        if self.size > MOST_CACHED:
            return intern_uncached(self, keys, cython.NULL, 0, count, ids)
        return intern_cached(self, keys, cython.NULL, 0, count, ids)

    def intern_fixed(self, at: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
        if not self.slots:
            self.build_index(self.size)
        if width == 0 or not fast_paths_on():
            return intern_each(self, cython.NULL, at, width, count, ids)
        done = intern_small_integers(self, at, width, count, ids) if width <= 8 else 0
        at, count, ids = at + done * width, count - done, ids + done
        if self.size > MOST_CACHED:
            return intern_uncached(self, cython.NULL, at, width, count, ids)
        if width == 8:  # a known width spares the masks
            return intern_cached(self, cython.NULL, at, 8, count, ids)
        return intern_cached(self, cython.NULL, at, width, count, ids)

    def insert(self, key: Span, entry: Entry) -> i64:
        id = self.size
        self.ends.reserve(8 * (id + 1))
        self.ends.i64s[id] = self.arena.put(self.ends.i64s[id - 1], key.at, key.size)
        self.entry_memory.reserve(cython.sizeof(Entry) * (id + 1))
        self.entries = cython.cast(Entries, self.entry_memory.u8s)
        self.entries[id] = entry
        self.size += 1
        if self.size * slots_per_key(self.size) > self.mask:
            self.build_index(self.size)
        else:
            self.place(id)
        return id

    def expect(self, size: i64) -> cython.int:
        """Sizes the index once, for this many keys in all."""
        if not self.slots or size * slots_per_key(size) > self.mask:
            self.build_index(max(size, self.size))
        return 0

    def build_index(self, size: i64) -> cython.int:
        if not self.slots:
            self.entry_memory.reserve(cython.sizeof(Entry) * self.size)
            self.entries = cython.cast(Entries, self.entry_memory.u8s)
            self.entries[0].size = ~cython.cast(u32, 0)  # an empty slot leads here, and matches no key
            for id in range(1, self.size):
                self.entries[id] = describe(self.key(id), HEAD_SEED, TAIL_SEED)
        slots = self.least_slots
        while slots <= size * slots_per_key(size):
            slots *= 2
        self.slot_memory.release()
        self.slot_memory.reserve_zeroed(4 * slots)
        self.slots, self.mask = self.slot_memory.u32s, slots - 1
        for id in range(1, self.size):  # the earliest keys tend to be the commonest, and so get their own slots
            prefetch(self.slots + (self.entries[min(id + 16, self.size - 1)].hash & self.mask))
            self.place(id)
        return 0

    def place(self, id: i64) -> cython.int:
        slot: u32 = self.entries[id].hash & self.mask
        while self.slots[slot]:
            slot = (slot + 1) & self.mask
        self.slots[slot] = id | (self.entries[id].hash & ~self.mask)
        return 0

    def drop_index(self) -> cython.int:
        """Frees all but the keys themselves, until the next look-up."""
        self.slot_memory.release()
        self.entry_memory.release()
        self.direct.release()
        self.shortlist.release()
        self.slots = cython.NULL
        return 0

    def clear(self) -> cython.int:
        self.size = 1
        self.ends.i64s[0] = 0
        return self.drop_index()
