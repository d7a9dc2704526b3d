"""Numbers distinct byte strings 1, 2, 3... in the order they come. This is the kernels' only hash table.

A key of up to 16 bytes is compared as two words, so 16 bytes must be readable at every key.
The hash is seeded afresh in each process: labels cannot be built to collide, and no id depends on it.
"""

from __future__ import annotations

import os

import cython
from cython.cimports.libc.string import memcmp
from cython.cimports.stream_priors.kernels.bits import (
    Bytes,
    Span,
    Spans,
    U32s,
    i64,
    load,
    mix,
    span_of,
    u32,
    u64,
    unlikely,
)
from cython.cimports.stream_priors.kernels.buffer import Buffer
from cython.cimports.stream_priors.kernels.keys import Entries, Entry

HEAD_SEED = cython.declare(u64, int.from_bytes(os.urandom(8)))
TAIL_SEED = cython.declare(u64, int.from_bytes(os.urandom(8)))
HEAD_MASKS = cython.declare(u64[17], [256 ** min(size, 8) - 1 for size in range(17)])
TAIL_MASKS = cython.declare(u64[17], [256 ** max(size - 8, 0) - 1 for size in range(17)])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def describe(key: Span) -> Entry:
    entry = cython.declare(Entry)
    entry.size = key.size
    if key.size <= 16:
        entry.head = load(key.at) & HEAD_MASKS[key.size]
        entry.tail = load(key.at + 8) & TAIL_MASKS[key.size]
    else:
        entry.head, entry.tail = load(key.at + key.size - 16), load(key.at + key.size - 8)
        at: i64 = 0
        while at < key.size - 16:
            entry.tail = mix(load(key.at + at) ^ HEAD_SEED, load(key.at + at + 8) ^ entry.tail ^ TAIL_SEED)
            at += 16
    entry.hash = mix(entry.head ^ HEAD_SEED, entry.tail ^ TAIL_SEED) * cython.cast(u64, 0x1E3779B97F4A7C15) >> 32
    return entry


@cython.cfunc
@cython.inline
@cython.nogil
def find(keys: Keys, key: Span) -> i64:
    entry = describe(key)
    slot: u32 = entry.hash & keys.mask
    while True:
        id: i64 = keys.slots[slot]
        if unlikely(id == 0):
            return keys.insert(key, entry)
        held = keys.entries + id
        differs = (held.head ^ entry.head) | (held.tail ^ entry.tail) | (held.size ^ entry.size)
        if not unlikely(differs != 0) and (key.size <= 16 or memcmp(keys.key(id).at, key.at, key.size) == 0):
            return id
        slot = (slot + 1) & keys.mask


class Keys:
    def __init__(self, least_slots: i64 = 1024) -> None:
        self.arena, self.ends, self.entry_memory, self.slot_memory = Buffer(64), Buffer(64), Buffer(), Buffer()
        self.least_slots = least_slots
        self.clear()

    def key(self, id: i64) -> Span:
        return span_of(self.arena.u8s + self.ends.i64s[id - 1], self.ends.i64s[id] - self.ends.i64s[id - 1])

    def footprint(self) -> i64:
        """About how many bytes the keys take."""
        return 48 * self.size + self.ends.i64s[self.size - 1]

    def intern(self, key: Span) -> i64:
        if not self.slots:
            self.build_index()
        return find(self, key)

    def intern_spans(self, keys: Spans, count: i64, ids: U32s) -> cython.int:
        if not self.slots:
            self.build_index()
        for i in range(count):
            ids[i] = find(self, keys[i])
        return 0

    def intern_fixed(self, at: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
        if not self.slots:
            self.build_index()
        for i in range(count):
            ids[i] = find(self, span_of(at + i * width, width))
        return 0

    def insert(self, key: Span, entry: Entry) -> i64:
        id = self.size
        self.ends.reserve(8 * (id + 1))
        self.ends.i64s[id] = self.arena.put(self.ends.i64s[id - 1], key.at, key.size)
        self.entry_memory.reserve(cython.sizeof(Entry) * (id + 1))
        self.entries = cython.cast(Entries, self.entry_memory.u8s)
        self.entries[id] = entry
        self.size += 1
        if self.size * (8 if self.size < 4096 else 2) > self.mask:
            self.build_index()
        else:
            self.place(id)
        return id

    def build_index(self) -> cython.int:
        """Small tables are kept sparse, because a collision costs a mispredicted branch on many rows."""
        if not self.slots:
            self.entry_memory.reserve(cython.sizeof(Entry) * self.size)
            self.entries = cython.cast(Entries, self.entry_memory.u8s)
            for id in range(1, self.size):
                self.entries[id] = describe(self.key(id))
        slots = self.least_slots
        while slots <= self.size * (8 if self.size < 4096 else 2):
            slots *= 2
        self.slot_memory.release()
        self.slot_memory.reserve_zeroed(4 * slots)
        self.slots, self.mask = self.slot_memory.u32s, slots - 1
        for id in range(1, self.size):  # the earliest keys tend to be the commonest, and so get their own slots
            self.place(id)
        return 0

    def place(self, id: i64) -> cython.int:
        slot: u32 = self.entries[id].hash & self.mask
        while self.slots[slot]:
            slot = (slot + 1) & self.mask
        self.slots[slot] = id
        return 0

    def drop_index(self) -> cython.int:
        """Frees all but the keys themselves, until the next look-up."""
        self.slot_memory.release()
        self.entry_memory.release()
        self.slots = cython.NULL
        return 0

    def clear(self) -> cython.int:
        self.size = 1
        self.ends.i64s[0] = 0
        return self.drop_index()
