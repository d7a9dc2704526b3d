"""What only a whole scan can say of a label's shape: whether lists are sets, and which classes 0/1 cells stand for."""

from collections.abc import Mapping, Sequence

from stream_priors.errors import DataError, not_a_set, too_many_classes
from stream_priors.messages import option, quote
from stream_priors.model.options import Options, ReadSpec
from stream_priors.readers.tasks import KeyTypes
from stream_priors.results.entries import Entries
from stream_priors.results.totals import TracedTally
from stream_priors.rules.columns import is_pattern
from stream_priors.rules.kinds import SpelledColumn, drop_missing
from stream_priors.rules.labels import cached_relabel, is_fraction
from stream_priors.rules.values import normalize_text

Tallies = Mapping[KeyTypes, TracedTally]


def check_sets(parts: Sequence[Entries], tallies: Tallies, spec: ReadSpec) -> None:
    """Refuses lists that were taken for sets, if they look like something else. `parts` are not yet relabelled."""
    values: set[str] = set()
    for part, key_types in zip(parts, tallies, strict=True):
        relabel, kind = cached_relabel(spec, key_types.label.names), key_types.label.kind
        texts = [text for text in drop_missing(part.label.values.texts) if relabel.rename(text, kind) is not None]
        if fraction := next((text for text in texts if is_fraction(text, key_types.label)), None):
            raise not_a_set(quote(spec.label), f"they hold fractions, such as {fraction}")
        values.update(texts)
    if values in ({"0", "1"}, {"false", "true"}):
        raise not_a_set(quote(spec.label), f"they hold just {' and '.join(sorted(values))}")
    elements = sum(traced.tally.elements for traced in tallies.values())
    repeats = sum(traced.tally.repeats for traced in tallies.values())
    if 5 * repeats > elements:
        raise not_a_set(quote(spec.label), f"{repeats / elements:.0%} of their elements are repeats within a row")


def vector_entries(parts: Sequence[Entries], tallies: Tallies, options: Options) -> list[Entries]:
    """Position k is class k, or the k-th of `--classes`."""
    sources: dict[int, str] = {}  # the first with each length
    for part, traced in zip(parts, tallies.values(), strict=True):
        lengths = {at: length for at, length, state in decoded(part) if state == "length"}
        for key in sorted(map(part.label.positions.index, lengths)):
            sources.setdefault(lengths[part.label.positions[key]], traced.source_of(key))
    size = len(options.classes) if options.classes else next(iter(sources), 0)
    if other := next(((length, source) for length, source in sources.items() if length != size), None):
        expected = t"{option('classes')} lists {size:,}" if options.classes else f"one in {sources[size]} has {size:,}"
        raise DataError(
            t"a vector in column {quote(options.read.label)} has length {other[0]:,}, but {expected}",
            t"If the lists are not multi-hot vectors, pass {option('lists', 'set')} or {option('lists', 'items')}",
            path=other[1],
        )
    if size > options.max_classes:
        raise too_many_classes(options.max_classes)
    classes = (
        SpelledColumn("cell", options.classes)
        if options.classes
        else SpelledColumn("integer", [*map(str, range(size))])
    )
    return [with_class_names(part, classes) for part in parts]


def column_entries(parts: Sequence[Entries], tallies: Tallies, spec: ReadSpec) -> tuple[list[Entries], list[str]]:
    """Also returns the classes in order. A pattern may match other columns in each file."""
    matched = [
        [None if name in key_types.absent and is_pattern(name) else normalize_text(name) for name in key_types.columns]
        for key_types in tallies
    ]
    order = list(dict.fromkeys(name for own in sorted(matched, key=len, reverse=True) for name in drop_missing(own)))
    entries = [with_class_names(part, SpelledColumn("string", own)) for part, own in zip(parts, matched, strict=True)]
    for part, own, traced in zip(parts, matched, tallies.values(), strict=True):
        for name in sorted(set(order).difference(own)):
            if not spec.allow_missing_columns:
                raise DataError(
                    t"no column {quote(name)}, which {option('label_columns')} matches in other files",
                    t"To take its cells as missing here, pass {option('allow_missing_columns', True)}",
                    path=traced.sources[0],
                )
            entries.append(missing_throughout(part, name))
    return entries, order


def decoded(part: Entries) -> list[tuple[int, int, str]]:
    """The place of each of the label's values, and what `read_entry` makes of it."""
    from stream_priors.kernels.count.indicators import read_entry

    return [(at, *read_entry(int(text))) for at, text in enumerate(part.label.values.texts) if text is not None]


def with_class_names(part: Entries, classes: SpelledColumn) -> Entries:
    """Lists every class, seen or not."""
    texts: list[str | None] = [None] * len(part.label.values.texts)
    missing_cells = []
    for at, position, state in decoded(part):
        if state != "length":
            texts[at] = classes.texts[position]
        if state == "unknown":
            missing_cells.append(at)
    label = part.label._replace(values=SpelledColumn(classes.kind, [*texts, *classes.texts]))
    return part._replace(label=label, missing_cells=missing_cells)


def missing_throughout(part: Entries, name: str) -> Entries:
    """A missing cell of this class for each of the rows of `part`."""
    texts = [name if at == part.labelled_rows else None for at in range(len(part.label.values.texts))]
    label = part.label._replace(values=SpelledColumn("string", texts))
    return part._replace(label=label, missing_rows=None, labelled_rows=None, missing_cells=[texts.index(name)])
