import pytest

import stream_priors as sp
from stream_priors.api.messages import respelled


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("check --label and --missing", "check label= and missing="),
        ("give --min-rows 0, or --skip-bad-rows to skip it", "give min_rows=0, or skip_bad_rows= to skip it"),
        ("pass --by split, or --lists items to count", "pass by='split', or lists='items' to count"),
        ("Pass --map Spam=spam", "Pass map='Spam=spam'"),
        ("Pass --missing=-1 or --missing 'N A'", "Pass missing=-1 or missing='N A'"),
        ("pass --missing 0.5 or --map 0.5=0", "pass missing='0.5' or map='0.5=0'"),
        ("pass --missing yes or --map yes=0", "pass missing='yes' or map='yes=0'"),
        ("Pass --decimal , or --encoding utf-16", "Pass decimal=',' or encoding='utf-16'"),
        (
            "/a/--by.csv: the file's label '--by' isn't in --classes",
            "/a/--by.csv: the file's label '--by' isn't in classes=",
        ),
    ],
)
def test_options_become_keywords(message, in_python):
    assert respelled(message) == in_python


def test_errors_in_python_name_keywords():
    for call in lambda: sp.estimate({"y": [1]}, "y", min_rows=2), lambda: sp.Counts().update([1]).estimate(min_rows=2):
        with pytest.raises(sp.DataError, match="and min_rows= asks for 2"):
            call()
