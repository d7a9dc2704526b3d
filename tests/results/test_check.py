import json

import pytest
from helpers import run_cli

import stream_priors as sp


def result(*rows, by="g", **options):
    """From (group, label, count) rows."""
    return sp.estimate(dict(zip("gyn", zip(*rows, strict=True), strict=True)), "y", by=by, count="n", **options)


USUAL = ("eu", "a", 90), ("eu", "b", 10), ("us", "a", 50), ("us", "b", 50)
TODAY = ("eu", "a", 98), ("eu", "c", 2), ("za", "a", 6), ("za", None, 4)


@pytest.mark.parametrize(
    ("rule", "breaches"),
    [
        ({"min_count": 2}, [({"g": "za"}, "c", None, 0, 2)]),
        ({"min_count": 3}, [(None, "c", None, 2, 3), ({"g": "eu"}, "c", None, 2, 3), ({"g": "za"}, "c", None, 0, 3)]),
        ({"min_prior": 0.02}, [(None, "c", None, 2 / 106, 0.02), ({"g": "za"}, "c", None, 0, 0.02)]),
        ({"max_missing": 0.1}, [({"g": "za"}, None, None, 0.4, 0.1)]),
        ({"max_missing": 0.4}, []),
        ({"same_classes": USUAL}, [(None, "b", "gone", None, None), (None, "c", "new", None, None)]),
        ({"same_groups": USUAL}, [({"g": "za"}, None, "new", None, None), ({"g": "us"}, None, "gone", None, None)]),
        ({"same_groups": TODAY}, []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_every_breach_is_listed(rule, breaches):
    [(name, limit)] = rule.items()
    check = sp.check(result(*TODAY), **{name: result(*limit) if name.startswith("same") else limit})
    assert (check.passed, check.breaches) == (not breaches, [(name, *breach) for breach in breaches])
    assert check.to_arrow().num_rows == len(check.to_dict()["breaches"]) == len(breaches)


def test_a_listed_class_without_rows_is_gone_and_an_empty_result_fails():
    assert sp.check(result(*USUAL[:1], classes="a,b"), same_classes=result(*USUAL)).breaches[0].label == "b"
    assert not sp.check(sp.Counts().estimate(min_rows=0), min_count=1).passed


def test_a_contract_must_be_able_to_fail():
    with pytest.raises(sp.UsageError, match="at least one of min_count="):
        sp.check(result(*TODAY))
    with pytest.raises(sp.DataError, match="no group key in common"):
        sp.check(result(*TODAY), same_groups=result(*USUAL, by=None))


def test_the_command(tmp_path):
    result(*USUAL).save(tmp_path / "usual.json")
    today = json.dumps(result(*TODAY).to_dict())
    rules = "--min-count", 2, "--same-classes", "usual.json"
    assert run_cli("check", "usual.json", *rules, cwd=tmp_path).returncode == 0
    run = run_cli("check", "-", *rules, "--format", "json", input=today, cwd=tmp_path)
    document = json.loads(run.stdout)
    assert (run.returncode, document["passed"], len(document["breaches"])) == (3, False, 3)
    assert run_cli("check", "-", *rules, input=today, cwd=tmp_path).stdout.endswith("failed: 3 breaches\n")
    assert run_cli("check", "-", *rules, "-o", "usual.json", input=today, cwd=tmp_path).returncode == 2
