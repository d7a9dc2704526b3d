"""Quotes, escapes, nulls and comments, as the programs that export text write them."""

import csv
import gzip
import io
import json
import random
from collections import Counter

import duckdb
import polars as pl
import pytest
from helpers import counts_of, run_cli
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import our_count, plain_count
from rules.columns import estimate, pairs, write_files
from sources.servers import Server
from werkzeug import Request, Response

import stream_priors as sp
from stream_priors.readers.csv.splits import CsvSplit


def doubled(cell, mark):
    csv.writer(line := io.StringIO(), delimiter=mark).writerow([cell])
    return line.getvalue().removesuffix("\r\n")


def backslashed(cell, mark):
    return '"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"' if set(cell) & {mark, '"', "\n"} else cell


def escaped(cell, mark):
    return "".join("\\" * (letter in (mark, "\\", "\n")) + letter for letter in cell)


def unquoted(cell, _):
    return cell


# Each writer's ordinary cells, the cells that tell it from the others, and the options that it needs.
ORDINARY = ["a", "b", "c:\\d", "e\\", '5" f', "g" * 70]
DIALECTS = {
    doubled: ([*ORDINARY, '"h"', 'i\\"\t,;|'], ["j\n\nk\nl", '"\nm\nn'], {}),
    backslashed: (["a", "c:\\d", "e\\", "g" * 70, "j\nk\nl", "m,;|\t\\"], ['27"', 'say "no", go', '"', 'n\\"o'], {}),
    unquoted: (ORDINARY, ['"open', '"h" i', '"'], {}),
    escaped: ([*ORDINARY, "j\nk", "l,;|\tm", "n\ro", "\\" * 67], ['"open', '"h" i', "a"], {"escape": "\\"}),
}


@settings(derandomize=True, deadline=None, max_examples=250)
@given(st.sampled_from(list(DIALECTS)), st.sampled_from(",;\t|"), st.integers(0, 1 << 30))
def test_each_dialect_is_found_wherever_its_evidence_and_the_splits_fall(tmp_path_factory, write, mark, seed):
    chance = random.Random(seed)
    ordinary, telling, options = DIALECTS[write]
    rows = [{name: chance.choice(ordinary) for name in "ygt"} for _ in range(chance.choice([1, 6, 40, 700]))]
    cell, column = chance.choice(telling), chance.choice("ygt")
    rows.insert(chance.choice([0, len(rows), chance.randrange(len(rows))]), {**dict.fromkeys("ygt", "z"), column: cell})
    lines = [mark.join("ygt"), *(mark.join(write(cell, mark) for cell in row.values()) for row in rows)]
    if chance.random() < 0.3:
        options = {**options, "comment": "#"}
        for comment in chance.choices(["#", f'#{mark}"open', "# c:\\", '#"' + mark * 90], k=9):
            lines.insert(chance.randint(0, len(lines)), comment)
    end = chance.choice(["\n", "\r\n"])
    text = (end.join(lines) + chance.choice(["", end])).encode()
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes(gzip.compress(text) if chance.random() < 0.1 else text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stream_priors.readers.tasks.SMALLEST_SPLIT", 8)
        patch.setattr("stream_priors.readers.csv.splits.LEAD_IN", chance.choice([0, 5, 100, 1 << 16]))
        assert our_count(path, ("g",), threads=chance.randint(1, 9), **options) == plain_count(rows, ("g",))


@pytest.mark.parametrize("mark", "\t|\x01")
@pytest.mark.parametrize("rows_between", [0, 5000])
def test_quotes_that_would_join_whole_rows_are_plain(tmp_path, monkeypatch, mark, rows_between):
    monkeypatch.setattr("stream_priors.readers.tasks.SMALLEST_SPLIT", 1000)
    text = 'y,text\na,"hello\n' + "b,so\n" * rows_between + 'c,5"\n'
    [path] = write_files(tmp_path, text.replace(",", mark))
    assert Counter(counts_of(path, threads=3)) == Counter(a=1, b=rows_between, c=1)
    assert counts_of(path, quote='"') == {"a": 1}
    assert counts_of(write_files(tmp_path, text.replace(",", mark)[:-1]))["c"] == 1
    assert counts_of(write_files(tmp_path, (text + 'd,"two\nlines"\n').replace(",", mark))) == {"a": 1, "d": 1}
    assert counts_of(write_files(tmp_path, text)) == {"a": 1}


@pytest.mark.parametrize("text", ['y,t\n"C:\\a, b\\",1\n', 'y\tt\na\t"x\ny"\n', 'y\tt\na\t5"\n'])
def test_a_clean_file_is_read_once(tmp_path, monkeypatch, text):
    reads, read = [], CsvSplit.read
    monkeypatch.setattr(CsvSplit, "read", lambda split, source: reads.append(split) or read(split, source))
    assert sum(counts_of(write_files(tmp_path, text)).values()) == len(reads) == 1


def test_text_after_a_quote_on_one_line_is_the_last_resort(tmp_path):
    assert counts_of(write_files(tmp_path, 'y,t\n"a,b",1\n"c" d,2\n')) == {"a,b": 1, "c d": 1}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('y,t\na,"1,2"\nb,"open\nc,3\nd,"4" e\n', {}, "line 3: .*text after its closing quote.*quote.''"),
        ('y,t\na,"1,2"\nb,"open\nc,3\n', {"skip_bad_rows": True}, "line 3: a quote is never closed"),
        ('"a",1\n"b",2\n"c",3\n"d,4', {"no_header": True, "label": 1}, "line 4: a quote is never closed"),
        ('y,t\na,"\\"1,2"\nb,3\nc\n', {}, "line 4: the row has 1 cell.*skip.bad.rows"),
        ('y\tt\na\t"open\nb\t3\nc\n', {}, "line 4: the row has 1 cell.*skip.bad.rows"),
        ('y\tw\tt\na\t1\t"\nb\tx\tt\nc\t1\t"\n', {"weight": "w"}, "line 3: .*'x'"),
    ],
)
def test_the_error_is_that_of_the_dialect_that_gets_furthest(tmp_path, text, options, message):
    with pytest.raises(sp.DataError, match=message):
        estimate(write_files(tmp_path, text), **options)


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("y|t\na|1\nb|2\\|3\na|4\n", "escape"),
        ("y|t\na|1\nb|2\\\n3\na|4\n", "escape"),
        ("t|y\n1|a\n2\\\n3|b\n4|a\n", "escape"),
        ("y|t\na|1\na|2\nb|2\\|3", "escape"),
        ("y,t\na,1\n# seen\nb,2\n", "comment"),
    ],
)
def test_skipping_is_not_advised_for_a_row_that_an_option_explains(tmp_path, text, option):
    with pytest.raises(sp.DataError, match=option) as caught:
        counts_of(write_files(tmp_path, text))
    assert "skip" not in str(caught.value).partition("0.csv")[2]


@pytest.mark.parametrize("text", ['t,y\n"27\\"",a\nC:\\,b\n', 'y,t\na,"27\\""\nb,C:\\\nc,D:\n'])
def test_a_row_of_sparks_that_escape_spoils_is_not_to_be_skipped(tmp_path, text):
    paths = write_files(tmp_path, text)
    with pytest.raises(sp.DataError, match=r"line 3: .*as Spark writes it, .*without .*escape"):
        counts_of(paths, escape="\\")
    assert counts_of(paths)["b"] == 1


@pytest.mark.parametrize("text", ['y,t\na,"1\\",\\"2"\nb\na,3\n', 'y\tt\tu\na\t"1\t2\na\t3\t4\t5\na\t"6\t7"\n'])
def test_only_rows_that_no_dialect_explains_are_skipped(tmp_path, text):
    result = estimate(write_files(tmp_path, text), skip_bad_rows=True)
    assert pairs(result) == [("a", 2)]
    assert "skipped 1 malformed row" in str(result["warnings"])


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ('y,t\na,1\nb,"5\\" x"\nc,2\n', ["--escape", "\\"]),
        ('y\tt\na\t1\nb\t"open\nc\t2\n', ["--quote", ""]),
        ('y\tt\na\t1\nb\t"open\nc\t2"\n', ["--quote", ""]),
    ],
)
def test_a_pipe_needs_the_option_that_its_error_names(text, option):
    command = "estimate", "-", "-l", "y", "--format", "json"
    done = run_cli(*command, input=text)
    assert done.returncode == 1
    assert "line 3: " in done.stderr
    assert f"{option[0]} '{option[1]}'" in done.stderr
    assert pairs(json.loads(run_cli(*command, *option, input=text).stdout)) == [("a", 1), ("b", 1), ("c", 1)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_remote_file_is_read_again_too(monkeypatch, pack):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    body = pack(b"y,t\n" + b"a,1\n" * 1_500_000 + b'b,"27\\""\n' * 2)

    @Request.application
    def serve(asked):
        return Response(body).make_conditional(asked, accept_ranges=True, complete_length=len(body))

    with Server(serve) as server:
        assert counts_of(f"{server.url}/t.csv") == {"a": 1_500_000, "b": 2}


@pytest.mark.parametrize("text", ['1\ta\t"x\ny"\tb\tz\n', '1,2\ta\t"x\n3,4\tb\tz\n'])
def test_joined_lines_do_not_set_the_width_of_a_file_with_no_header(tmp_path, text):
    assert counts_of(write_files(tmp_path, text), 2, no_header=True) == {"a": 1, "b": 1}


def test_statements_with_stray_quotes_and_no_header(tmp_path):
    texts = random.Random(0).choices(
        ['"Never" he said.', '"Never, he said.', 'Says "never."', '"Never."', "No."], k=900
    )
    [path] = write_files(
        tmp_path, "".join(f"{at}.json\t{at % 3}\t{text}\ttax,jobs\t\n" for at, text in enumerate(texts))
    )
    assert counts_of(path, 2, no_header=True) == {0: 300, 1: 300, 2: 300}


@pytest.mark.parametrize("escape", [None, "\\"])
def test_nulls_are_missing_in_every_column(tmp_path, escape):
    text = 'y,g,w\na,\\N,1\n\\N,x,\\N\nNULL,x,1\nb,"NULL",2\nb,x,NULL\n"\\N",x,3\r\nb,x,\\N\r\n'
    [path] = write_files(tmp_path, text)
    rows = [("a", None, 1), (None, "x", 1), ("b", None, 2), ("N" if escape else "\\N", "x", 3)]
    question = {"by": ("g",), "weight": "w", "where": [("w", ">", 0)]}
    expected = plain_count([dict(zip("ygw", row, strict=True)) for row in rows], **question)
    assert our_count(path, null="NULL", escape=escape, **question) == expected


@pytest.mark.parametrize("threads", [1, 7])
def test_blank_lines_in_one_column_are_missing_labels(tmp_path, monkeypatch, threads):
    monkeypatch.setattr("stream_priors.readers.tasks.SMALLEST_SPLIT", 16)
    labels = [None, "a", *[None] * 40_000, *random.Random(0).choices(["a", "b", None], k=9000), "b"]
    frame = pl.DataFrame({"y": labels})
    frame.write_csv(tmp_path / "polars.csv")
    duckdb.from_arrow(frame.to_arrow()).write_csv(str(tmp_path / "duckdb.csv"))
    (tmp_path / "padded.csv").write_bytes((tmp_path / "polars.csv").read_bytes() + b"\n" * 40_000)
    for path in tmp_path.iterdir():
        assert our_count(path, threads=threads) == plain_count([{"y": label} for label in labels])


@pytest.mark.parametrize("options", [{}, {"sep": "\t", "compression": "deflate"}, {"quoteAll": True, "nullValue": "-"}])
def test_what_spark_writes(spark, tmp_path, options):
    cells = ["a", '27"', 'say "no", then', "C:\\dir\\", "C:\\a, b\\", "two\nlines", '\\"', "#x\ty"]
    rows = [(label, group) for label in [*cells, None] for group in cells]
    spark.createDataFrame(rows, "y string, g string").coalesce(1).write.csv(str(tmp_path / "t"), header=True, **options)
    expected = plain_count([{"y": label, "g": group} for label, group in rows], ("g",))
    assert our_count(tmp_path / "t", ("g",), null=options.get("nullValue", ())) == expected
