"""Finds how a CSV is quoted, by reading it in one dialect after another until the whole of it is well-formed.

Only a fault or a doubt leads to a second reading, so a clean file is read once.
"""

from functools import lru_cache

from stream_priors.errors import DataError
from stream_priors.model.csv_layout import Dialect
from stream_priors.model.options import CsvOptions
from stream_priors.readers.csv.faults import Fault, hidden_rows
from stream_priors.readers.csv.splits import Reading


@lru_cache(maxsize=8)
def dialects_for(options: CsvOptions) -> tuple[Dialect, ...]:
    """Those that the options allow, in the order in which they are tried."""
    quote = '"' if options.quote is None else options.quote
    escape = options.escape if options.escape and options.escape != quote else ""  # a quote escapes itself anyway
    standard = Dialect(quote, escape, bool(escape), options.comment or "")
    unquoted = standard._replace(quote="", doubted_quote=quote)
    if escape or not quote:
        return (standard, unquoted) if options.quote is None else (standard,)
    backslashed, lenient = standard._replace(escape="\\"), standard._replace(is_lenient=True)
    return (standard, backslashed, unquoted, lenient) if options.quote is None else (lenient, backslashed)


class DialectSearch:
    """The dialects that are still worth trying on one file, and what the others gave."""

    def __init__(self, options: CsvOptions, is_pipe: bool) -> None:
        self.untried = list(dialects_for(options)[: 1 if is_pipe else None])
        self.is_pipe, self.is_first = is_pipe, True
        self.best: Reading | None = None
        self.error: DataError | None = None  # of the dialect that got furthest
        self.furthest = 0

    def take_refusal(self, error: DataError) -> None:
        """The dialect gave the first rows no layout."""
        self.error, self.is_first = self.error or error, False

    def take(self, reading: Reading) -> None:
        findings = reading.findings
        if reading.fault is not None:
            self.take_fault(reading.fault)
        elif self.is_pipe and findings.may_hide_rows:
            raise hidden_rows(findings.joined_line).error()
        else:
            self.best = min(self.best or reading, reading, key=flaws)
            self.untried = [dialect for dialect in self.untried if may_do_better(dialect, reading)]
        if not findings.has_seen_quote and reading.layout.dialect.quote:  # then all dialects agree
            self.untried = []
        self.is_first = False

    def take_fault(self, fault: Fault) -> None:
        was_hidden = self.best is not None and self.best.findings.may_hide_rows
        if not fault.is_malformed and (self.is_first or was_hidden):
            raise fault.error()
        if self.error is None or (fault.lines > self.furthest and not fault.is_wrong_guess):
            self.error, self.furthest = fault.error(), fault.lines

    def winner(self) -> Reading | None:
        """None if the file has no rows."""
        if self.best is None and self.error is not None:
            raise self.error
        return self.best


def flaws(reading: Reading) -> tuple[int, bool]:
    return reading.findings.bad_lines, reading.findings.may_hide_rows


def may_do_better(dialect: Dialect, reading: Reading) -> bool:
    """`--skip-bad-rows` must not leave out rows that another dialect explains."""
    findings = reading.findings
    if not dialect.quote:
        return findings.may_hide_rows or findings.bad_rows > 0
    return bool(dialect.escape) and findings.has_seen_backslash and findings.bad_rows > 0
