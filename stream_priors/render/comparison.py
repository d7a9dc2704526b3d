"""A comparison as a view, as JSON and as rows."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import Any

from stream_priors.render.fields import check_keys
from stream_priors.render.json import array, document, value
from stream_priors.render.views import Section, View, key_text, more, plural, share, shown
from stream_priors.results.drift import Change, Drift, GroupDrift, Key

FORMAT, VERSION = "stream-priors-comparison", 1
MOST_KEYS = 3


def drift_view(drift: Drift, top: int) -> View:
    sections = [change_section(drift, "", drift.classes, [drift.missing], top)]
    drifted = [group for group in drift.groups if group.drifted]
    for group in drifted[: top or None]:
        moved = [change for change in group.classes if change.drifted]
        title = key_text(group.key.items())
        sections.append(change_section(drift, title, moved, [group.missing] * group.missing.drifted, top))
    footer = [
        more(len(drifted) - len(sections) + 1, "drifted group"),
        keys_text("new", drift.new_groups),
        keys_text("vanished", drift.vanished_groups),
    ]
    if drift.psi is not None:
        footer.append(
            f"PSI {drift.psi:.4g}, Jensen-Shannon distance {drift.js_distance:.4g}, L-infinity {drift.l_infinity:.4g}"
        )
    header = ["class", "baseline", "current", "change", "", "rows before", "rows now"]
    return View(header, (0, 4), sections, [*filter(None, footer), verdict(drift, len(drifted))], optional=2)


def change_section(drift: Drift, title: str, classes: Sequence[Change], missing: Sequence[Change], top: int) -> Section:
    def rank(change: Change) -> tuple[bool, float]:
        return change.drifted, max(change.baseline_share or 0, change.current_share or 0)

    first = nlargest(top or len(classes), classes, key=rank)
    rows = [
        [
            shown(change.label) + (f" ({drift.names[change.label]})" if change.label in drift.names else ""),
            share(change.baseline_share),
            share(change.current_share),
            movement(change),
            "DRIFT" if change.drifted else "",
            f"{change.baseline_count:,}",
            f"{change.current_count:,}",
        ]
        for change in (*first, *missing)
    ]
    return Section(title, rows, note=more(len(classes) - len(first), "class", "classes"))


def movement(change: Change) -> str:
    if change.baseline_share and change.current_share:
        return f"{change.current_share / change.baseline_share - 1:+,.1%}"
    return change.status or "-"


def keys_text(status: str, keys: Sequence[Key]) -> str:
    some = "; ".join(key_text(key.items()) for key in keys[:MOST_KEYS]) + "; ..." * (len(keys) > MOST_KEYS)
    return some and f"{plural(len(keys), f'{status} group')}, not tested: {some}"


def verdict(drift: Drift, groups: int) -> str:
    classes = sum(change.drifted for change in drift.classes)
    found = [f"{classes:,} of {plural(len(drift.classes), 'class', 'classes')}"] * bool(classes)
    found += ["the share of missing rows"] * drift.missing.drifted
    found += [f"{groups:,} of {plural(len(drift.groups), 'group')}"] * bool(groups)
    return "drift in " + ", ".join(found) if found else "no drift"


def change_object(drift: Drift, change: Change) -> dict[str, Any]:
    fields = change._asdict()
    label = fields.pop("label")
    if label is None:
        return fields
    return {"label": label, **({"name": drift.names.get(label)} if drift.names else {}), **fields}


def drift_json(drift: Drift) -> Iterator[str]:
    def group_text(group: GroupDrift) -> str:
        classes = [change_object(drift, change) for change in group.classes]
        return value({**group._asdict(), "missing": change_object(drift, group.missing), "classes": classes})

    return document(
        {
            "format": FORMAT,
            "version": VERSION,
            "drifted": drift.drifted,
            "psi": drift.psi,
            "js_distance": drift.js_distance,
            "l_infinity": drift.l_infinity,
            "thresholds": drift.thresholds._asdict(),
            "tests": drift.tests,
            "classes": array(value(change_object(drift, change)) for change in drift.classes),
            "missing": change_object(drift, drift.missing),
            "groups": array(map(group_text, drift.groups)),
            "new_groups": drift.new_groups,
            "vanished_groups": drift.vanished_groups,
            "warnings": array(map(value, drift.warnings)),
        }
    )


def drift_rows(drift: Drift) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Every test: a row for each class and one, with no label, for the missing rows. The overall rows come first."""
    by = list(drift.groups[0].key) if drift.groups else []
    scope = ["scope"] * bool(by)
    check_keys(by, [*scope, *Change._fields])
    overall = ["all"] * len(scope) + [None] * len(by)
    rows = [(*overall, *change) for change in (*drift.classes, drift.missing)]
    for group in drift.groups:
        rows += [("group", *group.key.values(), *change) for change in (*group.classes, group.missing)]
    return [*scope, *by, *Change._fields], rows
