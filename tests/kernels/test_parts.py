"""A row group that is cut by its pages gives the counts of the whole."""

import numpy as np
import pyarrow as pa
import pytest
from helpers import write_parquet
from oracle import our_count, plain_count

import stream_priors as sp
from stream_priors.readers.parquet.reader import RowGroups

pytestmark = pytest.mark.usefixtures("tiny_splits", "both_ways")
SMALL_PAGES = {"max_rows_per_page": 300, "write_batch_size": 100}


@pytest.fixture
def parts(monkeypatch):
    """The first row of each range of pages, as they are read."""
    seen, count = [], RowGroups.count_pages
    monkeypatch.setattr(
        RowGroups, "count_pages", lambda self, first, *rest: seen.append(first) or count(self, first, *rest)
    )
    return seen


@pytest.mark.parametrize("threads", [2, 7])
@pytest.mark.parametrize(
    "layout",
    [
        SMALL_PAGES,
        {**SMALL_PAGES, "data_page_version": "1.0", "compression": "zstd", "write_page_checksum": True},
        {**SMALL_PAGES, "dictionary_pagesize_limit": 2000},
        {**SMALL_PAGES, "use_dictionary": False},
        {**SMALL_PAGES, "use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},  # which pyarrow reads
        {**SMALL_PAGES, "row_group_size": 4500},
        {},  # one page, so all parts but the first are empty
    ],
)
def test_parts_add_up(tmp_path, parts, layout, threads):
    random = np.random.default_rng(threads)
    y = pa.array(np.char.add("label " * 50, (random.zipf(1.5, 5000) % 500).astype(str)), mask=random.random(5000) < 0.1)
    path = write_parquet(tmp_path / "t.parquet", {"y": y}, **layout)
    assert our_count(path, threads=threads) == plain_count({"y": label} for label in y.to_pylist())
    assert max(parts) > 0


def test_an_error_in_a_part_names_the_row_in_the_file(tmp_path, parts):
    days = ["2026-01-01"] * 5000
    days[4321] = "soon"
    path = write_parquet(tmp_path / "t.parquet", {"t": days}, **SMALL_PAGES)
    with pytest.raises(sp.DataError, match=r"row 4322.*soon"):
        sp.estimate(path, label="day(t)", threads=4)
    assert max(parts) > 0
