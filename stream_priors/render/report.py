"""What every command's answer offers, and the formats that take it. A writer loads only when it is asked for."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from stream_priors.model.columns import Columns
from stream_priors.render.files import PICTURES
from stream_priors.render.text import Screen
from stream_priors.render.views import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Report(Protocol):
    def view(self, top: int) -> View:
        """For people, with at most `top` classes or groups in a table; 0 for all."""

    def document(self) -> Mapping[str, Any]:
        """The JSON's members. A long list of objects is given as Objects."""

    def rows(self) -> Iterable[Columns]:
        """For CSV, Parquet and frames, in at least one batch."""

    def picture(self) -> Figure: ...


def report_bytes(report: Report, format: str, screen: Screen) -> Iterator[bytes]:
    if format == "json":
        from stream_priors.render.json import document

        return document(report.document())
    if format == "csv":
        from stream_priors.render.csv import csv_lines

        return csv_lines(report.rows())
    if format == "parquet":
        from stream_priors.render.arrow import parquet, record_batches

        return parquet(record_batches(report.rows()))
    if format in PICTURES:
        from stream_priors.render.html import page_html
        from stream_priors.render.pictures.canvas import picture_bytes

        picture = picture_bytes(report.picture(), "png" if format == "png" else "svg")
        return iter([page_html(report.view(screen.top), picture.decode()).encode() if format == "html" else picture])
    return view_bytes(report.view(screen.top), screen)


def view_bytes(view: View, screen: Screen) -> Iterator[bytes]:
    from stream_priors.render.terminal import view_lines

    return iter(["".join(view_lines(view, screen)).encode(screen.encoding)])
