import csv
import gzip
import io
import random

import pytest
from helpers import counts_of
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import our_count, plain_count

import stream_priors as sp
from stream_priors.kernels.text.values import exact_moment, exact_number

QUOTABLE = st.text(st.sampled_from('ab,;"\n\r é'), max_size=12) | st.sampled_from(["x" * 70, 'y,"\n' * 40])


def quote(text):
    return '"' + text.replace('"', '""') + '"'


# Unquoted cells may hold stray quotes, but do not start with one.
CELLS = QUOTABLE.map(quote) | st.from_regex(r'([ab][ab" é]{0,8})?', fullmatch=True)
LABELS = CELLS.filter(lambda cell: cell.strip('" ') != "y")


def trimmed(cell):
    return cell.strip(" \t") or None


@st.composite
def files(draw):
    delimiter, end = draw(st.sampled_from(",;\t")), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    names = draw(st.permutations(["y", "g", "w", "note"]))
    weights = st.sampled_from(["1", "0.5", '"2"', " 3 ", "1e1"])
    kinds = draw(
        st.lists(st.fixed_dictionaries({"y": LABELS, "g": CELLS, "w": weights, "note": CELLS}), min_size=1, max_size=8)
    )
    rows = random.Random(0).choices(kinds, k=draw(st.sampled_from([1, 7, 60, 900])))
    lines = [delimiter.join(names), *(delimiter.join(row[name] for name in names) for row in rows)]
    return end.join(lines) + draw(st.sampled_from([end, "", end * 2])), delimiter


@settings(settings.get_profile("kernels"), max_examples=400)
@given(files(), st.integers(1, 12), st.sampled_from([0, 5, 100, 1 << 16]), st.booleans(), st.booleans())
def test_the_kernel_agrees_with_the_csv_module_wherever_splits_fall(
    tiny_splits, tmp_path, monkeypatch, file, threads, lead_in, joint, packed
):
    text, delimiter = file
    monkeypatch.setattr("stream_priors.readers.csv.splits.LEAD_IN", lead_in)
    path = tmp_path / "t.csv"
    path.write_bytes(gzip.compress(text.encode()) if packed and threads == 2 else text.encode())
    rows = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter)
    rows = [{"y": trimmed(row["y"]), "g": trimmed(row["g"]), "w": float(row["w"])} for row in rows]
    question = {"by": ("g",), "weight": "w", "where": [("w", "!=", 3)]} if joint else {}
    assert our_count(path, threads=threads, **question) == plain_count(rows, **question)


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize(
    ("row", "cause"), [("a,b,c", "the row has 3 cells, not 2"), ('a,"b', "a quote is never closed")]
)
def test_an_error_names_the_same_line_however_the_file_is_split(tiny_splits, tmp_path, threads, row, cause):
    (tmp_path / "t.csv").write_text("y,text\n" + 'a,"two\nlines"\n' * 3000 + row + "\n" + "a,b\n" * 3000)
    with pytest.raises(sp.DataError, match=f"t.csv: line 6002: {cause}"):
        counts_of(tmp_path / "t.csv", threads=threads)


def test_a_cell_longer_than_many_splits(tiny_splits, tmp_path):
    (tmp_path / "t.csv").write_text('y,text\na,"' + "b,looks like a row\n" * 100_000 + '"\nc,d\n')
    assert counts_of(tmp_path / "t.csv", threads=8) == {"a": 1, "c": 1}


def test_split_labels_count_once_a_row(tiny_splits, tmp_path):
    cells = random.Random(1).choices(["a", "a|b", "b | a|b", "", "c|", "|", "a|b|c|d|e"], k=5000)
    (tmp_path / "t.csv").write_text("id,y\n" + "".join(f"1,{cell}\n" for cell in cells))
    rows = [{"y": list(map(trimmed, cell.split("|"))) if cell else None} for cell in cells]
    assert our_count(tmp_path / "t.csv", label_separator="|") == plain_count(rows)


@settings(settings.get_profile("kernels"), max_examples=200)
@given(
    st.lists(st.floats(1e-200, 1e200) | st.floats(0.001, 1000), min_size=1, max_size=30),
    st.sampled_from(["", ".3f", ".19g"]),
)
def test_weights_are_read_to_the_bit(tmp_path, weights, style):
    texts = [format(weight, style) for weight in weights if weight < 1e30 or style != ".3f"] + ["1"]
    (tmp_path / "t.csv").write_text("y,w\n" + "".join(f"{at},{text}\n" for at, text in enumerate(texts)))
    assert sp.estimate(tmp_path / "t.csv", label="y", weight="w").weights == list(map(float, texts))


@settings(settings.get_profile("kernels"), max_examples=300)
@given(st.datetimes())
def test_times_are_read_as_python_reads_them(moment):
    since = moment - type(moment)(1970, 1, 1)
    nanoseconds = ((since.days * 86_400 + since.seconds) * 10**6 + since.microseconds) * 1000
    assert exact_moment(moment.isoformat()) == (nanoseconds, True)
    assert exact_moment(moment.isoformat(" ") + "+01:30") == (nanoseconds - 5400 * 10**9, True)


@pytest.mark.parametrize("text", ["", "-", ".", "1e", "1.2.3", "0x10", "nan", "inf", "1 2", "1,5", "１"])
def test_text_that_is_no_number(text):
    assert exact_number(text) is None


@pytest.mark.parametrize("mark", " \xa0\u202f'")
def test_thousands_as_french_and_swiss_spreadsheets_mark_them(tmp_path, mark):
    (tmp_path / "t.csv").write_text(f"y;w\na;1{mark}500,5\n", encoding="utf-8")
    assert sp.estimate(tmp_path / "t.csv", label="y", weight="w").weights == [1500.5]


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("header", ["y,id", "ID,Y", '"y","id"'])
def test_a_second_header_in_another_order_or_case(tiny_splits, tmp_path, threads, header):
    rows = "id,y\n1,id\ny,y\n" + "2,a\n" * 9000
    (tmp_path / "t.csv").write_text(rows)
    assert counts_of(tmp_path / "t.csv", threads=threads) == {"a": 9000, "id": 1, "y": 1}
    (tmp_path / "t.csv").write_text(f"{rows}{header}\nb,3\n")
    with pytest.raises(sp.DataError, match="line 9004: the row looks like the header, in another order or case"):
        counts_of(tmp_path / "t.csv", threads=threads)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('1, "hi,a\n2,ok,b\n3,bye",c\n', {"a": 1, "b": 1, "c": 1}),
        ('1, "x, ""y""" , "a, b"\n', {"a, b": 1}),
        ('1,x, "a\n2,x, "b" c\n3,x, "d" "e"\n', {'"a': 1, '"b" c': 1, '"d" "e"': 1}),
    ],
)
def test_a_quote_after_a_space_counts_only_if_it_encloses_the_cell(tmp_path, rows, expected):
    (tmp_path / "t.csv").write_text("id,text,y\n" + rows)
    assert counts_of(tmp_path / "t.csv") == expected
