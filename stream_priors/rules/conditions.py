"""Parses a test such as `score >= 0.5` or `topic in (a, b)` into a Condition. `filters.py` applies it to values."""

import re
from typing import cast

from stream_priors.errors import UsageError
from stream_priors.kernels.text.values import exact_moment, exact_number
from stream_priors.messages import option
from stream_priors.model.options import Condition, Operand, Operator
from stream_priors.rules.values import normalize_text, period_start

COLUMN = r"""("[^"]+"|`[^`]+`|[^=<>]*?[^=<>\s])"""
COMPARISON = rf"(?s){COLUMN}\s*+(!=|<>|<=|>=|==|=|<|>)\s*+(?![=<>])(.+)"
MEMBERSHIP = rf"(?is){COLUMN}\s++(not\s++in|in)\s*+\((.+)\)"
ITEM = r"""\s*+('(?:[^']|'')*+'|"(?:[^"]|"")*+"|[^\s,'"][^,]*+)\s*+,"""
QUOTED_TEXT = r"""'[^']*'|"[^"]*\""""
SECOND_TEST = r"""(?i)['"\s)](and|or)\s+[^=<>]+([=<>]|\sin\s*\()"""


def parse_condition(text: str) -> Condition:
    """Parse one test. Raise UsageError if it is malformed, or if it orders by something that has no order."""
    text = normalize_text(text).strip()
    test = option("where", text)
    if not (found := re.fullmatch(MEMBERSHIP, text) or re.fullmatch(COMPARISON, text)):
        raise UsageError(t"{test} is not COL OP VALUE, with OP one of = != < <= > >=, nor COL [not] in (A, B)")
    column, sign, value = found[1], " ".join(found[2].lower().split()), found[3]
    is_list = sign.endswith("in")
    outside_quotes = re.sub(QUOTED_TEXT, "''", text[found.start(3) :])
    if re.search(SECOND_TEST, outside_quotes):
        raise UsageError(t"{test} holds more than one test. Give each by itself, or put the value in quotes")
    if is_list and not re.fullmatch(f"(?:{ITEM})++", value + ","):
        raise UsageError(t"{test} has an empty item or an open quote; write it like (a, 'b, c')")
    items = map(str.rstrip, re.findall(ITEM, value + ",")) if is_list else [value]
    operator = cast(Operator, {"==": "=", "<>": "!="}.get(sign, sign))
    condition = Condition(unquote_name(column), operator, tuple(sorted(set(map(parse_operand, items)))))
    limit = condition.operands[0].text
    if condition.orders and not (exact_number(limit) or exact_moment(limit) or period_start(limit)):
        raise UsageError(t"{test}: {sign} needs a number, or an ISO date such as 2026-01-31")
    return condition


def unquote_name(column: str) -> str:
    """Strip the double quotes or backticks around a column's name, if it has them."""
    return column[1:-1] if len(column) > 2 and column[0] == column[-1] and column[0] in '"`' else column


def parse_operand(value: str) -> Operand:
    """Parse a value that may be in quotes. Inside them, a doubled quote stands for one."""
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return Operand(value[1:-1].replace(value[0] * 2, value[0]), quoted=True)
    return Operand(value)
