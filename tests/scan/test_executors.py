"""Threads, processes and a real Dask cluster give one result, to the bit."""

import json
import logging
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from helpers import run_cli, write_parquet
from scan.option_mixes import check_one_mix
from scan.support import answer

import stream_priors as sp

ROWS = 600_000
OPTIONS = {"label": "y", "by": "g", "weight": "w"}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Files large enough to be split, among small ones. The weights span so many sizes that their order shows."""
    folder, random = tmp_path_factory.mktemp("mixed"), np.random.default_rng(0)
    table = pa.table(
        {
            "y": random.integers(0, 7, ROWS),
            "g": random.choice(["line\nbreak", "plain"], ROWS),
            "w": np.exp(random.normal(0, 6, ROWS)),
        }
    )
    pyarrow.csv.write_csv(table, folder / "large.csv")
    write_parquet(folder / "large.parquet", pa.concat_tables([table] * 3), row_group_size=50_000)
    for at in range(20):
        write_parquet(folder / f"small-{at}.parquet", table.slice(at * 1000, 1000))
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def expected(sources):
    result = sp.estimate(sources, **OPTIONS, threads=1)
    assert result.total == 4 * ROWS + 20_000
    return answer(result)


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=logging.CRITICAL, **loopback)
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_any_number_of_threads(sources, expected, threads):
    assert answer(sp.estimate(sources[::-1], **OPTIONS, threads=threads)) == expected


def test_a_state_file_that_is_partly_filled(sources, expected, state):
    sp.estimate(sources[1::2], **OPTIONS, state=state, threads=5)
    assert answer(sp.estimate(sources, **OPTIONS, state=state)) == expected


@pytest.mark.parametrize(
    "make", [lambda: ThreadPoolExecutor(3), lambda: ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))]
)
def test_an_executor(sources, expected, make):
    with make() as executor:
        assert answer(sp.estimate(sources, **OPTIONS, executor=executor)) == expected
        with pytest.raises(sp.DataError, match=r"large\.csv: line \d.*'g'"):
            sp.estimate(sources[0], "y", weight="g", executor=executor)
        assert executor.submit(abs, -1).result() == 1  # it is still the caller's


def test_dask_as_an_executor(sources, expected, client):
    assert answer(sp.estimate(sources, **OPTIONS, executor=client.get_executor())) == expected


@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
@pytest.mark.parametrize("format", ["csv", "parquet", "jsonl"])
def test_dask_takes_any_mix_of_options(tmp_path, client, format):
    for seed in range(3):
        check_one_mix(tmp_path / str(seed), format, seed, executor=client.get_executor(pure=False))


def test_dask_reports_bad_data_as_a_local_run_does(sources, client):
    with pytest.raises(sp.DataError, match=r"large\.csv: .*'absent'"):
        sp.estimate(sources, "absent", dask=client.scheduler.address)


def test_dask_loses_a_worker_in_mid_scan(sources, expected, client, state, tmp_path):
    from distributed import WorkerPlugin

    grave = tmp_path / "died"

    class DiesOnce(WorkerPlugin):
        tasks = 0

        def transition(self, key, start, finish, **_):
            self.tasks += finish == "executing"
            if self.tasks == 3 and not grave.exists():
                grave.touch(exist_ok=False)
                os._exit(1)

    client.register_plugin(DiesOnce())
    options = "-l", "y", "--by", "g", "--weight", "w", "--format", "json", "--state", state
    run = run_cli("estimate", *sources, *options, "--dask", client.scheduler.address)
    assert (run.returncode, run.stderr, grave.exists()) == (0, "", True)
    assert {**json.loads(run.stdout), "scan": None} == {**expected, "scan": None}
    assert sp.estimate(sources, **OPTIONS, state=state).scan.files_read == 0


def test_an_executor_and_dask_exclude_each_other(sources, client):
    with pytest.raises(sp.UsageError, match="not both"):
        sp.estimate(sources, "y", executor=client.get_executor(), dask=client.scheduler.address)
