import copy
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

import stream_priors as sp

pytestmark = pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
laws = settings(derandomize=True, deadline=None, max_examples=60)
NAN = float("nan")
Pet = Enum("Pet", {"CAT": "cat"})

values = st.sampled_from([None, NAN, 0, 1, -7, 1.0, 2.5, True, "1", "é", "e\u0301", ""])
rows = st.lists(st.tuples(values, st.integers(1, 40).map(lambda quarters: quarters / 4)))  # these add up exactly


def counted(pairs, weighted=False):
    return sp.Counts().update([y for y, _ in pairs], [w for _, w in pairs] if weighted else None)


def state(counts):
    return counts.estimate(min_rows=0).to_dict()


def seen(counts):
    result = counts.estimate(min_rows=0)
    return dict(zip(result.classes, result.counts, strict=True)), result.missing


@laws
@given(rows, rows, rows, st.booleans())
def test_adding_is_associative_and_commutative_with_a_zero(a, b, c, weighted):
    a, b, c = (counted(pairs, weighted) for pairs in (a, b, c))
    before = state(a)
    assert state((a + b) + c) == state(a + (b + c)) == state(c + b + a) == state(sum([a, b, c]))
    assert state(a + sp.Counts()) == state(sp.Counts() + a) == state(a) == before


@laws
@given(rows, st.booleans(), st.data())
def test_any_batches_in_any_order_give_one_result(pairs, weighted, data):
    cuts = [0, *sorted(data.draw(st.lists(st.integers(0, len(pairs)), max_size=5))), len(pairs)]
    counts = sp.Counts()
    for batch in data.draw(st.permutations([pairs[a:b] for a, b in pairwise(cuts)])):
        counts.update([y for y, _ in batch], [w for _, w in batch] if weighted else None)
        counts = data.draw(st.sampled_from([counts, pickle.loads(pickle.dumps(counts))]))
    assert state(counts) == state(counted(pairs, weighted))


COLUMNS = {
    "NaN among integers": ([2**53 + 1, NAN, None], {2**53 + 1: 1}, 2),
    "past 64 bits": ([2**70, -1], {"-1": 1, str(2**70): 1}, 0),
    "True among floats": ([1.5, True], {"1.5": 1, "true": 1}, 0),
    "a time among dates": ([date(2026, 1, 1), datetime(2026, 1, 1, 5)], {"2026-01-01": 1, "2026-01-01T05:00:00": 1}, 0),
    "enums": ([Pet.CAT, pd.NA], {"cat": 1}, 1),
    "sets": ([{"a", "b"}, ("a",), [], None], {"a": 2, "b": 1}, 1),
    "range": (range(2), {0: 1, 1: 1}, 0),
    "big-endian": (np.array([1, 2, 2], ">i4"), {1: 1, 2: 2}, 0),
    "strided": (np.array([1, 9, 1, 9])[::2], {1: 2}, 0),
    "one column": (np.array([[1], [2]]), {1: 1, 2: 1}, 0),
    "NumPy strings": (np.array(["é", "e\u0301", ""]), {"": 1, "é": 2}, 0),
    "masked": (np.ma.array([1.0, NAN, 3], mask=[0, 0, 1]), {1: 1}, 2),
    "masked strings": (np.ma.array(["a", "b"], mask=[0, 1]), {"a": 1}, 1),
    "pandas objects": (pd.Series(["a", 1, None, NAN], dtype=object), {"1": 1, "a": 1}, 2),
    "pandas categories": (pd.Categorical(["b", None], ["z", "b"]), {"b": 1}, 1),
    "pandas nullable": (pd.Series([1, None], dtype="Int64"), {1: 1}, 1),
    "pandas floats": (pd.Series([1.0, NAN]), {1: 1}, 1),
    "pandas bins": (pd.cut(pd.Series([1, 5, 99]), [0, 2, 9]), {"(0, 2]": 1, "(2, 9]": 1}, 1),
    "pandas periods": (pd.Series(["2026-01", None], dtype="period[M]"), {"2026-01": 1}, 1),
    "Polars strings": (pl.Series(["more than twelve bytes", None]), {"more than twelve bytes": 1}, 1),
    "Polars enum": (pl.Series(["a", None], dtype=pl.Enum(["z", "a"])), {"a": 1}, 1),
    "Polars lists": (pl.Series([["a"], None, [None]], dtype=pl.List(pl.Categorical)), {"a": 1}, 1),
    "Polars 128 bits": (pl.Series([1], dtype=pl.Int128), {1: 1}, 0),
    "no chunks": (pa.chunked_array([], pa.int8()), {}, 0),
    "two dictionaries": (pa.chunked_array([pa.array(t).dictionary_encode() for t in ("ab", "b")]), {"a": 1, "b": 2}, 0),
    "null entry": (pa.DictionaryArray.from_arrays([0, 1, None], pa.array(["a", None], pa.string_view())), {"a": 1}, 2),
    "runs": (pa.RunEndEncodedArray.from_arrays([2, 5], ["a", None])[1:], {"a": 1}, 3),
    "list views": (pa.array([["z"], None, ["b", "a"]], pa.list_view(pa.string()))[1:], {"a": 1, "b": 1}, 1),
    "sliced bits": (pa.array([True, False, None] * 5)[10:], {False: 2, True: 1}, 2),
    "sliced decimals": (pa.array([Decimal(1), Decimal(-2), None], pa.decimal32(4, 1))[1:], {"-2.0": 1}, 1),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_columns_of_every_kind(name):
    column, classes, missing = COLUMNS[name]
    assert seen(sp.Counts().update(column)) == (classes, missing)
    assert seen(sp.Counts().update(column, np.ones(len(column)))) == (classes, missing)


@pytest.mark.parametrize("column", ["abc", 5, None, {"a": 1}, np.eye(2), pd.DataFrame({"y": [1]}), [[1], 2], [[[1]]]])
def test_what_is_not_a_column_of_labels_adds_nothing(column):
    counts = sp.Counts().update([1])
    with pytest.raises(sp.StreamPriorsError):
        counts.update(column)
    assert seen(counts.update([1])) == ({1: 2}, 0)


def test_a_batch_with_a_bad_weight_adds_nothing():
    counts = sp.Counts().update(["a"]).update(["b"], [3])
    with pytest.raises(sp.DataError, match=r"row 100000: .* is '-1'"):
        counts.update(["a"] * 100_000, [1] * 99_999 + [-1])
    with pytest.raises(sp.UsageError, match="differ in length"):
        counts.update(["a"], [1, 2])
    assert counts.estimate().weights == [1, 3]


@pytest.mark.parametrize(
    ("lists", "good", "bad", "cause"),
    [("vector", [1, 0], [0, 2], "pass missing='2'"), ("set", "[0]", "[1", "starts like")],
)
def test_a_batch_with_a_bad_list_adds_nothing(lists, good, bad, cause):
    counts = sp.Counts(lists=lists).update([good])
    with pytest.raises(sp.DataError, match=f"^row 2: .*{cause}"):
        counts.update([good, bad])
    assert (counts.estimate().total, counts.estimate().counts[0]) == (1, 1)


def test_a_sparse_matrix_is_refused():
    with pytest.raises(sp.UsageError, match="toarray"):
        sp.Counts(lists="vector").update(csr_matrix(np.eye(3)))


def test_a_buffer_may_be_used_again():
    counts, buffer = sp.Counts(), np.zeros(4, np.int64)
    for label in range(3):
        buffer[:] = label
        counts.update(buffer)
    assert seen(counts) == ({0: 4, 1: 4, 2: 4}, 0)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_goes_its_own_way(duplicate):
    counts = sp.Counts(map={"A": "a"}).update(["A"])
    assert seen(duplicate(counts).update(["A"])) == ({"a": 2}, 0)
    assert seen(counts) == ({"a": 1}, 0)


def test_different_rules_cannot_be_added():
    with pytest.raises(sp.UsageError, match="different label options"):
        sp.Counts(missing="?") + sp.Counts()


def test_a_count_past_32_bits():
    counts = sp.Counts().update(["a"] * 3 + ["b"])
    for _ in range(31):
        counts += counts
    result = pickle.loads(pickle.dumps(counts)).update(["a"]).estimate()
    assert result.counts == result.to_polars()["count"].to_list() == [3 * 2**31 + 1, 2**31]


def test_threads_may_share_one():
    batches = [np.random.default_rng(seed).integers(0, 200_000, 50_000 if seed % 2 else 5_000) for seed in range(32)]
    counts = sp.Counts()
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda batch: repr(counts.update(batch)), batches))
    assert seen(counts) == (Counter(np.concatenate(batches).tolist()), 0)


def test_small_batches_of_ids_meet_the_limit():
    counts = sp.Counts(max_classes=10)
    with pytest.raises(sp.DataError, match="more than 10 classes"):
        for start in range(0, 1_000_000, 1000):
            counts.update(np.arange(start, start + 1000))


def test_an_array_of_any_shape_is_a_list_for_each_row():
    masks = np.arange(24, dtype=np.uint8).reshape(2, 3, 4) % 3
    assert sp.Counts(lists="items").update(masks).update(masks[:1].T).estimate().counts == [12, 12, 12]
    assert sp.Counts(lists="items").update(masks, weights=[1, 0.5]).estimate().weights == [6, 6, 6]
    assert sp.Counts(lists="vector").update(np.array([[True, False], [True, True]])).estimate().counts == [2, 1]
    with pytest.raises(sp.UsageError, match="if each row is a list, pass lists="):
        sp.Counts().update(masks)
