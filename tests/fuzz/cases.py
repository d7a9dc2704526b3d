"""Runs a range of cases in this process."""

import csv
import faulthandler
import io
import json
import re
import sys
from collections import Counter
from concurrent.futures import Future
from functools import lru_cache
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
from json_lines import expected_counts, found

from fuzz.seeds import csv_seed, jsonl_seed, mutated, parquet_seed
from stream_priors import StreamPriorsError
from stream_priors.model.options import ReadSpec
from stream_priors.readers import tasks
from stream_priors.rules.options import make_options
from stream_priors.rules.values import spell_label
from stream_priors.scan.files import scan
from stream_priors.scan.frames import count_frame

CASES_PER_SEED = 250
HANG = 30  # seconds
SEEDS = {"csv": csv_seed, "parquet": parquet_seed, "jsonl": jsonl_seed}


class AtOnce:
    """An executor with no threads to start."""

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


@lru_cache(maxsize=1)
def seed_file(seed, number):
    random, format = Random(f"{seed} file {number}"), list(SEEDS)[number % len(SEEDS)]
    data, question = SEEDS[format](random)
    options = make_options(**{"label": "y"} | question, input_format=format, threads=random.choice([1, 3]))
    return data, options, question, random.choice([64, 1 << 20, 1 << 20])


def same_as_pyarrow(data, options, table):
    try:
        file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        theirs = file.read(use_threads=False)
        theirs.validate(full=True)
        if theirs.num_rows != sum(file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)):
            return None  # it has dropped rows without a word
        if any(str(field.type).count("list<") > 1 for field in theirs.schema):
            return None  # spoilt levels of nested lists can be read in more than one way
        theirs = count_frame(theirs, options).table
    except pa.ArrowException, OSError, UnicodeDecodeError, StreamPriorsError:
        return None
    assert essence(table) == essence(theirs), (table, theirs)
    return True


def essence(table):
    return table.labels, [
        (one.keys, one.totals, one.missing, one.counts, one.length_sums, one.missing_length_sums)
        for one in (table.overall, table.groups)
    ]


def same_as_csv_module(data, question, table):
    """Only for files that both read by the same rules."""
    if (
        question
        or data[:5] not in (b"g,y,w", b'"g","')
        or b' "' in data
        or b'\t"' in data
        or re.search(rb"[\\\x1a]", data)
    ):
        return None
    try:
        header, *rows = csv.reader(io.StringIO(data.decode(), newline=""), strict=True)
    except csv.Error, UnicodeDecodeError:
        return None
    rows = [row for row in rows if "".join(row).strip(" \t")]
    if header != ["g", "y", "w", "n"] or any(len(row) != 4 or row[1] == "y" for row in rows):
        return None
    labels = Counter(row[1].strip(" \t") for row in rows)
    assert table.overall.missing[0] == labels.pop("", 0)
    assert sorted(table.overall.counts) == sorted(labels.values())
    return True


def same_as_json_module(data, options, table):
    """The kernel does not look inside a string that is not asked for, so it may accept more than `json` does."""
    spec = options.read
    if (
        spec != ReadSpec(spec.label, lists=spec.lists)
        or table.multi_label
        or re.search(rb"[\0\x1a\x1f]|.\xef\xbb", data, re.S)
    ):
        return None
    data = data.removeprefix(b"\xef\xbb\xbf")
    try:
        rows = [json.loads(line) for line in data.split(b"\n") if line.strip()]
    except (UnicodeDecodeError, json.JSONDecodeError) as error:
        assert re.search(r"escape|control|decode", str(error)), f"a bad line was counted: {error}"
        return None
    values = [found(row, spec.label.split(".")) for row in rows]
    if spec.lists and not all(value is None or isinstance(value, list) for value in values):
        return None  # text may spell a list
    expected = expected_counts(data, spec.label, bool(spec.lists))
    if not expected.keys() - {None}:
        return None  # a key in another case stands in for one that no row has
    counts = Counter(dict(zip(map(spell_label, table.labels), table.overall.counts, strict=True)))
    assert counts + Counter({None: table.overall.missing[0]}) == expected
    return True


def run_case(seed, number, path):
    sound, options, question, tasks.SMALLEST_SPLIT = seed_file(seed, number // CASES_PER_SEED)
    data = mutated(Random(f"{seed} case {number}"), sound, options.input_format != "parquet")
    path.write_bytes(data)
    try:
        table = scan([str(path)], options, AtOnce()).table
    except StreamPriorsError:
        return "refused"
    if options.input_format == "csv":
        agreed = same_as_csv_module(data, question, table)
    else:
        agreed = (same_as_json_module if options.input_format == "jsonl" else same_as_pyarrow)(data, options, table)
    return "counted, and confirmed by another reader" if agreed else "counted"


def main(seed, first, end, step):
    outcomes, path = Counter(), Path(f"case-{first % step}")
    with open(f"{path}.number", "w") as note:
        for number in range(first, end, step):
            note.seek(0)
            print(f"--seed {seed} --first {number} --cases 1", file=note, flush=True)
            if number // step % 100 == 0:
                faulthandler.dump_traceback_later(HANG, exit=True)
            try:
                outcomes[run_case(seed, number, path)] += 1
            except Exception as error:
                outcomes["FAILED"] += 1
                print(f"--seed {seed} --first {number}: {error!r:.2000}", flush=True)
    print(dict(outcomes))
    return int("FAILED" in outcomes)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
