"""Putting an input's files into the page cache, or taking them out of it."""

import os
import shutil
from pathlib import Path


def files(path: str) -> list[Path]:
    top = Path(path)
    return [file for file in top.rglob("*") if file.is_file()] if top.is_dir() else [top]


def fill(path: str) -> None:
    for file in files(path):
        shutil.copyfile(file, os.devnull)


def drop(path: str) -> None:
    for file in files(path):
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
