"""JSON Lines has no header, so the keys of a file's first lines stand in for one."""

from collections.abc import Callable
from typing import cast

from stream_priors.errors import DataError
from stream_priors.kernels.jsonl.lines import Lines
from stream_priors.kernels.jsonl.parser import Parser
from stream_priors.kernels.jsonl.rows import Rows
from stream_priors.model.files import OpenFile
from stream_priors.readers.jsonl.keys import KeyFinder
from stream_priors.readers.request import Request
from stream_priors.readers.text.start import BYTE_ORDER_MARK, refuse_other_formats
from stream_priors.rules.fields import Path

SAMPLES = 64 << 10, 1 << 20, 16 << 20, 64 << 20  # tried in turn, until one holds a whole line
AN_ARRAY = "it holds a JSON array, not JSON Lines; put each object on a line of its own, as jq -c '.[]' does"


class InMemory:
    """Bytes in memory, as much of an OpenFile as a kernel needs."""

    descriptor = -1

    def __init__(self, text: bytes) -> None:
        self.text = memoryview(text)

    def read_into(self, buffer: memoryview, offset: int) -> int:
        piece = self.text[offset : offset + len(buffer)]
        buffer[: len(piece)] = piece
        return len(piece)


def first_keys(head: Callable[[int], bytes], request: Request) -> list[Path]:
    """`head` gives so many bytes from the start of the text. Bad lines are left to the count."""
    text, finder = first_lines(head), KeyFinder(request, {})
    Rows(Lines(cast(OpenFile, InMemory(text)), 0, len(text)), Parser((), finder), None, True).count()
    return list(finder.paths)


def first_lines(head: Callable[[int], bytes]) -> bytes:
    for size in SAMPLES:
        sample = head(size)
        refuse_other_formats(sample)
        text = sample.removeprefix(BYTE_ORDER_MARK).lstrip()
        if text.startswith(b"["):
            raise DataError(AN_ARRAY)
        if len(sample) < size or b"\n" in text:
            break
    return text
