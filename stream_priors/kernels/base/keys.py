"""`Keys` numbers distinct byte strings 1, 2, 3... in the order they come. It is the kernels' only hash table.

To intern a key is to return its id, adding the key if it is new.

Three arrays make the table. The `arena` holds the keys end to end. `entries` has a summary of each: its size, its hash
and two words, which for a key of up to 16 bytes are the key itself. (So 16 bytes must be readable at every key.)
`slots` is the index, probed in a line from the hash: a slot holds an id, and above it the hash's high bits, which rule
out most other keys without reading their entries.

`find` is the whole look-up. The `intern_*` methods are fast paths for a block of keys, and fall back on it. Each reads
`count` keys, from `spans` or else of one `width` from `base`, and writes their ids to `ids`.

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
    MAX_CACHED,
    MAX_DIRECT,
    MAX_SHORTLISTED,
    PREFETCH_KEYS,
    SHORTLIST_BITS,
    Entries,
    Entry,
    guess_id,
    key_at,
    slots_per_key,
)

HEAD_SEED = cython.declare(u64, int.from_bytes(os.urandom(8)))
TAIL_SEED = cython.declare(u64, int.from_bytes(os.urandom(8)) | 1)
# By a short key's size: the bits of its first and second word that belong to it.
HEAD_MASKS = cython.declare(u64[17], [256 ** min(size, 8) - 1 for size in range(17)])
TAIL_MASKS = cython.declare(u64[17], [256 ** max(size - 8, 0) - 1 for size in range(17)])


class Keys:
    def __init__(self, min_slots: i64 = 4096) -> None:
        self.arena, self.ends, self.entry_memory, self.slot_memory = Buffer(64), Buffer(64), Buffer(), Buffer()
        self.min_slots, self.direct, self.shortlist = min_slots, Buffer(), Buffer()
        self.clear()

    def key(self, id: i64) -> Span:
        """Return the bytes of the key with this `id`. They may move when another key is added."""
        return span_of(self.arena.u8s + self.ends.i64s[id - 1], self.ends.i64s[id] - self.ends.i64s[id - 1])

    def footprint(self) -> i64:
        """Return about how many bytes of memory the keys take."""
        return 48 * self.size + self.ends.i64s[self.size - 1]

    def intern(self, key: Span) -> i64:
        """Return the id of `key`, adding it if it is new."""
        if not self.slots:
            self.build_index(self.size)
        return self.find(key, self.make_entry(key, HEAD_SEED, TAIL_SEED))

    def intern_spans(self, keys: Spans, count: i64, ids: U32s) -> cython.int:
        """Intern `count` `keys` of any sizes, and write their ids to `ids`."""
        if not self.slots:
            self.build_index(self.size)
        if not fast_paths_on():
            return self.intern_each(keys, cython.NULL, 0, count, ids)
        if self.size <= MAX_SHORTLISTED and count >= 4 * MAX_SHORTLISTED:
            done = self.intern_few(keys, count, ids)
            keys, count, ids = keys + done, count - done, ids + done
        if self.size > MAX_CACHED:
            return self.intern_uncached(keys, cython.NULL, 0, count, ids)
        return self.intern_cached(keys, cython.NULL, 0, count, ids)

    def intern_fixed(self, at: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
        """Intern `count` keys of one `width` that lie end to end from `at`, and write their ids to `ids`."""
        if not self.slots:
            self.build_index(self.size)
        if width == 0 or not fast_paths_on():
            return self.intern_each(cython.NULL, at, width, count, ids)
        done = self.intern_small_integers(at, width, count, ids) if width <= 8 else 0
        at, count, ids = at + done * width, count - done, ids + done
        if self.size > MAX_CACHED:
            return self.intern_uncached(cython.NULL, at, width, count, ids)
        if width == 8:  # a known width spares the masks
            return self.intern_cached(cython.NULL, at, 8, count, ids)
        return self.intern_cached(cython.NULL, at, width, count, ids)

    def insert(self, key: Span, entry: Entry) -> i64:
        """Add a `key` that the table lacks, with its `entry`, and return its id."""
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
            self.add_to_index(id)
        return id

    def expect(self, size: i64) -> cython.int:
        """Make the index large enough for `size` keys in all, so that it need not grow step by step."""
        if not self.slots or size * slots_per_key(size) > self.mask:
            self.build_index(max(size, self.size))
        return 0

    def build_index(self, size: i64) -> cython.int:
        """Build `slots` anew with room for `size` keys, and `entries` too if the index was dropped."""
        if not self.slots:
            self.entry_memory.reserve(cython.sizeof(Entry) * self.size)
            self.entries = cython.cast(Entries, self.entry_memory.u8s)
            self.entries[0].size = ~cython.cast(u32, 0)  # an empty slot leads here, and matches no key
            for id in range(1, self.size):
                self.entries[id] = self.make_entry(self.key(id), HEAD_SEED, TAIL_SEED)
        slots = self.min_slots
        while slots <= size * slots_per_key(size):
            slots *= 2
        self.slot_memory.release()
        self.slot_memory.reserve_zeroed(4 * slots)
        self.slots, self.mask = self.slot_memory.u32s, slots - 1
        for id in range(1, self.size):  # the earliest keys tend to be the commonest, and so get their own slots
            prefetch(self.slots + (self.entries[min(id + 16, self.size - 1)].hash & self.mask))
            self.add_to_index(id)
        return 0

    def add_to_index(self, id: i64) -> cython.int:
        """Write `id` to the first empty slot from its hash on."""
        slot: u32 = self.entries[id].hash & self.mask
        while self.slots[slot]:
            slot = (slot + 1) & self.mask
        self.slots[slot] = id | (self.entries[id].hash & ~self.mask)
        return 0

    def drop_index(self) -> cython.int:
        """Free all but the keys themselves. The next look-up builds the index again."""
        self.slot_memory.release()
        self.entry_memory.release()
        self.direct.release()
        self.shortlist.release()
        self.slots = cython.NULL
        return 0

    def clear(self) -> cython.int:
        """Forget every key."""
        self.size = 1
        self.ends.i64s[0] = 0
        return self.drop_index()

    def make_entry(self, key: Span, head_seed: u64, tail_seed: u64) -> Entry:
        """Return the entry for `key`. The seeds are arguments so that a loop can keep them in registers."""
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

    def has_same_start(self, id: i64, key: Span) -> cython.bint:
        """Return whether a long `key` matches key `id`, given that their sizes and last 16 bytes do."""
        stored = self.arena.u8s + self.ends.i64s[id - 1]
        differs: u64 = 0
        for at in range(0, key.size - 16, 8):
            differs |= load(stored + at) ^ load(key.at + at)
        return differs == 0

    def is_same(self, stored: Entries, id: i64, entry: Entry, key: Span) -> cython.bint:
        """Return whether `key`, with its `entry`, is the key `id`, whose entry is `stored`."""
        differs: u64 = (stored.head ^ entry.head) | (stored.tail ^ entry.tail) | (stored.size ^ entry.size)
        return not unlikely(differs != 0) and (key.size <= 16 or self.has_same_start(id, key))

    def find(self, key: Span, entry: Entry) -> i64:
        """Return the id of `key`, whose `entry` is given, adding it if it is new. The index must exist."""
        slot: u32 = entry.hash & self.mask
        while True:
            if self.slots[slot] == 0:
                return self.insert(key, entry)
            id: u32 = self.slots[slot] ^ (entry.hash & ~self.mask)
            if id <= self.mask and self.is_same(self.entries + id, id, entry, key):
                return id
            slot = (slot + 1) & self.mask

    def intern_each(self, spans: Spans, base: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
        """Intern the keys one at a time, with no fast path."""
        for at in range(count):
            ids[at] = self.intern(spans[at] if spans else span_of(base + at * width, width))
        return 0

    def intern_cached(self, spans: Spans, base: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
        """Intern the keys when the table fits the processor's cache.

        Nearly every key is then in the first slot tried. Any other goes to `find`, which may move the arrays, so the
        outer loop reads their addresses again.
        """
        head_seed, tail_seed = HEAD_SEED, TAIL_SEED
        at: i64 = 0
        while at < count:
            slots, entries, mask = self.slots, self.entries, self.mask
            while at < count:
                key = key_at(spans, base, width, at)
                entry = self.make_entry(key, head_seed, tail_seed)
                ids[at] = id = slots[entry.hash & mask] & mask
                at += 1
                if not self.is_same(entries + id, id, entry, key):
                    ids[at - 1] = self.find(key, self.make_entry(key, head_seed, tail_seed))
                    break
        return 0

    def intern_few(self, spans: Spans, count: i64, ids: U32s) -> i64:
        """Intern short keys when the table has few. Stop at the first long key, and return how many were done.

        The `shortlist` finds a key in one step, by a cheaper hash. Its entries hold an id in place of the hash. A key
        whose place there is taken is always found the usual way.
        """
        self.shortlist.reserve_zeroed(cython.sizeof(Entry) << SHORTLIST_BITS)
        shortlist, head_seed, tail_seed = cython.cast(Entries, self.shortlist.u8s), HEAD_SEED | 1, TAIL_SEED | 1
        for at in range(count):
            key = spans[at]
            if unlikely(key.size > 16):
                return at
            entry = self.make_entry(key, head_seed, tail_seed)
            entry.size += 1  # so that an empty place matches no key
            stored = shortlist + ((entry.head * head_seed + entry.tail * tail_seed) >> 64 - SHORTLIST_BITS)
            ids[at] = stored.hash
            if not self.is_same(stored, 0, entry, key):
                ids[at] = entry.hash = self.intern(key)
                if stored.size == 0:
                    stored[0] = entry
        return count

    def intern_uncached(self, spans: Spans, base: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
        """Intern the keys when the table is too large for the processor's cache.

        A look-up then waits on memory for the slot, then the entry, then a long key's bytes. So each step is taken for
        PREFETCH_KEYS keys at once, and prefetches what the next step will read.
        """
        block_entries = cython.declare(Entry[PREFETCH_KEYS])
        head_seed, tail_seed = HEAD_SEED, TAIL_SEED
        for turn in range((count + PREFETCH_KEYS - 1) // PREFETCH_KEYS):
            start: i64 = turn * PREFETCH_KEYS
            size: i64 = min(count - start, PREFETCH_KEYS)
            slots, entries, mask, ends, found = self.slots, self.entries, self.mask, self.ends.i64s, ids + start
            longest: u32 = 0
            for i in range(size):
                block_entries[i] = self.make_entry(key_at(spans, base, width, start + i), head_seed, tail_seed)
                prefetch(slots + (block_entries[i].hash & mask))
                longest = max(longest, block_entries[i].size)
            for i in range(size):
                found[i] = id = guess_id(slots, mask, block_entries[i].hash)
                prefetch(entries + id)
                prefetch(cython.address(entries[id].size))
            if longest > 16:
                for i in range(size):
                    prefetch(self.arena.u8s + ends[found[i] - (found[i] != 0)])
            for i in range(size):
                key = key_at(spans, base, width, start + i)
                if not self.is_same(self.entries + found[i], found[i], block_entries[i], key):
                    found[i] = self.find(key, block_entries[i])
        return 0

    def intern_small_integers(self, base: Bytes, width: i64, count: i64, ids: U32s) -> i64:
        """Intern keys that are small integers. Stop at the first large one, and return how many were done.

        Such keys, as class numbers are, need no hash: the array `direct` has each one's id at its value.
        """
        if self.direct_width != width:
            self.direct.release()
            self.direct_width = width
        mask, direct, direct_size = (
            HEAD_MASKS[width],
            self.direct.u32s,
            cython.cast(u64, max(self.direct.capacity, 0) // 4),
        )
        for at in range(count):
            value: u64 = load(base + at * width) & mask
            if unlikely(value >= direct_size):
                if value >= cython.cast(u64, min(4 * (self.size + count), MAX_DIRECT)):
                    return at
                self.direct.reserve_zeroed(4 * (value + 1))
                direct, direct_size = self.direct.u32s, self.direct.capacity // 4
            if unlikely(direct[value] == 0):
                direct[value] = self.intern(span_of(base + at * width, width))
            ids[at] = direct[value]
        return count
