"""The SQL side of the three functions. DuckDB counts and casts; the rules and the formulas stay in Python.

A Python function has one signature, so labels cross as text and are cast back, and options cross as JSON.
Nothing in `priors` has side effects (as `error()` has), or a query could not refer to its alias.
"""

from collections.abc import Iterable, Mapping

from stream_priors.rules.options import OPTIONS

PREFIX = "_stream_priors_"
SHARES = dict.fromkeys(["prior", "lower", "upper", "class_weight"], "DOUBLE")
FIELDS = {"label": "VARCHAR", "count": "BIGINT", **SHARES}
WEIGHTED = {"label": "VARCHAR", "count": "BIGINT", "weight": "DOUBLE", **SHARES}
SUMS = {"text": "VARCHAR", "rows": "BIGINT", "count": "BIGINT", "weight": "DOUBLE", "unfit": "VARCHAR"}

RENAMED = {"group_by": "by", "filters": "where"}  # SQL reserves these words
SCAN_OPTIONS = [*RENAMED, *(name for name in OPTIONS if name not in RENAMED.values())]
EXTRA_COLUMNS = ["names", "pos_weight"]
GROUP_OPTIONS = ["alpha", "confidence", "max_classes"]
TABLE_OPTIONS = [*GROUP_OPTIONS, "min_rows"]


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
    arguments = f"""
        (SELECT to_json([{names}]) FROM query_table(source) WHERE false),
        list({{'text': _label::VARCHAR, 'rows': _rows, 'count': _count, 'weight': _weight, 'unfit': _unfit}}
            ORDER BY _label)"""
    classes = classes_of("whole_priors", WEIGHTED, "any_value(_label)", entries(TABLE_OPTIONS), arguments)
    return f"""({", ".join(required)}, {optional([*TABLE_OPTIONS, "classes", *refused])}) AS TABLE (
        SELECT {", ".join(f'_class."{name}"' for name in (WEIGHTED if amount == "weight" else FIELDS))}
        FROM (SELECT unnest({classes}) AS _class FROM (
            SELECT {label} AS _label, count(*) AS _rows, TRY_CAST({count} AS BIGINT) AS _count, {weight} AS _weight,
                min(CASE WHEN {is_fit} THEN NULL ELSE coalesce('=' || {amount or "NULL"}::VARCHAR, '') END) AS _unfit
            FROM query_table(source) GROUP BY 1
        ))
    )"""


def scanner() -> str:
    names = [*SCAN_OPTIONS, *EXTRA_COLUMNS]
    arguments = f"to_json({{{entries(['source', 'label', *names])}}})"
    return f"(source, label, {optional(names)}) AS TABLE FROM query({PREFIX}scan_query({arguments}))"


WEIGHT, COUNT = "TRY_CAST(weight AS DOUBLE)", "TRY_CAST(count AS BIGINT)"
FIT_WEIGHT = f"{WEIGHT} >= 0 AND {WEIGHT} < 'inf'::DOUBLE"  # DuckDB puts NaN above infinity
FIT_COUNT = f"{COUNT} >= 0 AND {COUNT} = TRY_CAST(count AS DOUBLE)"

DEFINITIONS = f"""
CREATE OR REPLACE TEMP MACRO priors{aggregate()};
CREATE OR REPLACE TEMP MACRO scan_priors{scanner()};
CREATE OR REPLACE TEMP MACRO table_priors{table(None, "count(*)")},
    {table("count", f"sum({COUNT})", is_fit=FIT_COUNT)},
    {table("weight", "count(*)", f"sum({WEIGHT})", FIT_WEIGHT)};
"""
