"""Handles labels that are lists, multi-hot vectors or 0/1 columns, once all the files are counted.

Only then is it known whether lists look like sets, and which class each 0/1 cell stands for. Each function's `parts`
are the entries of its `tallies`, in the same order.
"""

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
    """Raise if lists that were assumed to be sets of tags look like something else.

    `parts` must not yet have been through `--missing` and `--map`.
    """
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


def name_vector_classes(parts: Sequence[Entries], tallies: Tallies, options: Options) -> list[Entries]:
    """Label the entries of multi-hot vectors: position k is class k, or the k-th of `--classes`.

    Raise if the vectors differ in length from each other, or from `--classes`.
    """
    sources: dict[int, str] = {}  # the first source with a vector of each length
    for part, traced in zip(parts, tallies.values(), strict=True):
        lengths = {at: length for at, length, state in decode_indicators(part) if state == "length"}
        for key in sorted(map(part.label.positions.index, lengths)):
            sources.setdefault(lengths[part.label.positions[key]], traced.find_source(key))
    size = len(options.classes) if options.classes else next(iter(sources), 0)
    other_length = next((length for length in sources if length != size), None)
    if other_length is not None:
        expected = t"{option('classes')} lists {size:,}" if options.classes else f"one in {sources[size]} has {size:,}"
        raise DataError(
            t"a vector in column {quote(options.read.label)} has length {other_length:,}, but {expected}",
            t"If the lists are not multi-hot vectors, pass {option('lists', 'set')} or {option('lists', 'items')}",
            path=sources[other_length],
        )
    if size > options.max_classes:
        raise too_many_classes(options.max_classes)
    if options.classes:
        classes = SpelledColumn("cell", options.classes)
    else:
        classes = SpelledColumn("integer", list(map(str, range(size))))
    return [name_classes(part, classes) for part in parts]


def name_column_classes(parts: Sequence[Entries], tallies: Tallies, spec: ReadSpec) -> tuple[list[Entries], list[str]]:
    """Label the entries of `--label-columns` with their columns' names. Also return those names in order.

    A pattern may match different columns in each file. Raise if a file lacks one, unless missing columns are allowed.
    """
    matched = [
        [None if name in key_types.absent and is_pattern(name) else normalize_text(name) for name in key_types.columns]
        for key_types in tallies
    ]
    longest_first = sorted(matched, key=len, reverse=True)
    order = list(dict.fromkeys(name for names in longest_first for name in drop_missing(names)))
    entries = [name_classes(part, SpelledColumn("string", names)) for part, names in zip(parts, matched, strict=True)]
    for part, names, traced in zip(parts, matched, tallies.values(), strict=True):
        for name in sorted(set(order).difference(names)):
            if not spec.allow_missing_columns:
                raise DataError(
                    t"no column {quote(name)}, which {option('label_columns')} matches in other files",
                    t"To take its cells as missing here, pass {option('allow_missing_columns', True)}",
                    path=traced.sources[0],
                )
            entries.append(make_missing_entries(part, name))
    return entries, order


def decode_indicators(part: Entries) -> list[tuple[int, int, str]]:
    """Return three things for each of the label's values: its index, a class's position, and that cell's state.

    Where the state is "length", the second is a vector's length.
    """
    from stream_priors.kernels.count.indicators import read_entry

    return [(at, *read_entry(int(text))) for at, text in enumerate(part.label.values.texts) if text is not None]


def name_classes(part: Entries, classes: SpelledColumn) -> Entries:
    """Replace each encoded position with the class at that position. Every class is listed, seen or not."""
    texts: list[str | None] = [None] * len(part.label.values.texts)
    missing_cells = []
    for at, position, state in decode_indicators(part):
        if state != "length":
            texts[at] = classes.texts[position]
        if state == "unknown":
            missing_cells.append(at)
    label = part.label._replace(values=SpelledColumn(classes.kind, [*texts, *classes.texts]))
    return part._replace(label=label, missing_cells=missing_cells)


def make_missing_entries(part: Entries, name: str) -> Entries:
    """Return entries in which the cell of class `name` is missing in every labelled row of `part`."""
    texts = [name if at == part.labelled_rows else None for at in range(len(part.label.values.texts))]
    label = part.label._replace(values=SpelledColumn("string", texts))
    return part._replace(label=label, missing_rows=None, labelled_rows=None, missing_cells=[texts.index(name)])
