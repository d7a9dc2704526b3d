"""Pictures and the HTML page."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from api.test_results import Page
from helpers import run_cli

import stream_priors as sp

ODD = ["$5-$10", r"$\frac$", "_hidden", "<b>&amp;", "猫"]
DAYS = [f"2026-01-{day:02}" for day in range(1, 11)]


def counted(rows, **options):
    """From (label, group, count) rows."""
    return sp.estimate(dict(zip("ygn", map(list, zip(*rows, strict=True)), strict=True)), "y", count="n", **options)


def texts_in(report, tmp_path):
    report.save(tmp_path / "p.svg")
    nodes = ElementTree.parse(tmp_path / "p.svg").iter("{http://www.w3.org/2000/svg}text")
    return ["".join(node.itertext()) for node in nodes]


def test_a_few_classes_are_bars_with_intervals():
    result = counted([("a", 0, 70), ("b", 0, 30)])
    [axes] = result.plot().axes
    assert [bar.get_width() for bar in axes.patches] == [0.7, 0.3]
    assert [tuple(line.get_xdata()) for line in axes.lines] == list(zip(result.lower, result.upper, strict=True))


def test_a_long_tail_is_a_curve_with_its_ends_named(tmp_path):
    result = counted([(f"c{rank}", 0, 100_000 // rank) for rank in range(1, 5001)])
    [axes] = result.plot().axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert axes.lines[0].get_xydata()[[0, -1]].tolist() == [[1, 100_000], [5000, 20]]
    texts = texts_in(result, tmp_path)
    assert "c1  (100,000)" in texts and sum(text.endswith("(20)") for text in texts) == 5


@pytest.mark.parametrize("keys", [DAYS, range(10)], ids=["dates", "numbers"])
def test_the_day_that_drifted_is_marked_on_a_line(keys):
    rows = [
        (label, key, n * (1 + 3 * (at == 4 and label == "fraud")))
        for at, key in enumerate(keys)
        for label, n in [("ok", 9900), ("fraud", 100)]
    ]
    comparison = sp.compare(counted([("ok", 0, 99_000), ("fraud", 0, 1000)]), counted(rows, by="g"), each="g")
    (fraud, rings), (ok, _), *_ = (strip.lines for strip in comparison.plot().axes if strip.lines)
    assert (len(fraud.get_xdata()), ok.get_ydata()[0]) == (10, 0.99)
    assert (list(rings.get_xdata()), list(rings.get_ydata())) == ([fraud.get_xdata()[4]], [400 / 10_300])
    band = fraud.axes.collections[0].get_paths()[0].vertices[:, 1]
    assert 0.007 < band.min() < 0.01 < band.max() < 0.013


@pytest.mark.parametrize("classes", [4, 40])
def test_a_class_has_one_colour_in_every_picture(classes):
    def colours(figure):
        """By the share that the class has on the first day."""
        lines = [line for axes in figure.axes for line in axes.lines if len(line.get_ydata()) == len(DAYS)]
        return {line.get_ydata()[0]: line.get_color() for line in lines}

    rows = [
        (f"c{k}", key, 1000 * (k + 1) + (800 if (at, k) == (4, 0) else 0))
        for at, key in enumerate(DAYS)
        for k in range(classes)
    ]
    result = counted(rows, by="g")
    in_estimate, in_comparison = colours(result.plot()), colours(sp.compare(result, each="g").plot())
    assert next(iter(in_comparison)) == min(in_comparison)  # the rarest class drifted, so it comes first
    assert len(shared := in_estimate.keys() & in_comparison.keys()) >= 4
    assert all(in_estimate[share] == in_comparison[share] for share in shared)


def test_a_picture_of_tonight_shows_its_history():
    result = counted([(label, key, 100) for key in DAYS for label in "ab"], by="g")
    for since in DAYS[-1], "2030-01-01":
        assert len(sp.compare(result, each="g", since=since).plot().axes[0].lines[0].get_xdata()) == len(DAYS)


def test_labels_stay_text(tmp_path):
    result = counted([(label, group, 5) for label in ODD for group in ODD[:2]], by="g")
    for report in result, sp.compare(result, result), sp.check(result, min_count=6):
        texts = texts_in(report, tmp_path)
        assert all(texts.count(label) >= 2 for label in ODD)
        report.save(tmp_path / "p.html")
        html = (tmp_path / "p.html").read_text("utf-8")
        page = Page(html)
        assert all(label in page.text for label in ODD) and not page.tags & {"b", "script", "img", "link"}
        assert html.index("<h1>") < html.index("<svg") < html.index("<table>")


@pytest.mark.parametrize(
    "rows",
    [
        [(None, None, 1)],
        [("a", None, 1), (None, 1, 1)],
        [("a", key, 1) for key in [*range(5), None]],
        [(label, key, 1) for key in "abcdefghijklmnopqrstuvwxyzABCDEFGH" for label in range(40)],
        [(["a", "b"], True, 1), ([], False, 1)],
    ],
    ids=["no class", "an empty group", "a missing key", "many groups", "multi-label"],
)
@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
def test_odd_results_have_a_picture(rows, tmp_path):
    result = counted(rows, by="g", min_rows=0)
    for report in result, sp.compare(result, result), sp.compare(result, each="g"):
        assert any("by g" in text or "class" in text for text in texts_in(report, tmp_path))


def test_the_command_draws_by_the_suffix(pets, tmp_path):
    assert run_cli("estimate", pets, "-l", "y", "-o", "p.png").returncode == 0
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    assert run_cli("sql", "SELECT '<b>' AS x", "-o", "q.html").returncode == 0
    assert "&lt;b&gt;" in (tmp_path / "q.html").read_text()
    assert run_cli("sql", "SELECT 1", "-o", "q.png").returncode == 2


def test_the_extra_is_named_before_the_scan():
    code = "import sys; sys.modules['matplotlib'] = None; from stream_priors.cli.main import run; run()"
    run = subprocess.run(
        [sys.executable, "-c", code, "estimate", "absent", "-l", "y", "-o", "p.svg"], capture_output=True, text=True
    )
    assert (run.returncode, "'plot' extra" in run.stderr) == (1, True)
