"""CSV as people and spreadsheets save it."""

import pytest
from rules.columns import estimate, pairs, write_files

import stream_priors as sp

ROWS = [["1", "a"], ["2", "b"], ["3", "b"]]
CLEAN = [("a", 1), ("b", 2)]
ABOVE = {
    "nothing": [],
    "a byte order mark": [["\ufeff"]],
    "a title": [["Report"]],
    "a title with the label's name": [["Y"]],
    "a padded title": [["Report", ""], ["", ""]],
    "a padded title with the label's name": [["y", ""]],
    "a full title and a blank row": [["Exported", "May"], [""]],
    "a full title and a quoted blank row": [["Exported", "May"], ['""', '""']],
    "comments": [["# Made by us", " in May"], ["# More", " words"]],
    "ninety notes": [["A long note. " * 20]] * 90,
}


@pytest.mark.parametrize("above", ABOVE)
@pytest.mark.parametrize("mark", ",;\t|")
def test_what_stands_above_the_header(tmp_path, above, mark):
    for step, end in ((1, "\n"), (-1, "\r\n"), (1, "\r")):
        table = [row[::step] for row in [["x", " Y "], *ROWS]]
        result = estimate(write_files(tmp_path, end.join(map(mark.join, ABOVE[above] + table))))
        assert (pairs(result), result["missing"], result["warnings"]) == (CLEAN, 0, [])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsep=;\r\ny;x\r\na;1,5\r\nb;2,5\r\nb;3,5",
        "\ufeff\ufeffy,x\na,1\nb,2\nb,3",
        "y,x,\na,1,\nb,2,\nb,3,\n",
        "y,x\na,1,\nb,2,\nb,3,\n",
        "y,x,\na,1\nb,2\nb,3\n",
        ",y\n0,a\n1,b\n2,b\n",
        "y,x\n\na,1\n , \n,,,\nb,2\nb,3\n\n",
        'x,y\n"1,\n2",a\n5" nail,b\n"say ""hi""", "b"\n',
        "y;x,z\na;1,2\nb;1,2\nb;1,2\n",
        "Y,y\n1,a\n2,b\n3,b\n",
        "x,y,\n1,a,\n2,b,note\n3,b,note\n",
        "y\na\nb\nb\n\n\n",
        "y,x\r\na,1\r\nb,2\r\nb,3\x1a",
        "y\r\na\r\nb\r\nb\r\n\x1a",
        '"x"\t"y"\n"1"\t4\t"a"\n"2"\t4\t"b"\n"3"\t4\t"b"\n',
        '"y"\n"1"\t"a"\n"2"\t"b"\n"3"\t"b"\n',
        "x,y\nr1,,a\nr2,,b\nr3,5,b\n",
        "x\x01y\n1,2\x01a\n1,2\x01b\n1,2\x01b\n",
        "Column,y,\n\nx,y,z\n1,a,p\n2,b,q\n3,b,r\n",
        "y,\na,\nb,\nb,\n",
        "Report\n\ny\na\nb\nb\n",
        'Report\n""\ny\na\nb\nb\n',
        "Report, May\ny\na\nb\nb\n",
        "# Exported: today\ny\na\nb\nb\n",
        f"x,y\n{'x' * 300_000},a\nx,b\nx,b\n",
    ],
    ids=lambda text: repr(text[:30]),
)
def test_untidy_files_give_the_clean_result(tmp_path, text):
    result = estimate(write_files(tmp_path, text))
    assert (pairs(result), result["missing"], result["warnings"]) == (CLEAN, 0, [])


@pytest.mark.parametrize("text", ["y,x\ny,1\nb,2\n", "y,x,\ny,1,note\nb,2,note\n", "y\ny\nb\n"])
def test_a_label_with_the_columns_name_is_not_the_header(tmp_path, text):
    assert pairs(estimate(write_files(tmp_path, text))) == [("b", 1), ("y", 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,y,\nu,n,\nv,n,\nw,y,k\nw,n,\n", [("n", 3), ("y", 1)]),
        ("a,y,\nw,y,k\nw,n,k\n", [("n", 1), ("y", 1)]),
        ("y,\nn,\ny,k\nn,\n", [("n", 2), ("y", 1)]),
        ("x,y,z\nx,x,z\ny,y,y\n", [("x", 1), ("y", 1)]),
        ("x,y,z\nz,x,y\nx,y,z\ny,z,x\n", [("x", 1), ("y", 1), ("z", 1)]),
    ],
)
def test_data_that_spell_the_columns_names_are_counted(tmp_path, text, expected):
    assert pairs(estimate(write_files(tmp_path, text))) == expected


def test_one_column_is_not_split_at_a_mark_that_its_header_lacks(tmp_path):
    assert pairs(estimate(write_files(tmp_path, "y\na;b\na;b\n"))) == [("a;b", 2)]
    paths = write_files(tmp_path, "y\na,1\nb,2\nc\nd,3;4\n")
    assert pairs(estimate(paths, skip_bad_rows=True)) == [("c", 1)]


@pytest.mark.parametrize(
    ("text", "warning", "total"),
    [
        ('y,x\na,1\ny,x\n\ufeff"y","x"\nb,2\n', "skipped 2 repeats of the header", 2),
        ("y,mass\nname,kg\na,1\nb,2\n", "line 2 ('name', 'kg') looks like a row of units", 3),
        ("x,y\n1,a\n2,b\nTotal,2\n", "the last row starts with 'Total'", 3),
    ],
)
def test_a_row_that_may_not_be_data_is_named(tmp_path, text, warning, total):
    result = estimate(write_files(tmp_path, text))
    assert warning in result["warnings"][0]
    assert result["total"] == total


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,lable\n1,a\n", "no column 'label'; did you mean 'lable'. The columns are 'id', 'lable'"),
        ("x,z\nlabel,1\nb,2\n", "no column 'label'.*Line 2 has that name, but follows a full row"),
        ("7,cat\n8,dog\n", "no column 'label'.*If the first row is data, pass .*no.header"),
        ('{"id":7,"label":"a"}\n{"id":8,"label":"b"}\n', "no column 'label'.*pass .*input.format.*jsonl"),
        ("Label,LABEL\na,b\n", "matches more than one column"),
        ("note\n" * 100 + "label,x\na,1\n", "no column 'label'"),
        ('Title\n\nx,label\n"1\n2",a\nyes, sir,b\n3,a\n', "line 6: the row has 3 cells, not 2"),
        ("x,label\n1,a\n2\n3,a\n", "line 3: the row has 1 cell, not 2"),
        ("x,label\n1,a\nyes, sir,\n3,a\n", "line 3: the row has 3 cells, not 2"),
        ('label,x\na,"1,5"\n"b,2\nc,3\n', "line 3: a quote is never closed"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_what_cannot_be_read_is_an_error_with_its_place(tmp_path, text, message):
    with pytest.raises(sp.StreamPriorsError, match=rf"0\.csv: .*{message}"):
        estimate(write_files(tmp_path, text), "label")


def test_a_stray_comma_invents_no_class_when_its_row_is_skipped(tmp_path):
    result = estimate(write_files(tmp_path, "x,y\n1,a\nyes, sir,b\n2\n3,a\n"), skip_bad_rows=True)
    assert pairs(result) == [("a", 2)]
    assert "skipped 2 malformed rows" in result["warnings"][0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,1\nb,2\nb,3\n", {"label": 1, "no_header": True}),
        ("1,5;a\n2;b\n3;b\n", {"label": 2, "no_header": True}),
        ("a\thi, you\nb\twin, now\nb\tyes, sir\n", {"label": 1, "no_header": True}),
        ("a|b\nb\n", {"label": 1, "no_header": True, "label_separator": "|"}),
        ("x:y\n1:a\n2:b\n3:b\n", {"delimiter": ":"}),
        ("x,y\n'1,2',a\n2,'b'\n3,b\n", {"quote": "'"}),
        ('x,y\n"1,a\n2,b\n3",b\n', {"quote": ""}),
    ],
)
def test_options_for_other_dialects(tmp_path, text, options):
    assert pairs(estimate(write_files(tmp_path, text), **options)) == CLEAN


@pytest.mark.parametrize(
    ("label", "text", "message"), [(1, "a;1,5\nb;2,5", "pass .*delimiter"), (3, "a,1", "from 1 to 2")]
)
def test_without_a_header_a_doubt_is_an_error(tmp_path, label, text, message):
    with pytest.raises(sp.StreamPriorsError, match=message):
        estimate(write_files(tmp_path, text), label, no_header=True)
