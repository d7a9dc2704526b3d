import pytest
from rules.columns import cells, class_labels, estimate, pairs, write_files

import stream_priors as sp

NAMES = ["neg", "pos", "odd"]


def test_ids_stay_the_labels_and_every_name_is_listed(tmp_path):
    result = estimate(write_files(tmp_path, class_labels([1, 1, -1], NAMES), class_labels([0], NAMES[:2])))
    assert pairs(result, "name") == list(enumerate(NAMES))
    assert (pairs(result), result["missing"]) == ([(0, 1), (1, 2), (2, 0)], 1)


@pytest.mark.parametrize("bare", [{"y": [-1, 1]}, {"y": [-1.0, 1.0]}, cells("-1", "1")])
def test_a_shard_that_lost_its_names_follows_the_others(tmp_path, bare):
    result = estimate(write_files(tmp_path, class_labels([0], NAMES), bare))
    assert (pairs(result), result["missing"]) == ([(0, 1), (1, 1), (2, 0)], 1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": "y != pos"}, [(0, 1), (1, 0), (2, 0)]),
        ({"where": "y = pos"}, [(0, 0), (1, 2), (2, 0)]),
        ({"map": "neg=pos"}, [(1, 3), (2, 0)]),
        ({"missing": "neg"}, [(1, 2), (2, 0)]),
        ({"classes": "pos,neg"}, [(1, 2), (0, 1)]),
    ],
)
def test_options_take_a_name_for_its_id(tmp_path, options, expected):
    assert pairs(estimate(write_files(tmp_path, class_labels([0, 1, 1], NAMES)), **options)) == expected


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (class_labels([0], NAMES[::-1]), r"0\.parquet and .*1\.parquet number their class names differently"),
        (class_labels([3], NAMES), r"1\.parquet: label '3' is beyond the 3 class names"),
        (class_labels([2], NAMES[:2]), r"1\.parquet: label '2' is beyond the 2 class names"),
        ({"y": [3]}, r"1\.parquet: label '3' is beyond"),
        ({"y": ["neg"]}, r"1\.parquet: label 'neg' is beyond"),
    ],
)
def test_ids_that_cannot_be_added_up_are_refused(tmp_path, other, message):
    with pytest.raises(sp.StreamPriorsError, match=message):
        estimate(write_files(tmp_path, class_labels([0], NAMES), other))


def test_rules_on_lists_need_names_in_every_shard(tmp_path):
    paths = write_files(tmp_path, class_labels([[0, 1]], NAMES), {"y": [[0, 1]]})
    assert pairs(estimate(paths[0], map="neg=pos", lists="set")) == [(1, 1), (2, 0)]
    with pytest.raises(sp.StreamPriorsError, match=r"1\.parquet lacks the class names"):
        estimate(paths, map="neg=pos", lists="set")


def test_a_row_with_no_class_id_has_no_outcome_in_a_derived_test():
    table = class_labels([0, 0, 1, -1], ["neg", "pos"])
    for test in "y = pos", "y > 0":
        result = sp.estimate(table, test)
        assert (result.counts, result.missing) == ([2, 1], 1)
    assert sp.estimate(table, "y = -1").counts == [3, 1]
