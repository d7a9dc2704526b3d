"""Each interface words errors and warnings in its own way, and names only the options that it has."""

import json
import pickle
import shlex

import duckdb
import pytest
from helpers import run_cli

import stream_priors as sp

pytestmark = pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")

ODD_LABELS = ["spam", "it's", 'a="b"', "-1x", "a b", "back\\slash"]


@pytest.fixture
def twins(tmp_path, request):
    """A file in which a label also stands in capitals."""
    path = tmp_path / "a.jsonl"
    path.write_text("".join(json.dumps({"y": y}) + "\n" for y in [request.param] * 2 + [request.param.upper()]))
    return path


@pytest.mark.parametrize("twins", ODD_LABELS, indirect=True)
def test_advice_can_be_pasted_into_each_interface(twins):
    [warning] = sp.estimate(twins, "y").warnings
    assert sp.estimate(twins, "y", **eval(f"dict({warning.partition(', pass ')[2]})")).counts == [3]

    advice = shlex.split(run_cli("estimate", twins, "-l", "y").stderr.partition(", pass ")[2])
    assert json.loads(run_cli("estimate", twins, "-l", "y", *advice, "--format", "json").stdout)["imbalance"] == 1

    sp.register(connection := duckdb.connect())
    with pytest.warns(sp.StreamPriorsWarning) as caught:
        connection.sql(f"FROM scan_priors('{twins}', 'y')").fetchall()
    advice = str(caught[0].message).partition(", pass ")[2]
    assert connection.sql(f"SELECT count FROM scan_priors('{twins}', 'y', {advice})").fetchall() == [(3,)]


@pytest.mark.parametrize("twins", ["spam"], indirect=True)
def test_a_stored_warning_has_the_command_lines_spelling(twins):
    [warning] = sp.load(sp.estimate(twins, "y").to_dict()).warnings
    assert warning.endswith("pass --map SPAM=spam")


def test_errors_in_python_name_keywords():
    for call in lambda: sp.estimate({"y": [1]}, "y", min_rows=2), lambda: sp.Counts().update([1]).estimate(min_rows=2):
        with pytest.raises(sp.DataError, match="and min_rows= asks for 2"):
            call()


def test_a_path_that_looks_like_an_option_is_left_alone(tmp_path):
    (tmp_path / "my --dry-run").mkdir()
    (path := tmp_path / "my --dry-run" / "a.csv").write_text("x\n1\n")
    with pytest.raises(sp.DataError, match=r"my --dry-run/a\.csv: no column 'y'") as raised:
        sp.estimate(path, "y")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.column, copy.columns) == (str(raised.value), "y", ["x"])


def test_advice_names_only_options_that_the_command_has(tmp_path):
    rows = {"g": list(range(3000)), "y": list(range(3000))}
    with pytest.raises(sp.DataError, match=r"use fewer groups, or raise max_classes=$"):
        sp.estimate(rows, "y", by="g", alpha=1)
    sp.estimate(rows, "y", by="g").save(path := tmp_path / "a.json")
    with pytest.raises(sp.DataError, match=r"use fewer groups$"):
        sp.merge([path], alpha=1)
    assert run_cli("merge", path, "--alpha", 1).stderr.endswith("use fewer groups\n")
    with pytest.raises(sp.DataError, match=r"the input is empty$"):
        sp.Counts().estimate()
