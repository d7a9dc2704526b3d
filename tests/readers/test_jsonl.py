"""JSON Lines as users meet it. tests/kernels holds its parser to `json.loads`."""

import gzip
import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import polars as pl
import pytest
from helpers import counts_of, run_cli

import stream_priors as sp

ROWS = [
    {
        "Pet": ["cat", "dög", None][row % 3],
        "id": row % 5 - 2,
        "w": row / 4 if row % 2 else row,
        "ok": row % 4 == 0,
        "ts": f"2026-01-0{1 + row % 2}T09:00:00",
        "meta": {"region": "NS"[row % 2]} if row % 7 else None,
        "tags": [["p", "q"], [], None, ["q", None]][row % 4],
        "boxes": [{"kind": kind} for kind in range(row % 4)],
        "hot": [row % 2, 1, 0],
        "is_a": row % 2,
        "is_b": row % 3 == 0,
    }
    for row in range(2000)
]


@pytest.fixture
def write(tmp_path, monkeypatch):
    def write(*lines, name="a.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines))
        return path

    monkeypatch.setattr("stream_priors.readers.tasks.SMALLEST_SPLIT", 5000)
    return write


def essence(result):
    return {name: value for name, value in result.to_dict().items() if name not in ("scan", "inputs")}


@pytest.mark.parametrize(
    "question",
    [
        {"label": "pet"},
        {"label": "id", "by": ["ok", "META.region"], "missing": "-1.0"},
        {"label": "ok", "weight": "w", "where": ["id >= 0", "Pet != cat"]},
        {"label": "Pet", "count": "is_a", "where": "ok = 0", "by": "day(ts)"},
        {"label": "w >= 7.5", "weight": "ok"},
        {"label": "tags", "by": "id"},
        {"label": "boxes.kind", "lists": "items", "by": "Pet"},
        {"label": "hot", "lists": "vector"},
        {"label_columns": "is_*", "by": "Pet"},
    ],
    ids=str,
)
def test_the_result_is_that_of_parquet(write, tmp_path, question):
    pl.DataFrame(ROWS, infer_schema_length=None).write_parquet(tmp_path / "a.parquet")
    expected = essence(sp.estimate(tmp_path / "a.parquet", **question))
    assert essence(sp.estimate(write(*ROWS), threads=3, **question)) == expected


@pytest.mark.parametrize(
    ("values", "counts"),
    [
        ("1 2 1", {1: 2, 2: 1}),
        ('"1" "01"', {"01": 1, "1": 1}),
        ('1 "1" 1.0', {"1": 3}),
        ("1 1.0 10e-1 0.5", {0.5: 1, 1.0: 3}),
        ("true 1", {"1": 1, "true": 1}),
        ("null NaN false", {False: 1}),
        ("1 18446744073709551615", {1: 1, 2**64 - 1: 1}),
        ("1 18446744073709551616", {"1": 1, str(2**64): 1}),
        ('"\\u00e9" "e\\u0301"', {"é": 2}),
    ],
)
def test_values_keep_their_types(write, values, counts):
    found = counts_of(write(*(f'{{"y": {value}}}' for value in values.split())))
    assert repr(found) == repr(counts)


def test_many_mixtures_of_types(write):
    values = [1, 1.5, "1", True, 10**17]
    rows = [{"y": y, "g": g} for _ in range(3) for y in values for g in values]
    result = sp.estimate(write(*rows), "y", by="g")
    assert [group.counts for group in result.groups] == [[12, 6, 6, 6], *[[6, 3, 3, 3]] * 3]


def test_a_key_is_missing_where_it_is_absent_unless_no_row_has_it(write, tmp_path):
    write(*[{"text": "x" * 100}] * 1000, {"label": "a"}, name="lake/a.jsonl")
    write({"text": ""}, name="lake/b.jsonl")
    for name in "label", "Label":
        result = sp.estimate(tmp_path / "lake", name)
        assert (result.counts, result.missing) == ([1], 1001)
    with pytest.raises(sp.DataError, match="no column 'lable'; did you mean 'label'"):
        sp.estimate(tmp_path / "lake", "lable")


def test_keys_that_come_late_are_read_again(write, tmp_path):
    early = [{"y": "a", "is_a": 1, "text": "x" * 100}] * 1000
    path = write(*early, {"y": "b", "is_b": 1, "k": "own"}, name="k=folder/a.jsonl")
    assert counts_of(path, None, label_columns="is_*") == {"is_a": 1000, "is_b": 1}
    assert counts_of(tmp_path, "k") == {"own": 1}
    done = run_cli("estimate", "-", "-l", "K", "--input-format", "jsonl", input=path.read_text())
    assert "the first lines lack 'k'" in done.stderr


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        ('{"y": "a", "w": 1', {}, "not one whole JSON object"),
        ('{"y": "a", "w": 1} {"y": "b", "w": 1}', {}, "not one whole JSON object"),
        ('["a"]', {}, "not one whole JSON object"),
        ('{"t": ' + "[" * 100_000 + "]" * 100_000 + "}", {}, "not one whole JSON object"),
        ('{"y": "\\q"}', {}, "the string .* is not sound"),
        ('{"y": {}}', {}, "column 'y' cannot be counted: it holds an object"),
        ('{"y": "a", "w": [1]}', {"by": "w"}, "column 'w' holds lists"),
        ('{"y": "a", "w": -1}', {"weight": "w"}, "weight=.* is '-1'"),
    ],
    ids=range(8),
)
def test_a_fault_has_its_line_number(write, line, options, message):
    good = [{"y": "a", "w": 1}] * 4000
    with pytest.raises(sp.DataError, match=f"a.jsonl: line 4002: .*{message}"):
        sp.estimate(write("", *good, line, *good), "y", threads=3, **options)


def test_bad_lines_can_be_skipped(write):
    with pytest.warns(sp.StreamPriorsWarning, match="skipped 2 "):
        assert sp.estimate(write({"y": 1}, '{"y": 2, "t": "cut', {"y": 1}, "}"), "y", skip_bad_rows=True).counts == [2]


def test_what_is_not_json_lines_is_named(write):
    with pytest.raises(sp.DataError, match="holds a JSON array"):
        sp.estimate(write(json.dumps(ROWS, indent=1), name="a.json"), "id")
    with pytest.raises(sp.DataError, match=r"line 1: '\{' is not one whole JSON object"):
        sp.estimate(write(json.dumps(ROWS[0], indent=1)), "id")
    with pytest.raises(sp.DataError, match=r"is a struct; name one of its fields, as 'meta\.region'"):
        sp.estimate(write(*ROWS), "meta")


def test_compressed_encoded_and_piped(write, tmp_path):
    path = write({"text": "x" * 300_000, "Pet": "cat"}, *ROWS)
    expected = {"cat": 668, "dög": 667}
    (tmp_path / "a.ndjson.gz").write_bytes(gzip.compress(path.read_bytes()))
    (tmp_path / "wide.jsonl").write_text(path.read_text(), "utf-16")
    assert counts_of(tmp_path / "a.ndjson.gz", "pet") == expected
    assert counts_of(tmp_path / "wide.jsonl", "pet", encoding="utf-16") == expected
    done = run_cli("estimate", "-", "-l", "pet", "--input-format", "jsonl", "--format", "json", input=path.read_text())
    assert {one["label"]: one["count"] for one in json.loads(done.stdout)["classes"]} == expected


def test_state_and_other_processes(write, tmp_path):
    path, question = write(*ROWS), {"label": "id", "by": "Pet", "weight": "w", "state": tmp_path / "state.db"}
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        first = sp.estimate(path, executor=executor, **question)
    again = sp.estimate(path, **question)
    assert (again.to_dict()["scan"]["files_reused"], essence(again)) == (1, essence(first))


def test_a_line_past_the_limit_is_refused(write):
    with pytest.raises(sp.DataError, match="over the limit of 64 MiB"):
        sp.estimate(write({"y": 1}, {"y": 1, "text": "x" * (80 << 20)}), "y", threads=1)
