"""Skips the parts of JSON's grammar that are not inlined; the rest are in tokens.pxd.

Each function takes where something starts, and returns where it ends, or NULL if it is malformed. They read the line,
and write only `kind`.
"""

import cython
from cython.cimports.libc.string import memcmp
from cython.cimports.stream_priors.kernels.base.bits import Bytes, U8s, i64, u8
from cython.cimports.stream_priors.kernels.jsonl.tokens import (
    BOOLEAN,
    DEEPEST,
    FLOAT,
    LineRef,
    skip_scalar,
    skip_spaces,
    skip_string,
)


def skip_word(at: Bytes, kind: U8s) -> Bytes:
    """Skip true, false, null, NaN or Infinity, and write its kind to `kind`.

    NaN and Infinity are not JSON, but Python writes them. NaN is missing, as it is in Parquet.
    """
    is_false: cython.bint = memcmp(at, b"false", 5) == 0
    if is_false | (memcmp(at, b"true", 4) == 0):
        kind[0] = BOOLEAN
        return at + 4 + is_false
    kind[0] = 0
    if memcmp(at, b"null", 4) == 0:
        return at + 4
    if memcmp(at, b"NaN", 3) == 0:
        return at + 3
    kind[0] = FLOAT
    at += at[0] == ord("-")
    return at + 8 if memcmp(at, b"Infinity", 8) == 0 else cython.NULL


def skip_key(line: LineRef, at: Bytes, opener: u8) -> Bytes:
    """Skip `opener`, which is a brace or a comma, and the key and colon after it, up to the next value.

    If the object closes instead, skip through its closing brace.
    """
    at = skip_spaces(at)
    if opener == ord(",") and at[0] == ord("}"):
        return at + 1
    if at[0] != opener:
        return cython.NULL
    at = skip_spaces(at + 1)
    if opener == ord("{") and at[0] == ord("}"):
        return at + 1
    at = skip_string(line, at) if at[0] == ord('"') else cython.NULL
    if not at:
        return at
    at = skip_spaces(at)
    return skip_spaces(at + 1) if at[0] == ord(":") else cython.NULL


def skip_value(line: LineRef, at: Bytes, depth: i64) -> Bytes:
    """Check and skip a value of any kind, which is inside `depth` arrays and objects."""
    kind: u8 = 0
    at = skip_spaces(at)
    if depth > DEEPEST:
        return cython.NULL
    if at[0] == ord("{"):
        at = skip_key(line, at, ord("{"))
        while at and (at - 1)[0] != ord("}"):
            end = skip_scalar(line, at, cython.address(kind))
            at = end if end else skip_value(line, at, depth + 1)
            at = skip_key(line, at, ord(",")) if at else at
        return at
    if at[0] != ord("["):
        return skip_scalar(line, at, cython.address(kind))
    at = skip_spaces(at + 1)
    if at[0] == ord("]"):
        return at + 1
    while True:
        end = skip_scalar(line, at, cython.address(kind))
        at = end if end else skip_value(line, at, depth + 1)
        if not at:
            return at
        at = skip_spaces(at)
        if at[0] != ord(","):
            return at + 1 if at[0] == ord("]") else cython.NULL
        at = skip_spaces(at + 1)
