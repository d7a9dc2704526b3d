"""Small CSV files are counted many at a time. Results, warnings and errors are those of counting them singly."""

import gzip

import pytest
from rules.columns import estimate, pairs, write_files

import stream_priors as sp
from stream_priors.readers.csv import small_files

PLAIN = "x\ty\n1\ta\n2\tb\n"
ODD = {
    "no last line end": PLAIN + "3\tc",
    "no rows": "x\ty\n",
    "another order": "y\tx\nc\t1\n",
    "compressed": gzip.compress(PLAIN.encode()),
    "backslashes": 'x\ty\n1\t"c\\"d"\n',
    "no quoting": 'x\ty\n"1\tc\n2"\tc\n',
    "row names": "x\ty\nr1\t1\tc\nr2\t2\tc\n",
    "units": "x\ty\nkg\tname\n1\ta\n",
    "total": PLAIN + "Total\tc\n",
    "repeated header": PLAIN * 2,
    "bad row": PLAIN + "3\n",
    "open quote": PLAIN + '3\t"c\n',
    "long": PLAIN + "3\tc\n" * 100_000,
}


def outcome(paths, **options):
    try:
        result = estimate(paths, threads=1, **options)
    except sp.DataError as error:
        return str(error)
    return pairs(result), result["missing"], result["warnings"]


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("options", [{}, {"skip_bad_rows": True, "where": "y != b"}, {"no_header": True, "label": 2}])
def test_an_odd_file_among_many(tmp_path, monkeypatch, odd, options):
    ballast = PLAIN + "3\tb\n" * (5000 + 10 * len(ODD[odd]))  # beside which the others are small
    paths = write_files(tmp_path, *[PLAIN] * 3, ODD[odd], *[PLAIN] * 5, ballast)
    taken, count_files = [], small_files.count_files
    monkeypatch.setattr(small_files, "count_files", lambda *given: taken.extend(given[3]) or count_files(*given))
    together = outcome(paths, **options)
    assert str(paths[3]) in [file.path for file in taken]
    monkeypatch.setattr(small_files, "can_share_layout", lambda first: False)
    assert together == outcome(paths, **options)


@pytest.mark.parametrize("count", ["3", "3.000"])
def test_the_marks_in_counts_are_judged_file_by_file(tmp_path, monkeypatch, count):
    paths = write_files(tmp_path, PLAIN, f"x\ty\n{count}\ta\n", "x\ty\n3.0\ta\n", PLAIN + "3\tb\n" * 5000)
    together = outcome(paths, count="x")
    monkeypatch.setattr(small_files, "can_share_layout", lambda first: False)
    assert together == outcome(paths, count="x")
    assert isinstance(together, str) == (count == "3.000")
