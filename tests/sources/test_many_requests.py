"""Image shards in a bucket: hundreds of small requests in flight."""

import asyncio
import json
import os
import random
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import run_cli
from scan.support import running, wait_until
from sources.lakes import counts

from stream_priors.errors import DataError
from stream_priors.sources.cloud import network

FILES, ROW_GROUPS = 12, 60
EXPECTED = dict.fromkeys("ab", FILES * ROW_GROUPS)


def shard(labels):
    images = [random.Random(0).randbytes(2_000)] * 2 * ROW_GROUPS
    table, sink = pa.table({"image": images, "y": labels * ROW_GROUPS}), pa.BufferOutputStream()
    pq.write_table(table, sink, row_group_size=2, write_statistics=False)
    return sink.getvalue().to_pybytes()


class Store:
    """Enough of S3 to list and fetch. Unlike moto, it keeps hundreds of connections open at once."""

    def __init__(self):
        self.content, self.etag = shard(["a", "b"]), "1"
        self.in_flight = self.most_in_flight = self.chunks = self.refused = 0
        self.delay, self.refuses = 0.02, lambda: False

    async def serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                writer.write(await self.reply((await reader.readuntil(b"\r\n\r\n")).decode().lower()))
        writer.close()

    async def reply(self, request):
        status, fields, body = 404, "", b""
        if "range: bytes=" in request:
            first, last = map(int, request.partition("range: bytes=")[2].split()[0].split("-"))
            status, body = 206, self.content[first : last + 1]
            fields = f'ETag: "{self.etag}"\r\nContent-Range: bytes {first}-{last}/{len(self.content)}\r\n'
            if len(body) < 1_000 and not await self.admits_chunk():
                status, fields, body = 503, "", b"<Error><Code>SlowDown</Code></Error>"
        elif "list-type" in request:
            facts = f"<Size>{len(self.content)}</Size><ETag>1</ETag><LastModified>2026-01-01T00:00:00Z</LastModified>"
            keys = range(FILES if "prefix=t%2f " in request else 0)
            listed = "".join(f"<Contents><Key>t/{at}.parquet</Key>{facts}</Contents>" for at in keys)
            status, body = 200, f"<ListBucketResult>{listed}</ListBucketResult>".encode()
        fields += "Last-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\n"
        return f"HTTP/1.1 {status} -\r\n{fields}Content-Length: {len(body)}\r\n\r\n".encode() + body

    async def admits_chunk(self):
        self.chunks += 1
        if self.refuses():
            self.refused += 1
            return False
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        await asyncio.sleep(self.delay)
        self.in_flight -= 1
        return True


@pytest.fixture
def store(s3, monkeypatch):
    store, loop = Store(), asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(store.serve, "127.0.0.1", 0, backlog=1024))
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
    stop = asyncio.Event()

    def serve():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(stop.wait())
            server.close()

    (thread := threading.Thread(target=serve)).start()
    yield store
    loop.call_soon_threadsafe(stop.set)
    thread.join()
    network.throttle.cache_clear()


def test_hundreds_are_in_flight_and_an_interrupt_waits_for_none(store):
    store.delay = 3_600
    with running("estimate", "s3://lake/t", "-l", "y") as process:
        wait_until(lambda: store.in_flight >= 200)
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), process.stderr.read()) == (130, "stream-priors: interrupted\n")
    assert store.most_in_flight <= network.MOST_REQUESTS


def test_an_interrupted_python_program_ends_too(store):
    store.delay = 3_600
    with subprocess.Popen(
        [sys.executable, "-c", "import stream_priors as sp; sp.estimate('s3://lake/t', 'y')"], stderr=subprocess.PIPE
    ) as process:
        wait_until(lambda: store.in_flight >= 200)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == -signal.SIGINT


def test_few_descriptors_are_enough(store):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    store.delay = 0.1
    run = run_cli("estimate", "s3://lake/t", "-l", "y", "--format", "json", preexec_fn=limit)
    assert {entry["label"]: entry["count"] for entry in json.loads(run.stdout)["classes"]} == EXPECTED
    assert store.most_in_flight <= 256 // 3


def test_a_store_that_says_slow_down_gets_fewer_at_once(store):
    rng = random.Random(0)
    store.refuses = lambda: rng.random() < 0.1
    assert counts("s3://lake/t") == EXPECTED
    assert store.refused > 0
    assert network.throttle().limit < network.MOST_REQUESTS


def test_an_object_replaced_among_its_chunks_is_an_error(store):
    replacement = shard(["c", "d"])

    def replace():
        if store.chunks == 1:
            store.content, store.etag = replacement, "2"

    store.refuses = replace
    with pytest.raises(DataError, match="changed while"):
        counts("s3://lake/t")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_after_a_bucket_was_read_is_refused_and_does_not_hang(store):
    assert counts("s3://lake/t") == EXPECTED
    if (child := os.fork()) == 0:
        signal.alarm(20)
        try:
            counts("s3://lake/t")
        except DataError as error:
            os._exit("spawn" not in str(error))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
