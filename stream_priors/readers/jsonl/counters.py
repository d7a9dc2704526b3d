"""Keeps the counters of a JSON Lines split: one for each combination of types that its rows have.

A key's values can change type from line to line, while a counter takes one type for each column.
"""

from collections.abc import Iterable
from functools import lru_cache

from stream_priors.errors import DataError, RowError
from stream_priors.kernels.count.counter import Counter
from stream_priors.kernels.count.tally import Tally
from stream_priors.kernels.jsonl.values import JsonColumn, Values
from stream_priors.messages import quote
from stream_priors.readers.count_plan import Count, CountPlan, Shape
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileTask, KeyTypes, add_tally
from stream_priors.rules.columns import uncountable_error
from stream_priors.rules.values import ColumnType, spell_label

# The type for each kind of value that the kernel reports. A "cell" takes the type of the values that it is added to.
TYPES = {
    "string": ColumnType("string"),
    "integer": ColumnType("integer", "integer", "signed"),
    "float": ColumnType("float", "float", "float"),
    "boolean": ColumnType("boolean", "boolean", "unsigned"),
    "long": ColumnType("cell"),
    "null": ColumnType("cell"),
}


class Counters:
    """The counters of one split. The kernel calls `start`, `finish` and `describe_error` as it reads the lines."""

    def __init__(self, task: FileTask, names: Iterable[str]) -> None:
        spec = task.request.spec
        self.task = task
        self.columns = {name: Values(decode_token, name == spec.label or name in spec.by) for name in names}
        self.in_progress: list[tuple[KeyTypes, Count]] = []
        self.tallies: dict[KeyTypes, Tally] = {}

    def start(self) -> tuple[Counter, tuple[JsonColumn, ...]]:
        """Return a new counter for the types that the columns have now, and the Columns that it reads."""

        def open_column(name: str, _: bool) -> JsonColumn:
            columns.append(JsonColumn(self.columns[name]))
            return columns[-1]

        columns: list[JsonColumn] = []
        try:
            plan = cached_count_plan(self.task.request, tuple((name, self.shape_of(name)) for name in self.columns))
            count = plan.start(open_column, self.task.max_classes, self.task.control.halt)
        except DataError as error:
            raise RowError(error.message, 0) from None
        self.in_progress.append((plan.key_types, count))
        return count.counter, tuple(columns)

    def shape_of(self, name: str) -> Shape:
        """Return the Shape of a column's current values. Raise if they are objects."""
        kind, depth = self.columns[name].run_type()
        if kind == "object":
            raise uncountable_error(name, f"it holds an object; name one of its keys, as {name}.KEY")
        return Shape(TYPES[kind], depth)

    def finish(self) -> None:
        """End every count in progress, and add its tally to `tallies`."""
        for key_types, count in self.in_progress:
            add_tally(self.tallies, key_types, count.finish())
        self.in_progress.clear()

    def describe_error(self, line: bytes) -> str:
        """Return the error message for a line that is not one JSON object."""
        import orjson

        try:
            orjson.loads(line)
            cause = ""
        except orjson.JSONDecodeError as error:
            cause = f" ({error.msg}, at character {error.pos + 1})"
        return f"{quote(line.decode(errors='replace').strip())} is not one whole JSON object{cause}"


@lru_cache(maxsize=64)
def cached_count_plan(request: Request, shapes: tuple[tuple[str, Shape], ...]) -> CountPlan:
    """Return the CountPlan for these shapes, which splits and files can share."""
    return CountPlan(request, dict(shapes))


def decode_token(token: bytes) -> bytes:
    """Return the plain spelling of a quoted string or a float. Raise ValueError if it is malformed."""
    import orjson

    if not token.startswith(b'"'):
        return spell_label(float(token)).encode()
    try:
        return str(orjson.loads(token)).encode()
    except orjson.JSONDecodeError as error:
        raise ValueError(
            f"the string {quote(token[1:-1].decode(errors='replace'))} is not sound ({error.msg})"
        ) from None
