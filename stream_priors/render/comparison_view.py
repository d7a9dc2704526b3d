"""Lays a comparison out for people: the tables of changes, and the one-line verdict."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from stream_priors.model.columns import Columns
from stream_priors.model.counts import CountTable, Key
from stream_priors.render.report import (
    Section,
    TextTable,
    View,
    format_class,
    format_count,
    format_key,
    format_omitted,
    format_share,
    rank_by_size,
    weigh_changes,
)
from stream_priors.results.drift.compare import Drift
from stream_priors.results.drift.pairs import GroupChanges, change_columns, row_columns
from stream_priors.results.drift.references import FEWEST_VALUES

MOST_KEYS = 3  # groups that a line of the footer names
HEADER = "class", "baseline", "current", "change", "", "rows before", "rows now"
TEXT_COLUMNS = 0, 4


def read_row(columns: Columns, at: int) -> dict[str, Any]:
    return {name: column.at(at) for name, column in columns.items()}


def make_comparison_view(drift: Drift, top: int) -> View:
    """Return the overall changes, if they were tested, and those of the first `top` groups that drifted."""
    pairs, method = drift.tested_groups, drift.each_method
    drifted = list(compress(range(len(pairs.drifted)), pairs.drifted))
    shown = drifted[: top or None]
    overall = [make_section(drift.table, drift.overall, 0, top)] if drift.tests_all_rows else []
    if method is None:
        tables = [
            TextTable(HEADER, TEXT_COLUMNS, overall + [make_section(drift.table, pairs, at, top) for at in shown], 2)
        ]
    else:
        reference = "usual" if method.reference == "typical" else method.reference
        header = "class", reference, "this one", "change", "", "expected", "rows"
        rows = row_columns(pairs)
        sections = [make_section(drift.table, pairs, at, top, read_row(rows, at)) for at in shown]
        tables = [TextTable(HEADER, TEXT_COLUMNS, overall, 2), TextTable(header, TEXT_COLUMNS, sections, 2)]

    footer = [
        format_omitted(len(drifted) - len(shown), "drifted group"),
        describe_untested(drift.table, "new", drift.new_groups),
        describe_untested(drift.table, "vanished", drift.vanished_groups),
    ]
    if drift.tests_all_rows and drift.distances["psi"] is not None:
        psi, js_distance, l_infinity = drift.distances.values()
        footer.append(f"PSI {psi:.4g}, Jensen-Shannon distance {js_distance:.4g}, L-infinity {l_infinity:.4g}")
    footer.append(describe_reference(drift))
    tables = [table for table in tables if table.sections]
    return View(tables, list(filter(None, footer)), describe_drift(drift), drift.warnings, is_alarm=drift.drifted)


def make_section(
    table: CountTable, pairs: GroupChanges, group: int, top: int, row_count: Mapping[str, Any] | None = None
) -> Section:
    """Return the rows of one pair. A group shows only what drifted in it.

    A value of `--each` has a `row_count`. Its rows are shown beside those that its reference leads one to expect.
    """

    def format_row(label: str, change: dict[str, Any], rows: int) -> list[str]:
        before = change["baseline_count"] if row_count is None else round((change["baseline_share"] or 0) * rows)
        shares = change["baseline_share"], change["current_share"]
        movement = format_movement(*shares) or change["status"] or "-"
        verdict = format_verdict(change)
        return [label, *map(format_share, shares), movement, verdict, f"{before:,}", f"{change['current_count']:,}"]

    is_overall = not pairs.keys
    start, end = pairs.starts[group : group + 2]
    changes = pairs.shares.part(start, end)
    columns = change_columns(changes)
    before, after = columns["baseline_share"].to_list(), columns["current_share"].to_list()
    order = rank_by_size(weigh_changes(before, after, changes.drifted), top)
    rows = [
        format_row(format_class(table, pairs.classes[start + at]), read_row(columns, at), changes.after_totals[at])
        for at in order
        if is_overall or changes.drifted[at]
    ]
    omitted = (end - start if is_overall else sum(changes.drifted)) - len(rows)

    missing = pairs.missing.part(group, group + 1)
    if is_overall or missing.drifted[0]:
        rows.append(format_row("(missing)", read_row(change_columns(missing), 0), missing.after_totals[0]))
    if row_count and row_count["drifted"]:
        usual, current = row_count["usual"], row_count["current"]
        movement = format_movement(usual, current) or "absent"
        rows.insert(0, ["(number of rows)", "", "", movement, "DRIFT", f"{usual:,}", f"{current:,}"])
    notes = [format_omitted(omitted, "class", "classes")] if omitted else []
    if pairs.tail_drifted[group]:
        notes.append("DRIFT in the rare classes, taken together")
    return Section("" if is_overall else format_key(table, pairs.key(group)), rows, note="; ".join(notes))


def format_movement(before: float | None, after: float | None) -> str:
    """Return a change in percent, or empty text if either side is 0 or unknown."""
    return f"{after / before - 1:+,.1%}" if before and after else ""


def format_verdict(change: Mapping[str, Any]) -> str:
    if change["drifted"]:
        return "DRIFT"
    return "too few rows" if change["too_few_rows"] else ""


def describe_untested(table: CountTable, status: str, keys: Sequence[Key]) -> str:
    """Return the footer's line about the "new" or the "vanished" groups, or empty text if there are none."""
    if not keys:
        return ""
    return f"{format_count(len(keys), f'{status} group')}, not tested: {format_first_keys(table, keys)}"


def format_first_keys(table: CountTable, keys: Sequence[Key]) -> str:
    texts = [format_key(table, key) for key in keys[:MOST_KEYS]]
    if len(keys) > MOST_KEYS:
        texts.append("...")
    return "; ".join(texts)


def describe_reference(drift: Drift) -> str:
    """Return the footer's line about what the values of `--each` were held to."""
    if (method := drift.each_method) is None or drift.lacks_values:
        return ""
    if method.reference == "largest":
        reference = f"the largest, {format_key(drift.table, {method.column: method.largest})}"
    else:
        reference = "the baseline" if method.reference == "baseline" else "the typical one"
    if method.has_variation:
        return f"each value is held to {reference}, allowing for the usual variation"
    return (
        f"each value is held to {reference}; with fewer than {FEWEST_VALUES} values, no usual variation is allowed for"
    )


def describe_drift(drift: Drift) -> str:
    """Return the one-line verdict."""
    overall, pairs, method = drift.overall, drift.tested_groups, drift.each_method
    if method and drift.lacks_values:
        return f"drift: no rows have {method.column} from {method.since} on"
    found = []
    if classes := sum(overall.shares.drifted):
        found.append(f"{classes:,} of {format_count(len(overall.classes), 'class', 'classes')}")
    if overall.tail_drifted[0]:
        found.append("the rare classes together")
    if overall.missing.drifted[0]:
        found.append("the share of missing rows")
    if overall.drifted[0] and not found:
        found.append("the current result, which has no labelled rows")
    groups = format_count(len(pairs.drifted), "group")
    if drifted := list(compress(range(len(pairs.drifted)), pairs.drifted)):
        keys = [pairs.key(at) for at in drifted[: MOST_KEYS + 1]]  # the extra key shows that there are more
        found.append(f"{len(drifted):,} of {groups} ({format_first_keys(drift.table, keys)})")

    all_clear = f"no drift in {groups}" if method else "no drift"
    verdict = "drift in " + ", ".join(found) if found else all_clear
    if drift.untested_groups:
        verdict += f"; {format_count(drift.untested_groups, 'group')} not tested"
    kinds = overall.shares, overall.missing, pairs.shares, pairs.missing, pairs.rows
    if not found and (unclear := sum(changes.too_few_rows.count(1) for changes in kinds)):
        verdict += f"; {format_count(unclear, 'large change')} with too few rows to tell"
    return verdict
