"""Synthetic columns. Each is a function of a random generator, the first row's number and a count of rows."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Column = Callable[[np.random.Generator, int, int], pa.Array]


@cache
def _quantiles(classes: int) -> np.ndarray:
    """Zipf's inverse distribution as a table, fine enough to hold the rarest class; the ranks are shuffled."""
    size = 1 << 16 if classes <= 1000 else 1 << 22
    shares = np.cumsum(1 / np.arange(1, classes + 1))
    ranks = np.searchsorted(shares, (np.arange(size) + 0.5) * shares[-1] / size)
    return np.random.default_rng(classes).permutation(classes).astype(np.int32)[ranks]


def zipf_codes(rng: np.random.Generator, classes: int, rows: int) -> np.ndarray:
    table = _quantiles(classes)
    return np.asarray(table.take(rng.integers(len(table), size=rows, dtype=np.min_scalar_type(len(table) - 1))))


def names(stem: str, count: int) -> pa.Array:
    return pa.array([f"{stem}{number}" for number in range(count)])


def zipf(values: Sequence[Any], nulls: float = 0) -> Column:
    """Plain values, so that the writer builds the dictionary itself, and lets it overflow."""
    return lambda rng, start, rows: coded(values, nulls)(rng, start, rows).dictionary_decode()


def coded(values: Sequence[Any], nulls: float = 0) -> Column:
    """As `zipf`, but dictionary-encoded: a few strings make the same pages this way in a fraction of the time."""

    def column(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
        mask = rng.random(rows, np.float32) < nulls if nulls else None
        return pa.DictionaryArray.from_arrays(zipf_codes(rng, len(values), rows), values, mask=mask, safe=False)

    return column


def uniform(values: pa.Array) -> Column:
    return lambda rng, start, rows: values.take(rng.integers(len(values), size=rows))


def flags(share: float) -> Column:
    return lambda rng, start, rows: pa.array((rng.random(rows, np.float32) < share).astype(np.int64))


def integers(limit: int) -> Column:
    return lambda rng, start, rows: pa.array(rng.integers(limit, size=rows, dtype=np.int32))


def tags(values: pa.Array, most: int) -> Column:
    """Lists with no tag twice in a row, so that a peer may flatten them without looking for repeats."""

    def column(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
        codes = zipf_codes(rng, len(values), rows * most).reshape(rows, most)
        keep = np.arange(most) < rng.integers(most + 1, size=(rows, 1))
        for place in range(1, most):
            keep[:, place] &= (codes[:, :place] != codes[:, [place]]).all(axis=1)
        offsets = np.concatenate([[0], keep.sum(axis=1).cumsum()]).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, values.take(codes[keep]))

    return column


def token_tags(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
    """Sentences of 33 tags on average. 85% of the tags are 0, and the rest are spread over eight more."""
    offsets = np.concatenate([[0], rng.integers(5, 63, size=rows).cumsum()]).astype(np.int32)
    table = np.concatenate([np.zeros(136, np.int64), np.arange(1, 9).repeat(3)])
    return pa.ListArray.from_arrays(offsets, table.take(rng.integers(len(table), size=offsets[-1], dtype=np.uint8)))


def images(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
    """The struct that Hugging Face stores, with about 8 kB that do not compress."""
    offsets = np.concatenate([[0], rng.integers(4000, 12_000, size=rows).cumsum()]).astype(np.int32)
    noise = rng.bit_generator.random_raw(int(offsets[-1]) // 8 + 1)
    content = pa.Array.from_buffers(pa.binary(), rows, [None, pa.py_buffer(offsets), pa.py_buffer(noise)])
    return pa.StructArray.from_arrays([content, unique_ids(rng, start, rows)], ["bytes", "path"])


def predictions(classes: int, accuracy: float) -> Column:
    """The classes in turn, with a random one in place of each that is not accurate."""

    def column(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
        truth = np.arange(start, start + rows) % classes
        return pa.array(np.where(rng.random(rows) < accuracy, truth, rng.integers(classes, size=rows)))

    return column


def weights(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
    return pa.array(rng.random(rows, np.float32))


def scores(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
    return pa.array(rng.integers(100, size=rows) / 100)


def row_numbers(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
    return pa.array(np.arange(start, start + rows))


def unique_ids(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
    digits = pa.array(start + rng.permutation(rows)).cast(pa.string())
    return pc.binary_join_element_wise("user", digits, "-")


def timestamps(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
    """Unique, and shuffled over 2026, so that no row group's statistics settle a filter."""
    year = 365 * 86_400 * 10**6
    offsets = np.arange(start, start + rows) * 9_999_999_967 % year  # a prime step never repeats within the year
    return pa.array(np.datetime64("2026-01-01", "us") + offsets)


def prose(rng: np.random.Generator, start: int, rows: int) -> pa.Array:
    """Reviews of about 500 bytes, with commas, quotes and line breaks in them."""
    words = ["the", "parcel", "came", "late", "and", "was", "rather", "good", "value", "for", "money", "overall"] * 3
    words += ["however,", "well,", '"fine"', "again.\n"]
    reviews = [" ".join(rng.choice(words, length)) for length in rng.integers(20, 150, size=2000)]
    return pa.array(reviews).take(rng.integers(len(reviews), size=rows))
