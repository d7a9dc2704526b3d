"""Builds small lakes, and reads them back."""

import io
import subprocess
import sys
import zlib
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap64

import stream_priors as sp
from stream_priors.model.options import Options, ReadSpec
from stream_priors.sources.listing import list_files


def parquet(labels, **columns):
    sink = io.BytesIO()
    pq.write_table(pa.table({"y": labels, **columns}), sink)
    return sink.getvalue()


ONE = parquet(["a"])


def lay_out(root, files):
    """`files` maps names to bytes, or lists names that each get one row."""
    for name, data in files.items() if isinstance(files, dict) else dict.fromkeys(files, ONE).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def listing(*sources, by=(), **options):
    return list_files([str(source) for source in sources], Options(ReadSpec("y", tuple(by)), **options))


def names(root, *sources, **options):
    return [file.path.removeprefix(f"{root}/") for file in listing(*(sources or [root]), **options).files]


def counts(source, label="y", **options):
    result = sp.estimate(source, label=label, **options).to_dict()
    found = {entry["label"]: entry["count"] for entry in result["classes"]}
    return found | ({None: result["missing"]} if result["missing"] else {})


def files_reused(source, state):
    return sp.estimate(source, label="y", state=state).to_dict()["scan"]["files_reused"]


def modules_used(source):
    script = "import sys, stream_priors; stream_priors.estimate(sys.argv[1], label='y'); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script, source], text=True).split())


def deletion_vector(positions):
    """The bare form, and the framed one that Delta's and Iceberg's files hold."""
    data = (1681511377).to_bytes(4, "little") + BitMap64(positions).serialize()
    return data, len(data).to_bytes(4) + data + zlib.crc32(data).to_bytes(4)


def tally(column):
    return dict(Counter(column.to_pylist()))
