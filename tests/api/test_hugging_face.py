"""The objects and files of the real `datasets` library."""

from collections import Counter

import datasets
import pytest
from helpers import counts_of

import stream_priors as sp

NAMES = ["neg", "pos", "unseen"]


@pytest.fixture(scope="module")
def reviews():
    features = {
        "text": datasets.Value("string"),
        "y": datasets.ClassLabel(names=NAMES),
        "tags": datasets.Sequence(datasets.ClassLabel(names=["a", "b"])),
    }
    columns = {"text": ["fine"] * 1003, "y": [int(row % 5 == 0) for row in range(1003)], "tags": [[1]] * 1003}
    return datasets.Dataset.from_dict(columns, datasets.Features(features))


def expected(*parts):
    return {0: 0, 1: 0, 2: 0} | Counter(row["y"] for part in parts for row in part.with_format(None))


VIEWS = {
    "whole": lambda dataset: dataset,
    "select": lambda dataset: dataset.select([0, 0, 7, 900]),
    "filter": lambda dataset: dataset.filter(lambda y: y == 1, input_columns="y"),
    "split": lambda dataset: dataset.train_test_split(0.1, seed=0)["test"],
    "formatted": lambda dataset: dataset.with_format("numpy", columns=["text"]),
    "iterable": lambda dataset: dataset.shuffle(seed=0).to_iterable_dataset(3).take(100),
    "iterable filter": lambda dataset: dataset.to_iterable_dataset().filter(lambda row: row["y"] == 0),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_view_counts_its_own_rows(reviews, view):
    assert counts_of(view(reviews)) == expected(view(reviews))
    assert sp.estimate(view(reviews), "y").names == NAMES


def test_an_iterable_dataset_that_does_not_know_its_features(reviews):
    mapped = reviews.to_iterable_dataset().map(lambda row: {"sign": "-+"[row["y"]]})
    assert counts_of(mapped, "sign") == {"+": 201, "-": 802}


def test_streamed_rows_with_nulls_and_empty_lists():
    rows = [{"y": 1, "tags": [0]}, {"y": None, "tags": []}, {"y": 0, "tags": [0, 1]}]
    features = {"y": datasets.ClassLabel(names=NAMES), "tags": datasets.Sequence(datasets.ClassLabel(names=NAMES))}
    stream = datasets.Dataset.from_list(rows, datasets.Features(features)).to_iterable_dataset()
    kept = stream.filter(lambda row: True)
    for view in kept, stream.map(dict), datasets.IterableDataset.from_generator(rows.__iter__):
        tags = sp.estimate(datasets.IterableDatasetDict(train=view), "tags", lists="set", by="split")
        assert (tags.counts[:2], tags.total, tags.groups[0].key) == ([2, 1], 3, {"split": "train"})
        assert sp.estimate(view, "y").missing == 1
    assert sp.estimate(kept, "tags", lists="items").names == NAMES


def test_a_dict_of_splits(reviews):
    splits = reviews.train_test_split(0.1, seed=0)
    streams = datasets.IterableDatasetDict({name: part.to_iterable_dataset() for name, part in splits.items()})
    for source in splits, streams:
        assert [(group.key["split"], group.total) for group in sp.estimate(source, "y", by="split").groups] == [
            ("test", 101),
            ("train", 902),
        ]
        assert counts_of(source) == expected(reviews)
        assert counts_of(source, where="split = test") == expected(splits["test"])
        assert counts_of(source, "split") == {"test": 101, "train": 902}


def test_saved_shards_keep_their_class_names(reviews, tmp_path):
    reviews.save_to_disk(tmp_path, num_shards=3)
    shards = str(tmp_path / "*.arrow")
    result = sp.estimate(shards, "y")
    assert (result.names, result.counts, result.warnings) == (NAMES, [802, 201, 0], [])
    assert sp.estimate(shards, "tags", where="y = pos").names == ["a", "b"]
