"""Runs the examples of the README and the manual, and holds the manual to the program's options."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import run_cli

from stream_priors.cli.arguments import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python|sql)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SETUP_LINE = re.compile(r"^(make|git|pip)\b.*$", re.MULTILINE)
OPTION = re.compile(r"(?<![\w-])(?:--[a-z][a-z-]+|-[a-z]\b)")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    subprocess.run([sys.executable, ROOT / "data_samples" / "generate.py", folder], check=True)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_run(page, samples, tmp_path, monkeypatch, request):
    shutil.copytree(samples, tmp_path / "data_samples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    text, namespace, connection = page.read_text("utf-8"), {"__name__": "__main__"}, None
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        above = "\n" * text.count("\n", 0, block.start(2))  # so that errors give the page's own line numbers
        if language == "sh":
            script = above + SETUP_LINE.sub("", code)
            run = subprocess.run(["bash", "-eo", "pipefail", "-c", script], input=b"", capture_output=True, timeout=120)
            assert run.returncode == 0, f"{page.name}:{len(above) + 1}: {run.stderr.decode()}"
        elif language == "python":
            if "spark." in code:
                namespace["spark"] = request.getfixturevalue("spark")
            exec(compile(above + code, page, "exec"), namespace)
        else:
            connection = connection or registered()
            for statement in connection.extract_statements(code):
                connection.execute(statement).fetchall()


def test_the_page_on_correct_shows_what_its_example_prints(samples):
    import stream_priors as sp

    found = sp.correct(sp.estimate(samples / "predictions", "predicted"), sample=samples / "checked.csv", truth="topic")
    table = [re.sub(r"  [█-▏#]+$", "", line) for line in repr(found).split("\n\n")[0].splitlines()]
    assert "\n".join(table) in (ROOT / "docs" / "correct.md").read_text("utf-8")


def registered():
    import duckdb

    import stream_priors as sp

    connection = duckdb.connect()
    sp.register(connection)
    return connection


def test_the_manual_has_every_command_and_option_and_no_other():
    manual = (ROOT / "docs" / "command-line.md").read_text("utf-8")
    helps = "".join(run_cli(*command, "--help").stdout for command in [[], *zip(COMMANDS)])
    assert [name for name in COMMANDS if f"stream-priors {name} " not in manual] == []
    assert set(OPTION.findall(helps)) == set(OPTION.findall(manual)) - {"-m"}  # of `python -m`


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
