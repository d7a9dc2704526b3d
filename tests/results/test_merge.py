import json
from decimal import Decimal
from itertools import combinations

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from helpers import run_cli, write_parquet
from scan.support import answer

import stream_priors as sp


@pytest.fixture
def count(tmp_path):
    """Estimates a new file of these labels."""

    def count(labels, **options):
        columns = {"y": labels, "z": labels, "g": [at % 2 for at in range(len(labels))], "w": [2] * len(labels)}
        path = write_parquet(tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet", columns)
        return sp.estimate(path, **{"label": "y", **options})

    return count


@pytest.mark.parametrize(
    "options",
    [{}, {"by": ["day", "n"], "alpha": 1}, {"weight": "n"}, {"count": "n"}, {"classes": "c,b,a", "by": "n"}],
    ids=str,
)
def test_shards_merge_into_the_whole(lake, tmp_path, options):
    shards = [tmp_path / f"{day.name}.json" for day in lake.iterdir()]
    for shard in shards:
        sp.estimate(lake / shard.stem, "y", **options).save(shard)
    whole = answer(sp.estimate(lake, "y", **options))
    assert answer(sp.merge(shards)) == answer(sp.merge([sp.merge(shards[3:]), sp.merge(shards[:3])])) == whole


def test_the_command_takes_alpha_and_confidence(lake, tmp_path):
    for name, where in ("old", "day < 2"), ("new", "day >= 2"):
        sp.estimate(lake, "y", where=where).save(tmp_path / f"{name}.json")
    run = run_cli("merge", "old.json", "new.json", "--alpha", 1, "--confidence", 0.9, "--format", "json", cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, "")
    assert json.loads(run.stdout)["classes"] == sp.estimate(lake, "y", alpha=1, confidence=0.9).to_dict()["classes"]


@pytest.mark.parametrize(
    ("one", "other", "label_type", "counts"),
    [
        ([1, 2], [1.0, 2.5], "float", {1.0: 2, 2.0: 1, 2.5: 1}),
        ([1, 10], ["1", "01", "2"], "string", {"01": 1, "1": 2, "10": 1, "2": 1}),
        ([True], [1], "string", {"1": 1, "true": 1}),
        ([["a", "b"], [], None], [["a"]], "string", {"a": 2, "b": 1}),
    ],
)
@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
def test_a_label_is_its_plain_spelling(count, one, other, label_type, counts):
    merged = sp.merge([count(one), count(other)])
    assert (merged.label_type, list(zip(merged.classes, merged.counts, strict=True))) == (label_type, [*counts.items()])
    assert merged.total == sum(label is not None for label in one + other)


@pytest.mark.parametrize(
    "options",
    [{"label": "z"}, {"by": "g"}, {"weight": "w"}, {"count": "w"}, {"map": "a=b"}, {"missing": "x"}, {"classes": "a"}],
    ids=str,
)
def test_results_counted_in_different_ways_are_refused(count, options):
    with pytest.raises(sp.DataError, match=f"result 1 and result 2 differ in {next(iter(options))}"):
        sp.merge([count(["a"]), count(["a"], **options)])


def test_lists_do_not_merge_with_single_labels(count):
    with pytest.raises(sp.DataError, match="result 2 is multi-label and result 1 is not"):
        sp.merge([count(["a"]), count([["a"]])])


def test_a_shared_input_is_refused(lake):
    results = [sp.estimate(lake, "y", where=where) for where in ("day <= 2", "day >= 2")]
    with pytest.raises(sp.DataError, match=r"both counted .*day=2.*allow_overlap"):
        sp.merge(results)
    with pytest.raises(sp.DataError, match="both counted"):
        sp.merge([sp.merge(results[:1]), results[0]])
    assert sp.merge(results, allow_overlap=True).counts == [70, 24]


def test_a_shared_input_under_other_filters_or_rewritten_warns(lake):
    results = [sp.estimate(lake, "y", where=where) for where in ("n < 5", "n >= 5")]
    with pytest.warns(sp.StreamPriorsWarning, match="under different filters"):
        assert sp.merge(results).counts == [60, 21]
    path = lake / "day=0" / "part.parquet"
    results = [sp.estimate(write_parquet(path, {"y": labels}), "y") for labels in (["a"], ["b", "b"])]
    with pytest.warns(sp.StreamPriorsWarning, match="in different versions"):
        assert sp.merge(results).counts == [1, 2]


def test_results_of_pipes_merge_unless_one_is_named_twice(tmp_path):
    for name in "a.json", "b.json":
        run_cli("estimate", "-", "-l", "y", "-o", name, input="y\na\n", cwd=tmp_path)
    assert sp.merge([tmp_path / "a.json", tmp_path / "b.json"]).counts == [2]
    with pytest.raises(sp.DataError, match=r"a\.json is given twice"):
        sp.merge([tmp_path / "a.json", f"{tmp_path}/./a.json"])


def test_labels_that_look_alike_across_shards(count):
    with pytest.warns(sp.StreamPriorsWarning, match="map={'Spam': 'spam'} when you estimate"):
        assert sp.merge([count(["spam", "spam"]), count(["Spam"])]).counts == [1, 2]


def test_alpha_is_kept_only_if_the_results_agree(count):
    assert sp.merge([count(["a"], alpha=2), count(["b"], alpha=2)]).alpha == 2
    with pytest.warns(sp.StreamPriorsWarning, match="differ in alpha"):
        assert sp.merge([count(["a"], alpha=2), count(["b"], alpha=1)]).alpha == 0


def test_a_shard_with_no_labels_adds_only_missing_rows(count):
    merged = sp.merge([count([None, None], min_rows=0), count([2, 10])])
    assert (merged.classes, merged.missing) == ([2, 10], 2)


CELLS = [["1", "2"], ["1.0", "2.0"], ["True", "False"], ["true"], ["Maybe"], ["1.5", "1.0"], ["1", "x"], ["TRUE", "x"]]


@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
def test_labels_and_keys_meet_as_in_one_scan(tmp_path):
    paths = [tmp_path / f"{at}.csv" for at in range(len(CELLS))]
    for path, cells in zip(paths, CELLS, strict=True):
        path.write_text("y,g\n" + "".join(f"{cell},{cell}\n" for cell in cells))
    stored = {path: sp.estimate(path, "y", by="g").to_dict() for path in paths}
    for some in combinations(paths, 2):
        whole, merged = sp.estimate(some, "y", by="g").to_dict(), sp.merge([stored[path] for path in some]).to_dict()
        assert [merged[name] for name in ("classes", "groups")] == [whole["classes"], whole["groups"]]


def test_a_key_with_no_name_keeps_its_own_spellings(tmp_path):
    """pandas writes its index under an empty name. A shard with no values must not cost the others their spellings."""
    texts = ",y,n\n1.0,TRUE,1\n", ",y,n\n,,1\n", ",y,n\nx,maybe,1\n"
    paths = [tmp_path / f"{at}.csv" for at in range(3)]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    first, empty, stray = (sp.estimate(path, "y", by="", min_rows=0).to_dict() for path in paths)
    merged = sp.merge([sp.merge([first, empty]).to_dict(), stray])
    assert merged.classes == ["TRUE", "maybe"]
    assert [group.key[""] for group in merged.groups] == ["1.0", "x", None]


def test_a_glob_that_may_count_rows_twice_warns_in_every_command(lake, tmp_path):
    for name, where in ("a", "n > 1"), ("b", "n < 3"):
        sp.estimate(lake, "y", where=where).save(tmp_path / f"part-{name}.json")
    pattern = str(tmp_path / "part-*.json")
    assert "rows count twice" in run_cli("check", pattern, "--min-count", "1").stderr
    with pytest.warns(sp.StreamPriorsWarning, match="rows count twice") as caught:
        sp.load(pattern)
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
@pytest.mark.parametrize(
    "columns",
    [
        [[Decimal(2)], [Decimal("2.0"), Decimal("-1.5")], [Decimal("-1.50")], ["2.0"]],
        [pa.array([0, 1500], pa.timestamp("ms", zone)) for zone in (None, None, "UTC", None)],
    ],
)
def test_encodings_of_one_value_meet_as_in_one_scan(tmp_path, columns):
    paths = [
        write_parquet(tmp_path / f"{at}.parquet", {"y": values, "g": values}, use_deprecated_int96_timestamps=at < 2)
        for at, values in enumerate(columns)
    ]
    stored = [sp.estimate(path, "y", by="g").to_dict() for path in paths]
    for at in range(1, len(paths)):
        stored[0] = sp.merge([stored[0], stored[at]]).to_dict()
        whole = sp.estimate(paths[: at + 1], "y", by="g").to_dict()
        assert [stored[0][name] for name in ("classes", "groups")] == [whole["classes"], whole["groups"]]


def test_a_stray_label_is_no_drift_also_beside_a_result_that_kept_no_spellings(tmp_path):
    for name, extra in ("a.csv", ""), ("b.csv", "Maybe\n"):
        (tmp_path / name).write_text("y\n" + "True\nFalse\n" * 500 + extra)
    before, after = (sp.estimate(tmp_path / name, "y").to_dict() for name in ("a.csv", "b.csv"))
    assert before.pop("label_spellings") == {"false": "False", "true": "True"}
    assert not sp.compare(before, after).drifted
    assert sp.merge([before, after]).classes == ["False", "Maybe", "True"]


def test_ids_with_names_meet_those_names(count, tmp_path):
    about = {"info": {"features": {"y": {"_type": "ClassLabel", "names": ["neg", "pos"]}}}}
    ids = sp.estimate(pa.table({"y": [0, 1, 1]}, metadata={"huggingface": json.dumps(about)}), "y")
    merged = sp.merge([ids, count(["pos", "unsure"])])
    assert (merged.classes, merged.counts) == (["neg", "pos", "unsure"], [1, 3, 1])
    merged = sp.merge([ids, count([1])])
    assert (merged.names, merged.counts) == (["neg", "pos"], [1, 3])
    with pytest.raises(sp.DataError, match="result 2 has '1', which cannot be matched"):
        sp.merge([ids, count([1, 2])])


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [([], "n > 3"), ("n > 1", ["n > 1", "n < 9"]), ("n > 1", "n >= 3"), ("n <= 5", "n < 5"), ("n != 1", "n in (2, 3)")],
    ids=str,
)
def test_a_part_is_not_added_to_its_whole(lake, wide, narrow):
    with pytest.raises(sp.DataError, match="both counted"):
        sp.merge([sp.estimate(lake, "y", where=where) for where in (narrow, wide)])


def test_neither_chmod_nor_a_move_hides_a_repeat(tmp_path):
    path = write_parquet(tmp_path / "a.parquet", {"y": ["a"]})
    first = sp.estimate(path, "y")
    path.chmod(0o600)
    for again in sp.estimate(path, "y"), sp.estimate(path.rename(tmp_path / "b.parquet"), "y"):
        with pytest.raises(sp.DataError, match="both counted"):
            sp.merge([first, again])


def test_a_table_is_not_added_to_an_earlier_version_of_itself(tmp_path):
    write_deltalake(tmp_path, pa.table({"y": ["a"], "day": [1]}), partition_by=["day"])
    before, first_day = (sp.estimate(tmp_path, "y", where=where).to_dict() for where in ([], "day = 1"))
    write_deltalake(tmp_path, pa.table({"y": ["a", "b"], "day": [1, 2]}), partition_by=["day"], mode="overwrite")
    with pytest.raises(sp.DataError, match="both counted the table"):
        sp.merge([before, sp.estimate(tmp_path, "y")])
    merged = sp.merge([first_day, sp.estimate(tmp_path, "y", where="day = 2")])
    assert (merged.counts, [table["version"] for table in merged.to_dict()["tables"]]) == ([1, 1], [0, 1])


def test_smoothing_lists_no_more_pairs_than_the_limit():
    columns = {"y": range(3000), "g": range(3000)}
    with pytest.raises(sp.DataError, match="max_classes"):
        sp.estimate(columns, "y", by="g", alpha=1)
    with pytest.raises(sp.DataError, match="5,000,000 pairs"):
        sp.merge([sp.estimate(columns, "y", by="g")], alpha=1)


def test_results_come_from_globs_pipes_and_buckets(count, tmp_path, s3):
    s3.put({"data/a.csv": b"y\na\n"})
    for at, labels in enumerate([["a"], ["a", "b"]]):
        for folder in tmp_path, "s3://lake/results":
            count(labels).save(f"{folder}/{at}.json")
    for glob in f"{tmp_path}/*.json", "s3://lake/results/*.json":
        assert sp.merge(glob).counts == sp.load(glob).counts == [2, 1]
    with pytest.raises(sp.DataError, match="matches no result"):
        sp.load(tmp_path / "none-*.json")
    run = run_cli(
        "merge", "-", "s3://lake/results/0.json", "-o", "s3://lake/all.json", input=(tmp_path / "1.json").read_text()
    )
    assert (run.returncode, sp.load("s3://lake/all.json").counts) == (0, [2, 1])
    for output in "a.csv", "priors.csv":
        assert (
            "an input of this scan"
            in run_cli("estimate", "s3://lake/data", "-l", "y", "-o", f"s3://lake/data/{output}").stderr
        )
