import random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_priors.sources.cloud import ranges
from stream_priors.sources.cloud.ranges import RemoteFile, TailGuess

DATA = random.Random(0).randbytes(40_000)
spans = st.tuples(st.integers(0, len(DATA) + 10), st.integers(0, 5_000)).map(lambda span: (span[0], sum(span)))


def opened(requests, guess=None, data=DATA):
    def fetch(spans):
        assert all(0 <= start < end <= len(data) for start, end in spans)
        requests.extend(spans)
        return [memoryview(data)[start:end] for start, end in spans]

    return RemoteFile(SimpleNamespace(fetch=fetch, most_ranges=3), len(data), guess or TailGuess())


def read(source, start, end):
    buffer = memoryview(bytearray(end - start))
    return bytes(buffer[: source.read_into(buffer, start)])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.one_of(spans, st.lists(spans), st.just((len(DATA) - 8, len(DATA))))))
def test_any_reads_after_any_hints_give_the_files_bytes_and_return_the_budget(steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranges, "BLOCK_BYTES", 1_000)
        patch.setattr(ranges, "LEAST_COST", 100)
        patch.setattr(ranges, "MANY_BLOCKS", 2)
        patch.setattr(ranges, "budget", ranges.Budget(3_000))
        source = opened([])
        for step in steps:
            if isinstance(step, list):
                source.expect(step)
            else:
                assert read(source, *step) == DATA[slice(*step)]
        source.close()
        assert ranges.budget.free == 3_000


def test_near_ranges_share_a_request_and_far_ones_do_not():
    requests, wanted = [], [(0, 5_000), (5_000, 9_000), (9_500, 12_000), (30_000, 31_000)]
    source = opened(requests)
    source.expect(wanted)
    for span in wanted:
        read(source, *span)
    assert sorted(requests) == [(0, 12_000), (30_000, 31_000)]


def test_columns_read_side_by_side_are_fetched_once_and_then_let_go(monkeypatch):
    monkeypatch.setattr(ranges, "BLOCK_BYTES", 1_000)
    monkeypatch.setattr(ranges, "budget", ranges.Budget(ranges.ALL_BYTES_AHEAD))
    requests = []
    source = opened(requests)
    source.expect([(0, 10_500), (10_500, 21_000)])
    for at in range(0, 10_500, 300):
        read(source, at, at + 300)
        read(source, 10_500 + at, 10_800 + at)
    assert sum(end - start for start, end in requests) == 21_000
    assert ranges.budget.free == ranges.ALL_BYTES_AHEAD


@pytest.mark.parametrize(("chunk", "expected"), [(1_000, 2), (30_000, 1)])
def test_a_lakes_later_files_take_fewer_requests(chunk, expected):
    data, guess = DATA[:-8] + (9_000).to_bytes(4, "little") + b"PAR1", TailGuess()
    for most in (3, expected):
        requests = []
        source = opened(requests, guess, data)
        read(source, len(data) - 8, len(data))
        read(source, len(data) - 9_008, len(data) - 8)
        source.expect([(4, chunk)])
        assert read(source, 4, chunk) == data[4:chunk]
        source.close()
        assert len(requests) == most
