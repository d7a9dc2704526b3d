"""Columns that only some files have, or that a folder names too."""

from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal
from multiprocessing import get_context

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sources.lakes import counts, lay_out, parquet

import stream_priors as sp
from stream_priors.errors import DataError

WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "csv": pl.DataFrame.write_csv,
    "arrow": pl.DataFrame.write_ipc,
    "jsonl": pl.DataFrame.write_ndjson,
}


@pytest.fixture(params=WRITERS)
def write(request, tmp_path):
    def write(name, **columns):
        path = tmp_path / "lake" / f"{name}.{request.param}"
        path.parent.mkdir(parents=True, exist_ok=True)
        WRITERS[request.param](pl.DataFrame(columns), path)
        return tmp_path / "lake"

    return write


def totals(source, by, **options):
    groups = sp.estimate(source, "y", by=by, **options).to_dict()["groups"]
    return {group["key"][by]: group["total"] for group in groups}


def test_a_files_own_column_wins_and_the_folder_stands_in_elsewhere(write, tmp_path):
    write("k=v1/a", y=["a"], z=[0])
    lake = write("k=v2/b", y=["b", "c"], K=["cat", "dog"])
    for _ in range(2):
        state = tmp_path / "state.db"
        assert counts(lake, "k", state=state) == totals(lake, "k", state=state) == {"v1": 1, "cat": 1, "dog": 1}
        assert counts(lake, where="k != v1", state=state) == {"b": 1, "c": 1}
        assert counts(lake, where="k != cat", state=state) == {"a": 1, "c": 1}
        assert counts(lake / "k=v2", where="k = cat", state=state) == {"b": 1}


def test_a_folder_that_is_coarser_than_its_column_skips_nothing(write):
    write("n=10/a", y=["a", "b"], n=[10, 19])
    lake = write("n=20/a", y=["c", "d"], n=[20, 29])
    assert counts(lake, where="n > 15") == {"b": 1, "c": 1, "d": 1}
    assert counts(lake, where="n > 25") == {"d": 1}
    assert counts(write("n=rest/a", y=["e"], n=[99]), where="n > 25") == {"d": 1, "e": 1}


@pytest.mark.parametrize(
    "values",
    [["01", "02"], [1, 2], [0.5, 2.0], [date(2026, 1, d) for d in (1, 2)], [datetime(2026, 1, d) for d in (1, 2)]],
)
def test_a_lake_that_polars_wrote_is_filtered_by_its_columns(tmp_path, values):
    lake, state = tmp_path / "lake", tmp_path / "state.db"
    pl.DataFrame({"y": ["a", "b"], "k": values}).write_parquet(lake, partition_by="k")
    expected = totals(max(lake.glob("*/*.parquet")), "k")
    assert totals(lake, "k", where=f"k > {values[0]}", state=state) == expected
    assert sp.estimate(lake, "y", by="k", where=f"k > {values[0]}", state=state).scan.files_reused == 2


@pytest.mark.parametrize("holders", [[0], [1], [2], [0, 2], [0, 1, 2]])
def test_a_filter_keeps_the_rows_of_its_group(write, tmp_path, holders):
    """Each file that holds the key has a late row, which belongs in the next folder."""
    for k in range(3):
        lake = write(f"k={k}/a", y=["a", "b"], **({"k": [k, (k + 1) % 3]} if k in holders else {"z": [0, 0]}))
    for options in {}, {"state": tmp_path / "state.db"}, {"state": tmp_path / "state.db"}:
        groups = totals(lake, "k", **options)
        assert groups == {k: 2 - (k in holders) + ((k - 1) % 3 in holders) for k in range(3)}
        assert {k: sp.estimate(lake, "y", where=f"k = {k}", **options).total for k in groups} == groups


def test_a_key_that_no_file_holds_still_skips_files_beside_one_that_they_do(write):
    for day in range(40):
        lake = write(f"day={day:02}/k=1/a", y=["a", "b"], k=[1, 2])
    result = sp.estimate(lake, "y", where=["day = 07", "k = 2"])
    assert (result.classes, result.counts, result.scan.files) == (["b"], [1], 1)


def test_own_columns_are_found_by_workers_in_other_processes(tmp_path):
    lay_out(tmp_path, {"k=1/a.parquet": parquet(["a", "b"], k=[1, 2]), "k=3/a.parquet": parquet(["c"], k=[1])})
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert counts(tmp_path, where="k = 1", executor=executor) == {"a": 1, "c": 1}


def test_a_column_that_some_files_lack_is_missing_there(write, tmp_path):
    write("day=1/a", y=["a", "a"], z=[0, 0])
    lake = write("day=2/b", y=["b"], g=["x"], t=["2026-01-02"])
    options = {"allow_missing_columns": True, "state": tmp_path / "state.db"}
    for _ in range(2):
        assert totals(lake, "g", **options) == {"x": 1, None: 2}
        assert totals(lake, "month(t)", **options) == {"2026-01": 1, None: 2}
        assert counts(lake, "g", **options) == {"x": 1, None: 2}
        assert counts(lake, where="g = x", **options) == {"b": 1}
        assert totals(lake, "g", where="day = 1", **options) == {None: 2}
        with pytest.raises(DataError, match="no column 'h'"):
            totals(lake, "h", **options)
        with pytest.raises(DataError, match="no column 'g'"):
            totals(lake / "day=1", "g", **options)


def test_the_error_for_a_lacking_column_names_the_option(tmp_path):
    lay_out(tmp_path, {"a.parquet": parquet(["a"]), "b.parquet": parquet(["a"], g=["x"])})
    with pytest.raises(DataError, match=r"a\.parquet: no column 'g'.*allow.missing.columns"):
        totals(tmp_path, "g")
    with pytest.raises(DataError, match="no column 'g'"):
        totals(pl.DataFrame({"y": ["a"]}), "g", allow_missing_columns=True)


def test_int96_is_utc_beside_utc_timestamps_and_decimals_share_their_places(tmp_path):
    noon = datetime(2026, 1, 1, 12)
    old = pa.table({"y": [noon], "d": [Decimal("1.5")]})
    pq.write_table(old, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert counts(tmp_path) == {"2026-01-01T12:00:00": 1}
    lay_out(tmp_path, {"b.parquet": parquet([noon.replace(tzinfo=UTC)], d=[Decimal("1.50")])})
    assert counts(tmp_path) == totals(tmp_path, "y") == {"2026-01-01T12:00:00+00:00": 2}
    assert counts(tmp_path, "d") == {"1.50": 2}
