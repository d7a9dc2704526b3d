"""The stored formats. The files in tests/golden were written by format 1, and are never written again."""

import json
from pathlib import Path

import pytest

import stream_priors as sp

GOLDEN = Path(__file__).parent.parent / "golden"
RESULT = GOLDEN / "result-1.json"

# In a bucket a file's name and version are the same on every machine.
OBJECTS = {
    "pets/day=1/part.csv": b"y,region,w\ncat,eu,0.5\ncat,us,1.25\ndog,eu,2\n,us,1\n",
    "pets/day=2/part.csv": "y,region,w\nCat,eu,1\ndog,,0.25\nlöwe,eu,4\ndog,eu,100\n".encode(),
}
OPTIONS = {"label": "y", "by": ["region"], "where": "w < 50", "map": {"Cat": "cat"}, "alpha": 1}


def rounded(document):
    """The last bit of a logarithm is the platform's own."""
    return json.loads(json.dumps(document), parse_float=lambda text: round(float(text), 12))


def read_golden():
    """Return the golden result with today's class weights, whose K in a group is the classes that have rows there."""
    golden = json.loads(RESULT.read_text())
    _, us, no_region = golden["groups"]
    us["classes"][0]["class_weight"] = no_region["classes"][1]["class_weight"] = 1.0
    return golden


def test_a_scan_still_writes_the_golden_result(s3):
    s3.put(OBJECTS)
    golden = read_golden()
    written = sp.estimate("s3://lake/pets", **OPTIONS).to_dict() | {"scan": golden["scan"]}
    assert json.dumps(rounded(written)) == json.dumps(rounded(golden))  # in the same order


def test_the_golden_result_loads():
    result = sp.load(RESULT)
    assert (result.classes, result.counts, result.missing) == (["cat", "dog", "löwe"], [3, 2, 1], 1)
    assert rounded(result.to_dict()) == rounded(read_golden())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2 is newer"),
        ('"stream-priors"', '"other"', "not a stream-priors result"),
        ("{", "[", "not a stream-priors result"),
        ('"warnings": []\n}', "", "cut short"),
        ('"alpha": 1', '"alpha": NaN', "NaN"),
        ('"alpha": 1', '"alpha": -1', "damaged"),
        ('"count": 3', '"count": 4', "do not fit 'total'"),
        ('"count": 3', '"count": "3"', "Expected `int`"),
        ('"count": 3', '"count": ' + "9" * 5000, "damaged"),
        ('"label": "dog"', '"label": "cat"', "stands twice"),
        ('"label": "y"', '"label": "\\ud800"', "damaged"),
        ('"warnings": []', '"warnings": ' + "[" * 200_000 + "]" * 200_000, "nested too deeply"),
    ],
    ids=lambda value: value[:24],
)
def test_a_damaged_result_is_refused(tmp_path, old, new, message):
    path = tmp_path / "bad.json"
    path.write_text(RESULT.read_text().replace(old, new, 1))
    with pytest.raises(sp.DataError, match=f"bad.json.*{message}"):
        sp.load(path)


def places(value):
    """Every container in a document, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
def test_any_odd_value_ends_in_a_result_or_our_error(tmp_path):
    document, path = json.loads(RESULT.read_text()), tmp_path / "odd.json"
    refused = 0
    for container, key in places(document):
        usual = container[key]
        for container[key] in None, -1, 1e308, 10**400, "\ud800", [], {}, True:
            path.write_text(json.dumps(document))
            try:
                result = sp.load(path)
                repr(result), sp.merge([result]).to_arrow(), sp.compare(result, result).to_dict()
            except sp.StreamPriorsError:
                refused += 1
        container[key] = usual
    assert refused > 500
