"""The parts of `table_priors` that depend on `group_by`. A macro's columns are fixed, so these are written as it binds.

`_rows` and `_classes` are tables of the macro. Keys stay in DuckDB, with their types; Python sees only their ranks.
"""

import json
from collections.abc import Collection, Sequence

from stream_priors.errors import UsageError
from stream_priors.rules.option_checks import columns


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def refuse_output_names(keys: Sequence[str], outputs: Collection[str]) -> None:
    for key in keys:
        if key.lower() in outputs:  # DuckDB's names ignore case
            raise UsageError(f"--by {key!r} has the name of an output column; rename that column")


def keys_of(group_by: str) -> tuple[str, ...]:
    """From a JSON list that holds the argument."""
    [given] = json.loads(group_by)
    return () if given is None else columns("--by", given)


def sums_query(sums: str, group_by: str) -> str:
    """The `sums` for each label in each group."""
    keys = list(map(identifier, keys_of(group_by)))
    grouped = ", ".join([*keys, "_label"])
    numbers = [f"{as_integer(key)} AS _number{at}" for at, key in enumerate(keys)]
    order = ", ".join(f"_number{at} ASC NULLS LAST, {key} ASC NULLS LAST" for at, key in enumerate(keys))
    rank = f"dense_rank() OVER (ORDER BY {order}) - 1" if keys else "NULL"
    summed = f"SELECT {', '.join([grouped, sums, *numbers])} FROM _rows GROUP BY {grouped}"
    return f"SELECT *, ({rank})::BIGINT AS _group FROM ({summed})"


def as_integer(key: str) -> str:
    """NULL unless the key is text that is all integers, which is how `scan_priors` gives an integer key."""
    number = f"TRY_CAST({key}::VARCHAR AS HUGEINT)"
    fits = f"bool_and({number}::VARCHAR IS NOT DISTINCT FROM {key}::VARCHAR) OVER ()"
    return f"CASE WHEN typeof({key}) = 'VARCHAR' AND {fits} THEN {number} END"


def classes_query(fields: str, group_by: str) -> str:
    """The `fields` of each class, which are a JSON list, after its group's keys."""
    keys, names = keys_of(group_by), json.loads(fields)
    refuse_output_names(keys, names)
    selected = ", ".join([*map(identifier, keys), *(f'_class."{name}" AS "{name}"' for name in names)])
    if not keys:
        return f"SELECT {selected} FROM _classes"
    groups = f"SELECT DISTINCT ON (_group) _group, {', '.join(map(identifier, keys))} FROM _sums"
    return f"SELECT {selected} FROM _classes JOIN ({groups}) ON _group = _class.group ORDER BY _place"
