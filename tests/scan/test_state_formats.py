"""State files that earlier versions wrote. In a bucket a file's name and version are the same on every machine."""

import shutil
from pathlib import Path

import pytest
from scan.support import answer, cached_paths, execute

import stream_priors as sp

pytestmark = pytest.mark.filterwarnings("ignore:labels .* look alike")

GOLDEN = Path(__file__).parents[1] / "golden"
OBJECTS = {
    "pets/day=1/part.csv": b"y,region,w\ncat,eu,0.5\ncat,us,1.25\ndog,eu,2\n,us,1\n",
    "pets/day=2/part.csv": "y,region,w\nCat,eu,1\ndog,,0.25\nlöwe,eu,4\ndog,eu,100\n".encode(),
    "pets.parquet": (GOLDEN / "pets.parquet").read_bytes(),
}
RULES = {"label": "y", "by": ["region"], "where": "w < 50", "map": {"Cat": "cat"}}
CSV_JOBS = [("s3://lake/pets", RULES), ("s3://lake/pets", {**RULES, "weight": "w"})]
PLAIN_JOBS = [("s3://lake/pets.parquet", options) for options in ({"label": "y"}, {"label": "id", "by": "region"})]
ITEM_JOBS = [("s3://lake/pets.parquet", {"label": "tags", "lists": "items", **more}) for more in ({}, {"weight": "w"})]
RULED_JOBS = [
    ("s3://lake/pets.parquet", options)
    for options in (RULES, {"label": "tags"}, {"label": "w"}, {"label": "y", "weight": "w"})
]


def files_read(jobs, state):
    results = [sp.estimate(source, **options, state=state) for source, options in jobs]
    assert list(map(answer, results)) == [answer(sp.estimate(source, **options)) for source, options in jobs]
    return [result.scan.files_read for result in results]


@pytest.fixture(autouse=True)
def objects(s3):
    s3.put(OBJECTS)


def test_format_1_opens_but_its_csv_counts_are_made_again(state):
    shutil.copy(GOLDEN / "state-1.db", state)
    assert [files_read(CSV_JOBS, state) for _ in range(2)] == [[2, 2], [0, 0]]
    assert execute(state, "PRAGMA user_version") == [(2,)]


def test_format_1_keeps_only_the_parquet_counts_that_no_rule_shaped(state):
    shutil.copy(GOLDEN / "state-1-parquet.db", state)
    execute(state, "UPDATE files SET used_on = 1000000")  # or the first run would find the others expired
    assert files_read(PLAIN_JOBS + RULED_JOBS, state) == [0, 0, 1, 1, 1, 1]


def test_a_damaged_entry_of_format_1_is_not_given_a_new_checksum(state):
    shutil.copy(GOLDEN / "state-1-parquet.db", state)
    execute(state, "UPDATE files SET counts = CAST(x'07' || substr(counts, 2) AS BLOB)")
    assert files_read(PLAIN_JOBS[:1], state) == [1]
    assert cached_paths(state) == ["s3://lake/pets.parquet"]


def test_format_2_spares_every_read(state):
    shutil.copy(GOLDEN / "state-2.db", state)
    execute(state, "UPDATE entries SET used_on = 1000000")
    assert files_read(CSV_JOBS + PLAIN_JOBS + RULED_JOBS, state) == [0] * 8


def test_an_entry_of_items_is_reused_only_if_it_needs_no_length_sums(state):
    shutil.copy(GOLDEN / "state-2-items.db", state)  # version 0.2 wrote it
    execute(state, "UPDATE entries SET used_on = 1000000")
    assert [files_read(ITEM_JOBS + PLAIN_JOBS, state) for _ in range(2)] == [[1, 0, 0, 0], [0, 0, 0, 0]]
