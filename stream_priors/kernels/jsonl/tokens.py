"""The parts of JSON's grammar that are not inlined (see tokens.pxd). They read the line, and write only `kind`."""

import cython
from cython.cimports.libc.string import memcmp
from cython.cimports.stream_priors.kernels.base.bits import Bytes, U8s, i64, u8
from cython.cimports.stream_priors.kernels.jsonl.tokens import (
    BOOLEAN,
    DEEPEST,
    FLOAT,
    LineRef,
    scalar_end,
    spaces_end,
    string_end,
)


def word_end(at: Bytes, kind: U8s) -> Bytes:
    """NaN and Infinity are not JSON, but Python writes them. NaN is missing, as it is in Parquet."""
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


def key_end(line: LineRef, at: Bytes, opener: u8) -> Bytes:
    """All from `opener`, a brace or a comma, up to the next value; or else through the brace that closes the object."""
    at = spaces_end(at)
    if opener == ord(",") and at[0] == ord("}"):
        return at + 1
    if at[0] != opener:
        return cython.NULL
    at = spaces_end(at + 1)
    if opener == ord("{") and at[0] == ord("}"):
        return at + 1
    at = string_end(line, at) if at[0] == ord('"') else cython.NULL
    if not at:
        return at
    at = spaces_end(at)
    return spaces_end(at + 1) if at[0] == ord(":") else cython.NULL


def value_end(line: LineRef, at: Bytes, depth: i64) -> Bytes:
    """Checks a value of any kind, `depth` arrays and objects down."""
    kind: u8 = 0
    at = spaces_end(at)
    if depth > DEEPEST:
        return cython.NULL
    if at[0] == ord("{"):
        at = key_end(line, at, ord("{"))
        while at and (at - 1)[0] != ord("}"):
            end = scalar_end(line, at, cython.address(kind))
            at = end if end else value_end(line, at, depth + 1)
            at = key_end(line, at, ord(",")) if at else at
        return at
    if at[0] != ord("["):
        return scalar_end(line, at, cython.address(kind))
    at = spaces_end(at + 1)
    if at[0] == ord("]"):
        return at + 1
    while True:
        end = scalar_end(line, at, cython.address(kind))
        at = end if end else value_end(line, at, depth + 1)
        if not at:
            return at
        at = spaces_end(at)
        if at[0] != ord(","):
            return at + 1 if at[0] == ord("]") else cython.NULL
        at = spaces_end(at + 1)
