"""The hash table and the tally."""

import pickle
import struct

import pytest
from helpers import run_cli
from hypothesis import given, settings
from hypothesis import strategies as st

import stream_priors as sp
from stream_priors.kernels.count.tally import Tally, tally_from_bytes

PATTERNS = {  # in each, two words of a label cancel if they are xored or added before a seed comes in
    "first and last block": "user_id={0:08}/thumbs/{0:08}",
    "the two words of a short label": "{0:08}{0:08}",
    "two whole blocks": "{0:016}{0:016}-and-a-constant-end",
    "every word": "{0:08}" * 6,
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_labels_that_repeat_their_own_bytes_do_not_collide(tmp_path, pattern):
    """If they did, the run would take far longer than `run_cli` waits."""
    path = tmp_path / "t.csv"
    path.write_text("y\n" + "\n".join(map(PATTERNS[pattern].format, range(600_000))))
    done = run_cli("estimate", path, "--label", "y", "--max-classes", 500_000)
    assert done.returncode == 1
    assert "--max-classes" in done.stderr


def stored(counts):
    fields = [b"".join(struct.pack("<i", len(field)) + field for field in key) for key in counts]
    return b"".join(struct.pack("<qdi", n, 0, len(key)) + key for key, n in zip(fields, counts.values(), strict=True))


def counts_in(tally, fields):
    columns = [[values[at] for at in positions] for values, positions in map(tally.field, range(fields))]
    return dict(zip(zip(*columns, strict=True), tally.amounts()[0], strict=True))


FIELDS = st.sampled_from([b"", b"\0", b"a", b"a\0", b"a" * 12, b"a" * 13, b"a" * 40, b"a" * 20 + b"b" + b"a" * 19])


@settings(settings.get_profile("kernels"), max_examples=100)
@given(st.data(), st.integers(1, 3), st.integers(0, 2))
def test_merged_tallies_keep_each_key_in_the_order_it_came(both_ways, data, fields, leading_fields):
    total, expected = Tally(1000), {}
    for _ in range(3):
        counts = data.draw(st.dictionaries(st.tuples(*[FIELDS] * fields), st.integers(0, 9)))
        leading = data.draw(st.tuples(*[FIELDS] * leading_fields))
        total.merge(tally_from_bytes(stored(counts), 1000), leading)
        total.shrink()
        for key, count in counts.items():
            expected[leading + key] = expected.get(leading + key, 0) + count
    assert total.to_bytes() == stored(expected)
    assert counts_in(pickle.loads(pickle.dumps(total)), leading_fields + fields) == expected


@pytest.mark.parametrize("keys", [[(b"a",), (b"g", b"a")], [(b"g", b"a"), (b"a",)]])
def test_stored_keys_with_and_without_groups_are_damage(keys):
    with pytest.raises(sp.DataError, match="damaged"):
        tally_from_bytes(stored(dict.fromkeys(keys, 1)), 10)
