"""The SQL side of the three functions. DuckDB counts and casts; the rules and the formulas stay in Python.

A Python function has one signature, so labels cross as text and are cast back, and options cross as JSON.
Nothing in `priors` has side effects (as `error()` has), or a query could not refer to its alias.
"""

import json
from collections.abc import Iterable, Mapping

from stream_priors.messages import option
from stream_priors.render.report import refuse_output_names
from stream_priors.rules.option_checks import columns
from stream_priors.rules.options import OPTIONS

PREFIX = "_stream_priors_"
SHARES = dict.fromkeys(["prior", "lower", "upper", "class_weight"], "DOUBLE")
FIELDS = {"label": "VARCHAR", "count": "BIGINT", **SHARES}
WEIGHTED = {"label": "VARCHAR", "count": "BIGINT", "weight": "DOUBLE", **SHARES}
GROUPED = {"group": "UINTEGER", **WEIGHTED}
SUMS = dict(group="BIGINT", text="VARCHAR", rows="BIGINT", count="BIGINT", weight="DOUBLE", unfit="VARCHAR")

RENAMED = {"group_by": "by", "filters": "where"}  # SQL reserves these words
SCAN_OPTIONS = [*RENAMED, *(name for name in OPTIONS if name not in RENAMED.values())]
EXTRA_COLUMNS = ["names", "pos_weight"]
GROUP_OPTIONS = ["alpha", "confidence", "max_classes"]
TABLE_OPTIONS = [*GROUP_OPTIONS, "min_rows"]


def literal(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def list_of(fields: Mapping[str, str]) -> str:
    return "STRUCT(" + ", ".join(f'"{name}" {kind}' for name, kind in fields.items()) + ")[]"


def optional(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}" := NULL' for name in names)


def entries(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}': \"{name}\"" for name in names)


def either(is_text: str, text: str, value: str) -> str:
    """Unlike a CASE, it has the type of the expression that it picks."""
    return f"struct_extract({{'text': {text}, 'own': {value}}}, CASE WHEN {is_text} THEN 'text' ELSE 'own' END)"


def classes_of(function: str, fields: Mapping[str, str], sample: str, options: str, arguments: str) -> str:
    """A call that gives a list of `fields`. `sample` is any expression of the labels' type."""
    # An ENUM may lack a label's normal form, or a class that is listed.
    own = either(f"typeof({sample}) = 'VARCHAR' OR typeof({sample}) LIKE 'ENUM(%)'", "NULL::VARCHAR", sample)
    classes = f"'classes': classes::VARCHAR[], 'cast_classes': cast_to_type(classes, [{own}])::VARCHAR[]"
    settings = f"to_json({{{options}, {classes}, 'type': typeof({own})}})"
    shape = ", ".join(f"'{name}': {own if name == 'label' else 'NULL::' + kind}" for name, kind in fields.items())
    return f"cast_to_type({PREFIX}{function}({settings}, {arguments}), [{{{shape}}}])"


def aggregate() -> str:
    """The alias of an aggregate spells out its argument, which shows a quoted name at no cost for each row."""
    counted = "alias(histogram(y)), map_keys(histogram(y))::VARCHAR[], map_values(histogram(y))::BIGINT[]"
    classes = classes_of("group_priors", FIELDS, "map_keys(histogram(y))[1]", entries(GROUP_OPTIONS), counted)
    return f"(y, {optional([*GROUP_OPTIONS, 'classes'])}) AS {classes}"


def table(amount: str | None, count: str, weight: str = "NULL", is_fit: str = "true") -> str:
    """An overload of `table_priors`. Each label keeps one unfit amount, for the message."""
    required = ["source", "y", *filter(None, [amount])]
    refused = ["count"] if amount == "weight" else []  # overloads must differ in length
    names = ", ".join(f"['{name}', alias(count({name}))]" for name in [*required[1:], *refused])
    label = either("typeof(y) = 'VARCHAR'", 'y::VARCHAR COLLATE "binary"', "y")  # a collation would merge labels
    sums = f"""count(*) AS _size, TRY_CAST({count} AS BIGINT) AS _count, {weight} AS _weight,
        min(CASE WHEN {is_fit} THEN NULL ELSE coalesce('=' || _amount::VARCHAR, '') END) AS _unfit"""
    arguments = f"""
        (SELECT to_json([{names}]) FROM query_table(source) WHERE false),
        list({{'group': _group, 'text': _label::VARCHAR, 'rows': _size, 'count': _count, 'weight': _weight,
            'unfit': _unfit}} ORDER BY _label ASC)"""
    classes = classes_of("whole_priors", GROUPED, "any_value(_label)", entries(TABLE_OPTIONS), arguments)
    fields = json.dumps(list(WEIGHTED if amount == "weight" else FIELDS))
    return f"""({", ".join(required)}, {optional([*TABLE_OPTIONS, "classes", "group_by", *refused])}) AS TABLE (
        WITH _rows AS NOT MATERIALIZED (
            SELECT {label} AS _label, {amount or "NULL"} AS _amount, * FROM query_table(source)
        ),
        _sums AS (FROM query({PREFIX}sums_query({literal(sums)}, to_json([group_by])))),
        _classes AS (
            SELECT unnest(_list) AS _class, generate_subscripts(_list, 1) AS _place
            FROM (SELECT {classes} AS _list FROM _sums)
        )
        FROM query({PREFIX}classes_query({literal(fields)}, to_json([group_by])))
    )"""


def scanner() -> str:
    names = ["label", *SCAN_OPTIONS, *EXTRA_COLUMNS]
    arguments = f"to_json({{{entries(['source', *names])}}})"
    return f"(source, {optional(names)}) AS TABLE FROM query({PREFIX}scan_query({arguments}))"


WEIGHT, COUNT = "TRY_CAST(_amount AS DOUBLE)", "TRY_CAST(_amount AS BIGINT)"
FIT_WEIGHT = f"{WEIGHT} >= 0 AND {WEIGHT} < 'inf'::DOUBLE"  # DuckDB puts NaN above infinity
FIT_COUNT = f"{COUNT} >= 0 AND {COUNT} = {WEIGHT}"

DEFINITIONS = f"""
CREATE OR REPLACE TEMP MACRO priors{aggregate()};
CREATE OR REPLACE TEMP MACRO scan_priors{scanner()};
CREATE OR REPLACE TEMP MACRO table_priors{table(None, "count(*)")},
    {table("count", f"sum({COUNT})", is_fit=FIT_COUNT)},
    {table("weight", "count(*)", f"sum({WEIGHT})", FIT_WEIGHT)};
"""


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def keys_of(group_by: str) -> tuple[str, ...]:
    """From a JSON list that holds the argument."""
    [given] = json.loads(group_by)
    return () if given is None else columns(option("by"), given)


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
    refuse_output_names(keys, names, in_sql=True)
    selected = ", ".join([*map(identifier, keys), *(f'_class."{name}" AS "{name}"' for name in names)])
    if not keys:
        return f"SELECT {selected} FROM _classes"
    groups = f"SELECT DISTINCT ON (_group) _group, {', '.join(map(identifier, keys))} FROM _sums"
    return f"SELECT {selected} FROM _classes JOIN ({groups}) ON _group = _class.group ORDER BY _place"
