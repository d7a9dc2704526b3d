"""The picture of a correction: counted against corrected, and then the groups."""

from matplotlib.figure import Figure

from stream_priors.model.columns import Coded
from stream_priors.render.pictures.canvas import BLUE, GREY
from stream_priors.render.pictures.charts import Bars, Series, draw_bars, rows_height
from stream_priors.render.pictures.reports import MOST_PAIRS_OF_BARS, MOST_SERIES, Panel, figure_of, groups_panel
from stream_priors.render.views import class_text, ranked
from stream_priors.results.correct import Corrected


def correction_picture(corrected: Corrected) -> Figure:
    """The classes that are largest on either side."""
    table, (priors, *_) = corrected.predicted.table, corrected.shares
    counted, prior, lower, upper = (Coded(own[0].tolist()) for own in (corrected.uncorrected, *corrected.shares))
    shown = ranked([max(counted.at(at) or 0, prior.at(at)) for at in range(prior.size)], MOST_PAIRS_OF_BARS)
    shown.sort(key=prior.at, reverse=True)
    names = [class_text(corrected.truth.table, corrected.classes[at]) for at in shown]
    sets = [
        Bars("counted", GREY, list(map(counted.at, shown))),
        Bars("corrected", BLUE, *(list(map(own.at, shown)) for own in (prior, lower, upper))),
    ][all(counted.at(at) is None for at in shown) :]
    title = f"{corrected.truth.label}: corrected priors, with {corrected.confidence * 100:.12g}% intervals"
    title += f" ({len(shown)} of {prior.size:,} classes)" * (len(shown) < prior.size)
    parts = [Panel(title, rows_height(len(shown), 0.42), lambda axes: draw_bars(axes, names, sets))]
    if len(priors) > 1:
        series = [Series(name, Coded(priors[1:, at].tolist()).to_list()) for name, at in zip(names, shown, strict=True)]
        keys = dict(zip(table.by, table.groups.keys, strict=True))
        parts.append(groups_panel("Corrected priors", table, keys, series[:MOST_SERIES], table.groups.totals))
    return figure_of(*parts)
