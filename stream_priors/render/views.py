"""What a person sees of an estimate, before it is laid out for a terminal or a notebook."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from operator import add
from typing import NamedTuple

from stream_priors.model.counts import Label, Strata, Stratum
from stream_priors.results.estimate import Estimate, masses
from stream_priors.results.formulas import Formulas
from stream_priors.rules.values import spelling


class Section(NamedTuple):
    title: str
    rows: Sequence[Sequence[str]]
    bars: Sequence[float] = ()  # from 0 to 1, aligned with `rows`
    note: str = ""


class View(NamedTuple):
    """Its text is raw. Each layout escapes it in its own way."""

    header: Sequence[str]
    text_columns: Sequence[int]  # aligned left, and cut to fit; the others hold numbers
    sections: Sequence[Section]
    footer: Sequence[str]
    optional: int = 0  # how many of the last columns a narrow terminal may leave out


def estimate_view(estimate: Estimate, top: int) -> View:
    table, formulas, summary = estimate.table, estimate.formulas(), estimate.summary()
    texts = [estimate.label, *(() if table.names is None else ["name"])]
    middle = ["weight", "prior"] if estimate.weighted else ["prior", f"{estimate.confidence * 100:.12g}% interval"]
    header = [*texts, "count", *middle, formulas.names[-1].replace("_", " ")]
    sections = [class_section(estimate, formulas, table.overall, "", top)]
    groups = Strata.of(table.groups)
    largest = [groups[at] for at in sorted(ranked(list(map(add, groups.totals, groups.missing)), top))]
    for group in estimate.listed(largest):
        title = f"{key_text(zip(table.by, group.key, strict=True))}: {totals_text(group)}"
        sections.append(class_section(estimate, formulas, group, title, top))
    facts = [totals_text(table.overall), plural(len(table.labels), "class", "classes")]
    facts += ["multi-label"] * table.multi_label + [f"alpha {estimate.alpha:g}"] * bool(estimate.alpha)
    facts += [plural(len(table.groups), "group")] * bool(table.by)
    if summary.imbalance is not None:
        facts += [f"entropy {summary.entropy:.4g} nats", f"imbalance {amount(summary.imbalance)}"]
    footer = [*filter(None, [more(len(table.groups) - len(largest), "group")]), ", ".join(facts)]
    return View(header, range(len(texts)), sections, footer, optional=1 if estimate.weighted else 2)


def class_section(estimate: Estimate, formulas: Formulas, stratum: Stratum, title: str, top: int) -> Section:
    table, sizes = estimate.table, masses(stratum)
    order = ranked(sizes, top)
    rows = []
    for at in order:
        count, position = stratum.counts[at], stratum.classes[at]
        if stratum.weights is None:
            _, prior, lower, upper, balance = formulas.fields(count, stratum.total)
            middle = [share(prior), "-" if lower is None else f"{share(lower)} - {share(upper)}"]
        else:
            _, weight, prior, _, _, balance = formulas.weighted_fields(count, sizes[at], stratum.total_weight or 0.0)
            middle = [amount(weight), share(prior)]
        name = [] if table.names is None else [table.names[position] or ""]
        rows.append([shown(table.labels[position]), *name, f"{count:,}", *middle, amount(balance)])
    bars = [sizes[at] and sizes[at] / sizes[order[0]] for at in order]
    return Section(title, rows, bars, more(len(sizes) - len(order), "class", "classes"))


def ranked(sizes: Sequence[float], top: int) -> list[int]:
    """The positions of the largest sizes, ties in their own order."""
    return nlargest(top or len(sizes), range(len(sizes)), key=sizes.__getitem__)


def totals_text(stratum: Stratum) -> str:
    weight = "" if stratum.total_weight is None else f" of weight {amount(stratum.total_weight)}"
    return f"{plural(stratum.total, 'labelled row')}{weight}, {stratum.missing:,} missing"


def key_text(key: Iterable[tuple[str, Label | None]]) -> str:
    return ", ".join(f"{name} = {shown(value)}" for name, value in key)


def shown(label: Label | None) -> str:
    """Text that would be invisible, or pass for a missing value, is put in quotes."""
    if label is None:
        return "(missing)"
    text = spelling(label)
    return f'"{text}"' if text in ("", "(missing)") or " " in (text[0], text[-1]) else text


def share(value: float | None) -> str:
    """Four decimals, or as many as tell a rare class from 0 and a common one from 1."""
    if value is None:
        return "-"
    if 0 < value < 0.001:
        return f"{value:.2e}"
    return next(text for digits in range(4, 18) if (text := f"{value:.{digits}f}")[0] == "0" or value >= 1)


def amount(value: float | None) -> str:
    if value is None:
        return "-"
    if value >= 1e15 or 0 < value < 0.01:
        return f"{value:.2e}"
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3f}"


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def more(count: int, one: str, many: str = "") -> str:
    return f"... and {plural(count, f'more {one}', many and f'more {many}')}" if count else ""
