"""What each output format holds."""

import csv
import io
import json
import os
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import run_cli, write_parquet

import stream_priors as sp

HOSTILE = [
    *["\x1b[2J\x1b]0;title\x07", "\x9b31m", "line\nbreak", "back\rover", "\u202eturned", "[bold]markup[/bold]"],
    *["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1.5", "+3", 'a,"b"', "", "größe", "猫"],
]


def output(*arguments, source="pets.csv", **options):
    run = run_cli("estimate", source, "-l", "y", "-q", *arguments, text=False, **options)
    assert (run.returncode, run.stderr) == (0, b"")
    return run.stdout


def test_json(pets):
    document = json.loads(output("--format", "json"), parse_float=lambda text: round(float(text), 4))
    expected = {
        **{"format": "stream-priors", "version": 1, "label": "y", "label_type": "string", "multi_label": False},
        **{"alpha": 0, "confidence": 0.95, "options": {}, "rows": 12, "missing": 2, "total": 10, "total_weight": None},
        **{"log_likelihood": -6.1086, "entropy": 0.6109, "imbalance": 2.3333},
        "classes": [
            {"label": "cat", "count": 7, "prior": 0.7, "lower": 0.3968, "upper": 0.8922, "class_weight": 0.7143},
            {"label": "dog", "count": 3, "prior": 0.3, "lower": 0.1078, "upper": 0.6032, "class_weight": 1.6667},
        ],
        "groups": [],
        "inputs": [{"path": str(pets), "version": document["inputs"][0]["version"], "filters": []}],
        "scan": {"files": 1, "files_read": 1, "files_reused": 0, "bytes_read": pets.stat().st_size},
        "warnings": [],
    }
    assert json.dumps(document) == json.dumps(expected)


def test_the_table():
    assert output().decode().splitlines() == [
        "y    count   prior     95% interval  class weight",
        "cat      7  0.7000  0.3968 - 0.8922         0.714  " + "█" * 29,
        "dog      3  0.3000  0.1078 - 0.6032         1.667  " + "█" * 12 + "▍",
        "",
        "10 labelled rows, 2 missing, 2 classes, entropy 0.6109 nats, imbalance 2.333",
    ]


@pytest.mark.parametrize(
    ("top", "shown"),
    [
        ([], [*range(49, 19, -1), "...", *range(9, -1, -1)]),
        (["--top", 3], [49, 48, 47, "..."]),
        (["--top", 0], range(49, -1, -1)),
    ],
)
def test_a_cut_table_shows_the_commonest_and_the_rarest(top, shown):
    path = write_parquet(Path("many.parquet"), {"y": [at for at in range(50) for _ in range(at + 1)]})
    lines = output(*top, source=path).decode().splitlines()
    assert [line.split()[0] for line in lines[1:-2]] == list(map(str, shown))


def test_groups_of_a_few_classes_are_one_table():
    assert output("--by", "region").decode().splitlines()[4:7] == [
        "region  labelled  missing     cat     dog",
        "eu             5        0  0.4000  0.6000",
        "us             5        2  1.0000  0.0000",
    ]


def test_groups_show_their_names_also_when_saved():
    about = {"info": {"features": {"g": {"_type": "ClassLabel", "names": ["low", "high"]}}}}
    table = pa.table({"y": ["a", "b"], "g": [0, 1]}).replace_schema_metadata({"huggingface": json.dumps(about)})
    pq.write_table(table, "named.parquet")
    output("--by", "g", "-o", "named.json", source="named.parquet")
    assert "1 (high)" in output("--by", "g", source="named.parquet").decode()
    assert "1 (high)" in run_cli("merge", "named.json").stdout


@pytest.mark.parametrize("label", ["a;=1+1;", 'a;"=1', "a\n=1", "a; @b"])
def test_csv_holds_no_formula_for_a_spreadsheet_that_splits_at_semicolons(label):
    path = write_parquet(Path("semicolons.parquet"), {"y": [label, "1;-2"], "g": ["x", "x"]})
    text = output("--format", "csv", "--by", "g", source=path).decode()
    assert not re.search(r'[;\n]["\s]*[=@]', text) and '"1;-2"' in text


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--by region",
        "--by region --alpha 1",
        "--weight w --by region",
        "--label-separator o",
        "--classes dog,cat,x",
    ],
)
def test_csv_and_parquet_hold_the_classes_of_the_json(options):
    document = json.loads(output(*options.split(), "--format", "json"))
    groups = document["groups"] or [{"key": {}, **document}]
    rows = [group["key"] | entry for group in groups for entry in group["classes"]]
    table = pq.read_table(io.BytesIO(output(*options.split(), "--format", "parquet")))
    assert (table.column_names, table.to_pylist()) == (list(rows[0]), rows)
    cells = [["" if value is None else str(value) for value in row.values()] for row in rows]
    assert output(*options.split(), "--format", "csv").decode() == "".join(
        ",".join(row) + "\n" for row in [rows[0], *cells]
    )


def test_a_key_named_like_an_output_column():
    Path("clash.csv").write_text("y,prior,class_weight\na,1,1\n")
    for key, format in ("prior", "csv"), ("class_weight", "csv"), ("class_weight", "parquet"):
        run = run_cli("estimate", "clash.csv", "-l", "y", "--by", key, "--format", format)
        assert (run.returncode, run.stdout) == (2, "") and repr(key) in run.stderr
    assert json.loads(output("--by", "prior", "--format", "json", source="clash.csv"))["groups"][0]["key"] == {
        "prior": 1
    }


@pytest.fixture
def hostile():
    return write_parquet(Path("hostile.parquet"), {"y": HOSTILE, "=g\x1b": HOSTILE})


def test_json_and_parquet_keep_labels_unchanged(hostile):
    classes = json.loads(output("--format", "json", source=hostile))["classes"]
    table = pq.read_table(io.BytesIO(output("--format", "parquet", source=hostile)))
    assert [entry["label"] for entry in classes] == table["label"].to_pylist() == sorted(HOSTILE)


def test_csv_holds_no_formula(hostile):
    text = output("--format", "csv", "--by", "=g\x1b", source=hostile).decode()
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    formulas = {"=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1"}
    assert header[0] == "'=g\x1b"
    assert [row[:2] for row in rows] == [["'" * (label in formulas) + label] * 2 for label in sorted(HOSTILE)]


def test_the_table_escapes_control_characters(hostile):
    text = output("--by", "=g\x1b", source=hostile).decode()
    assert text.replace("\n", "").isprintable()
    assert all(shown in text for shown in (r"\x1b[2J", r"line\nbreak", r"\u202eturned", "[bold]markup[/bold]", "猫"))


def test_messages_escape_them_too(hostile):
    Path("\x1b[2J.csv").write_text("y\n\x1b[2Ja\n\x1b[2JA\n")
    for arguments in ["\x1b[2J.csv", "-l", "y"], ["\x1b[2J.csv", "-l", "z"], [hostile, "-l", "y", "--classes", "a"]:
        message = run_cli("estimate", *arguments).stderr
        assert r"\x" in message or r"\t" in message
        assert message.replace("\n", "").isprintable()


def test_an_ascii_locale(hostile):
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    source = hostile.rename("größe.parquet")
    table = output("--map", "größe=süß", source=source, env=environment).decode("ascii")
    assert r"s\xfc\xdf" in table and "###" in table
    assert "\n猫,1," in output("--format", "csv", source=source, env=environment).decode()
    document = json.loads(output("--format", "json", source=source, env=environment))
    assert document["inputs"] == json.loads(output("--format", "json", source=source))["inputs"]


@pytest.mark.parametrize(
    ("columns", "options", "lengths"),
    [
        ({"a": [1, 1, 0, 0], "b": [1, None, None, None]}, {"label_columns": "a,b"}, [0.5, 1]),
        ({"y": ["a", "a", "a"]}, {"label": "y", "classes": "a,b", "alpha": 1}, [1, 0.25]),
    ],
)
def test_bars_show_priors_and_not_counts(columns, options, lengths):
    result = sp.estimate(columns, **options)
    bars = [line.count("█") for line in repr(result).splitlines()[1:3]]
    assert [bar / max(bars) for bar in bars] == pytest.approx(lengths, abs=0.1)
    assert re.findall(r"width:([\d.]+%)", result._repr_html_()) == [f"{length:.1%}" for length in lengths]
