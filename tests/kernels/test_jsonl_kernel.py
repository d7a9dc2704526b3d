"""Holds the JSON Lines kernel to `json.loads`."""

import json
from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from json_lines import expected_counts, random_lines

from stream_priors.api.functions import make_result
from stream_priors.errors import DataError
from stream_priors.messages import COMMAND_LINE
from stream_priors.model.files import DataFile
from stream_priors.readers.jsonl.keys import InMemory
from stream_priors.readers.jsonl.reader import JsonlPlan
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileTask, ScanControl
from stream_priors.results.tabulate import make_estimate
from stream_priors.results.totals import Totals
from stream_priors.rules.options import make_options
from stream_priors.rules.values import spell_label

pytestmark = pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")


def counted(text, label, cuts=(), **keywords):
    """Each spelling's count, with None for the missing, from splits that start at `cuts`."""
    options = make_options(label, min_rows=0, **keywords)
    task = FileTask(DataFile("a.jsonl", len(text), "", "jsonl"), Request(options.read), 10**6, 1, False, ScanControl())
    plan = JsonlPlan(task, [], list(pairwise([0, *cuts, len(text)])))
    for split in plan.splits:
        plan.fold(split.read(InMemory(text)))
    totals = Totals(10**6)
    for key_types, tally in plan.counts.tallies.items():
        totals.add("a.jsonl", key_types, tally)
    result = make_result(make_estimate(totals, options), COMMAND_LINE)
    return +Counter({None: result.missing, **dict(zip(map(spell_label, result.classes), result.counts, strict=True))})


@pytest.mark.usefixtures("both_ways")
@pytest.mark.parametrize("seed", range(60))
def test_random_lines_at_random_splits(seed):
    random = Random(seed)
    label, has_lists = random.choice(["y", "a.y", "a.b.y"]), random.random() < 0.4
    text = random_lines(random, random.choice([3, 30, 300]), has_lists)
    cuts = sorted(random.randrange(len(text)) + 1 for _ in range(random.randrange(4)))
    assert counted(text, label, cuts, lists="items" if has_lists else None) == expected_counts(text, label, has_lists)


def test_every_split_point():
    text = b'\xef\xbb\xbf{"y":"\\n\\""}\r\n\n{"a":{"y":2},"y":1}\n{"t":"\\"y\\":3"}\n \n{"y":1,"y":"\\\\"}'
    expected = expected_counts(text, "y")
    for cut in range(1, len(text)):
        assert counted(text, "y", [cut]) == expected


@pytest.mark.parametrize("backslashes", range(5))
def test_escapes_at_every_place_in_a_block(backslashes):
    tail = "\\" * backslashes + '"'
    text = "".join(json.dumps({"t": "x" * size + tail, "y": tail}) + "\n" for size in range(200)).encode()
    assert counted(text, "y") == {tail: 200}


def test_a_spoilt_line_is_refused_just_when_json_refuses_it():
    line = b'{"n": -10.5e+3, "t": [true, {"k": null}, [], "s"], "y": 20, "o": {}, "f": false}'
    spoilt = {
        line[:at] + new + line[end:]
        for at, after in pairwise(range(len(line) + 1))
        for end in (at, after, len(line))
        for new in (b"", *(bytes([byte]) for byte in b'{}[]:," 0.e-x'))
    }
    for text in sorted(spoilt - {b"", b" "}):
        try:
            is_sound = isinstance(json.loads(text), dict)
        except ValueError:
            is_sound = False
        text = b"\n".join([line, line, text, line])  # the first lines teach the parser what to expect
        if is_sound:
            assert counted(text, "y") == expected_counts(text, "y")
        else:
            with pytest.raises(DataError, match=r"line 3: .* is not one whole JSON object"):
                counted(text, "y")


def test_integers_of_every_length():
    numbers = [sign * int("918273645" * 3) // 10**places for sign in (1, -1) for places in range(28)]
    text = "\n".join(f'{{"y":{number}}}' for number in numbers).encode()
    assert counted(text, "y") == Counter(map(str, numbers))


def test_more_keys_and_rare_values_than_are_remembered():
    text = "".join(json.dumps({f"{row:0200}": 1, "y": "é" * 400 + str(row % 2500)}) + "\n" for row in range(7500))
    assert counted(text.encode(), "y") == {"é" * 400 + str(row): 3 for row in range(2500)}
