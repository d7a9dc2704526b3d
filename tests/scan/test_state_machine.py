"""Whatever happens to the files or the options, a run with a state file equals a fresh scan and a plain count."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from helpers import write_parquet
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from oracle import plain_count, summarise
from scan.support import answer, cached_paths

import stream_priors as sp

ROW = st.tuples(st.sampled_from("abc"), st.sampled_from("xy"), st.sampled_from([0.1, 0.7, 1.3]))
ROWS = st.lists(ROW, min_size=1, max_size=6)
NAMES = st.builds("day={}/{}".format, st.integers(1, 3), st.sampled_from("pq"))
FILTERS = {"day >= 2": lambda row: row["day"] >= 2, "g = x": lambda row: row["g"] == "x"}
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "by": st.sampled_from([["g"], ["day"], ["g", "day"]]),
        "weight": st.just("w"),
        "where": st.sampled_from(list(FILTERS)),
        "map": st.just({"a": "b"}),
        "missing": st.just("c"),
        "alpha": st.just(1),
        "classes": st.just("c,b,a"),
        "threads": st.integers(1, 3),
    },
)


class Lake(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp()).resolve()
        self.files, self.options = {}, {}

    def teardown(self):
        shutil.rmtree(self.root)

    def path(self, name):
        path = self.root / "lake" / f"{name}.{self.format}"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def pick(self, data):
        return data.draw(st.sampled_from(sorted(self.files)))

    @initialize(format=st.sampled_from(["csv", "parquet"]), name=NAMES, rows=ROWS)
    def start(self, format, name, rows):
        self.format = format
        self.write(name, rows)

    @rule(name=NAMES, rows=ROWS)
    def write(self, name, rows):
        self.files[name] = rows
        if self.format == "csv":
            self.path(name).write_text("y,g,w\n" + "".join(f"{y},{g},{w}\n" for y, g, w in rows))
        else:
            write_parquet(self.path(name), dict(zip("ygw", zip(*rows, strict=True), strict=True)), compression="none")

    @rule(data=st.data())
    def rewrite_with_the_same_size_and_mtime(self, data):
        name = self.pick(data)
        before = self.path(name).stat()
        self.write(name, [({"a": "b", "b": "c", "c": "a"}[y], g, w) for y, g, w in self.files[name]])
        os.utime(self.path(name), ns=(before.st_atime_ns, before.st_mtime_ns))
        assert self.path(name).stat().st_size == before.st_size

    @precondition(lambda self: len(self.files) > 1)
    @rule(data=st.data())
    def delete(self, data):
        name = self.pick(data)
        self.path(name).unlink()
        del self.files[name]

    @rule(data=st.data(), new=NAMES)
    def rename(self, data, new):
        old = self.pick(data)
        self.path(old).replace(self.path(new))
        self.files[new] = self.files.pop(old)

    @rule(options=OPTIONS)
    def change_options(self, options):
        self.options = options

    def rows(self):
        return [
            {"y": y, "g": g, "w": w, "day": int(name[len("day=")])}
            for name, rows in self.files.items()
            for y, g, w in rows
        ]

    @invariant()
    def equals_a_fresh_scan(self):
        def run(**more):
            return sp.estimate(self.root / "lake", "y", min_rows=0, **self.options, **more)

        state = self.root / "state.db"
        cached, again, fresh = run(state=state), run(state=state), run()
        assert answer(cached) == answer(again) == answer(fresh)
        assert again.scan.files_read == 0
        assert summarise(cached) == pytest.approx(plain_count(self.rows(), computed=FILTERS, **self.options))
        assert set(cached_paths(state)) <= {str(self.path(name)) for name in self.files}


Lake.TestCase.settings = settings(max_examples=15, stateful_step_count=14, derandomize=True, deadline=None)
TestLake = pytest.mark.filterwarnings("error::stream_priors.StreamPriorsWarning")(Lake.TestCase)
