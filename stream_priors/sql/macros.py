"""Writes the SQL macros `priors`, `scan_priors` and `table_priors`, and the queries that they expand to.

DuckDB counts and casts, and the macros call Python functions for the label rules and the formulas. Such a function has
one signature, so labels cross as text and are cast back, and options cross as JSON. Nothing in `priors` may have side
effects (as `error()` has), or a query could not refer to its alias.
"""

import json
from collections.abc import Iterable, Mapping

from stream_priors.messages import option
from stream_priors.render.report import refuse_output_names
from stream_priors.rules import option_checks
from stream_priors.rules.options import OPTIONS

PREFIX = "_stream_priors_"  # of the Python functions' names in SQL

# The structs that pass between DuckDB and Python: the SQL type of each field.
SHARES = dict.fromkeys(["prior", "lower", "upper", "class_weight"], "DOUBLE")
CLASS_FIELDS = {"label": "VARCHAR", "count": "BIGINT", **SHARES}
WEIGHTED_FIELDS = {"label": "VARCHAR", "count": "BIGINT", "weight": "DOUBLE", **SHARES}
GROUPED_FIELDS = {"group": "UINTEGER", **WEIGHTED_FIELDS}
SUM_FIELDS = dict(group="BIGINT", text="VARCHAR", rows="BIGINT", count="BIGINT", weight="DOUBLE", unfit="VARCHAR")

RENAMED = {"group_by": "by", "filters": "where"}  # SQL reserves these words
SCAN_OPTIONS = [*RENAMED, *(name for name in OPTIONS if name not in RENAMED.values())]
EXTRA_COLUMNS = ["names", "pos_weight"]
GROUP_OPTIONS = ["alpha", "confidence", "max_classes"]
TABLE_OPTIONS = [*GROUP_OPTIONS, "min_rows"]


def quote_literal(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def write_list_type(fields: Mapping[str, str]) -> str:
    """Return the SQL type of a list of structs with these fields."""
    return "STRUCT(" + ", ".join(f'"{name}" {kind}' for name, kind in fields.items()) + ")[]"


def write_optional_parameters(names: Iterable[str]) -> str:
    """Return a macro's parameters of these names, each NULL by default."""
    return ", ".join(f'"{name}" := NULL' for name in names)


def write_struct_entries(names: Iterable[str]) -> str:
    """Return the entries of a struct that holds each of these parameters under its own name."""
    return ", ".join(f"'{name}': \"{name}\"" for name in names)


def write_choice(is_text: str, text: str, value: str) -> str:
    """Return SQL for `text` if `is_text` holds, or else `value`. Unlike a CASE, it has the type of its choice."""
    return f"struct_extract({{'text': {text}, 'own': {value}}}, CASE WHEN {is_text} THEN 'text' ELSE 'own' END)"


def write_classes_call(function: str, fields: Mapping[str, str], sample: str, options: str, arguments: str) -> str:
    """Return a call of the Python `function`, which gives a list of `fields`, with the labels cast back.

    `sample` is any expression of the labels' type. The function gets its settings as JSON, and then `arguments`.
    """
    # The labels of an ENUM come back as text, because it may lack a label's normal form, or a class that is listed.
    label = write_choice(f"typeof({sample}) = 'VARCHAR' OR typeof({sample}) LIKE 'ENUM(%)'", "NULL::VARCHAR", sample)
    classes = f"'classes': classes::VARCHAR[], 'cast_classes': cast_to_type(classes, [{label}])::VARCHAR[]"
    settings = f"to_json({{{options}, {classes}, 'type': typeof({label})}})"
    shape = ", ".join(f"'{name}': {label if name == 'label' else 'NULL::' + kind}" for name, kind in fields.items())
    return f"cast_to_type({PREFIX}{function}({settings}, {arguments}), [{{{shape}}}])"


def write_priors() -> str:
    """Return the parameters and the body of the aggregate `priors`.

    The alias of an aggregate spells out its argument. That reveals a column name in single quotes, which is a mistake,
    at no cost for each row.
    """
    counted = "alias(histogram(y)), map_keys(histogram(y))::VARCHAR[], map_values(histogram(y))::BIGINT[]"
    classes = write_classes_call(
        "group_priors", CLASS_FIELDS, "map_keys(histogram(y))[1]", write_struct_entries(GROUP_OPTIONS), counted
    )
    return f"(y, {write_optional_parameters([*GROUP_OPTIONS, 'classes'])}) AS {classes}"


def write_table_priors(amount: str | None, count: str, weight: str = "NULL", is_fit: str = "true") -> str:
    """Return one overload of `table_priors`: its parameters and its body.

    `amount` names its third parameter, "count" or "weight", if it has one. `count` and `weight` are the aggregates to
    take for each label, and `is_fit` tests a row's amount. Each label keeps one unfit amount, for the error message.
    """
    columns = ["y"] if amount is None else ["y", amount]
    # Overloads must differ in length, so the one with `weight` also has a `count`, which is refused if it is given.
    refused = ["count"] if amount == "weight" else []
    names = ", ".join(f"['{name}', alias(count({name}))]" for name in [*columns, *refused])
    # Any other collation could merge labels.
    label = write_choice("typeof(y) = 'VARCHAR'", 'y::VARCHAR COLLATE "binary"', "y")
    sums = f"""count(*) AS _size, TRY_CAST({count} AS BIGINT) AS _count, {weight} AS _weight,
        min(CASE WHEN {is_fit} THEN NULL ELSE coalesce('=' || _amount::VARCHAR, '') END) AS _unfit"""
    arguments = f"""
        (SELECT to_json([{names}]) FROM query_table(source) WHERE false),
        list({{'group': _group, 'text': _label::VARCHAR, 'rows': _size, 'count': _count, 'weight': _weight,
            'unfit': _unfit}} ORDER BY _label ASC)"""
    classes = write_classes_call(
        "whole_priors", GROUPED_FIELDS, "any_value(_label)", write_struct_entries(TABLE_OPTIONS), arguments
    )
    fields = json.dumps(list(WEIGHTED_FIELDS if amount == "weight" else CLASS_FIELDS))
    optional = write_optional_parameters([*TABLE_OPTIONS, "classes", "group_by", *refused])
    return f"""(source, {", ".join(columns)}, {optional}) AS TABLE (
        WITH _rows AS NOT MATERIALIZED (
            SELECT {label} AS _label, {amount or "NULL"} AS _amount, * FROM query_table(source)
        ),
        _sums AS (FROM query({PREFIX}sums_query({quote_literal(sums)}, to_json([group_by])))),
        _classes AS (
            SELECT unnest(_list) AS _class, generate_subscripts(_list, 1) AS _place
            FROM (SELECT {classes} AS _list FROM _sums)
        )
        FROM query({PREFIX}classes_query({quote_literal(fields)}, to_json([group_by])))
    )"""


def write_scan_priors() -> str:
    """Return the parameters and the body of the table macro `scan_priors`."""
    names = ["label", *SCAN_OPTIONS, *EXTRA_COLUMNS]
    arguments = f"to_json({{{write_struct_entries(['source', *names])}}})"
    return f"(source, {write_optional_parameters(names)}) AS TABLE FROM query({PREFIX}scan_query({arguments}))"


WEIGHT, COUNT = "TRY_CAST(_amount AS DOUBLE)", "TRY_CAST(_amount AS BIGINT)"
FIT_WEIGHT = f"{WEIGHT} >= 0 AND {WEIGHT} < 'inf'::DOUBLE"  # DuckDB puts NaN above infinity
FIT_COUNT = f"{COUNT} >= 0 AND {COUNT} = {WEIGHT}"

DEFINITIONS = f"""
CREATE OR REPLACE TEMP MACRO priors{write_priors()};
CREATE OR REPLACE TEMP MACRO scan_priors{write_scan_priors()};
CREATE OR REPLACE TEMP MACRO table_priors{write_table_priors(None, "count(*)")},
    {write_table_priors("count", f"sum({COUNT})", is_fit=FIT_COUNT)},
    {write_table_priors("weight", "count(*)", f"sum({WEIGHT})", FIT_WEIGHT)};
"""


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def parse_group_by(group_by: str) -> tuple[str, ...]:
    """Return the group keys, from a JSON list whose one item is the `group_by` argument."""
    [given] = json.loads(group_by)
    return () if given is None else option_checks.columns(option("by"), given)


def write_sums_query(sums: str, group_by: str) -> str:
    """Return a query for the `sums` of each label in each group. `_group` numbers the groups in order, from 0."""
    keys = list(map(quote_identifier, parse_group_by(group_by)))
    grouped = ", ".join([*keys, "_label"])
    numbers = [f"{write_integer_key(key)} AS _number{at}" for at, key in enumerate(keys)]
    order = ", ".join(f"_number{at} ASC NULLS LAST, {key} ASC NULLS LAST" for at, key in enumerate(keys))
    rank = f"dense_rank() OVER (ORDER BY {order}) - 1" if keys else "NULL"
    summed = f"SELECT {', '.join([grouped, sums, *numbers])} FROM _rows GROUP BY {grouped}"
    return f"SELECT *, ({rank})::BIGINT AS _group FROM ({summed})"


def write_integer_key(key: str) -> str:
    """Return SQL for a key as an integer if its column is text that is all integers, or else for NULL.

    `scan_priors` gives an integer key as such text, and it should still sort as a number.
    """
    number = f"TRY_CAST({key}::VARCHAR AS HUGEINT)"
    fits = f"bool_and({number}::VARCHAR IS NOT DISTINCT FROM {key}::VARCHAR) OVER ()"
    return f"CASE WHEN typeof({key}) = 'VARCHAR' AND {fits} THEN {number} END"


def write_classes_query(fields: str, group_by: str) -> str:
    """Return a query for each class's group keys and then its `fields`, which are a JSON list of names."""
    keys, names = parse_group_by(group_by), json.loads(fields)
    refuse_output_names(keys, names, in_sql=True)
    selected = ", ".join([*map(quote_identifier, keys), *(f'_class."{name}" AS "{name}"' for name in names)])
    if not keys:
        return f"SELECT {selected} FROM _classes"
    groups = f"SELECT DISTINCT ON (_group) _group, {', '.join(map(quote_identifier, keys))} FROM _sums"
    return f"SELECT {selected} FROM _classes JOIN ({groups}) ON _group = _class.group ORDER BY _place"
