"""Puts the text of many groups together, from pieces that were each formatted once."""

import cython
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from cython.cimports.stream_priors.kernels.base.bits import Bytes, I64View, U32View, i64, prefetch
from cython.cimports.stream_priors.kernels.base.buffer import Buffer


@cython.cfunc
@cython.inline
def put_text(out: Buffer, offset: i64, text: object) -> i64:
    size = cython.declare(cython.Py_ssize_t)
    data = cython.cast(Bytes, PyUnicode_AsUTF8AndSize(text, cython.address(size)))
    return out.put(offset, data, size)


def join_groups(
    starts: I64View,
    openings: list[str],
    prefixes: list[str],
    heads: list[str],
    classes: U32View,
    tails: list[str],
    positions: U32View,
    separator: str,
) -> str:
    """Each group's opening; then, for each of its classes, the group's prefix, the class's head and its tail."""
    out: Buffer = Buffer(128 * len(classes) + 1)
    tail_objects, last = PySequence_Fast_ITEMS(tails), len(positions) - 1
    size: i64 = 0
    for group in range(len(starts) - 1):
        size = put_text(out, size, openings[group])
        for i in range(starts[group], starts[group + 1]):
            ahead = cython.cast(Bytes, tail_objects[positions[min(i + 8, last)]])
            for line in range(3):
                prefetch(ahead + 64 * line)
            if i > starts[group]:
                size = put_text(out, size, separator)
            size = put_text(out, size, prefixes[group])
            size = put_text(out, size, heads[classes[i]])
            size = put_text(out, size, tails[positions[i]])
    return cython.cast(str, PyUnicode_DecodeUTF8(cython.cast(cython.p_const_char, out.u8s), size, cython.NULL))
