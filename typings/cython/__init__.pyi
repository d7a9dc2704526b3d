"""As much of Cython's pure-Python mode as the kernels use."""

import builtins
from collections.abc import Callable
from typing import Any

type int = builtins.int
type bint = builtins.int
type double = builtins.float
type longdouble = builtins.float
type float = builtins.float
type ushort = builtins.int
type longlong = builtins.int
type ulonglong = builtins.int
type Py_ssize_t = builtins.int
type p_char = Any
type p_const_char = Any
type void = None
NULL: Any

class _LockState:
    def __call__[F: Callable[..., Any]](self, function: F) -> F: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

nogil: _LockState
gil: _LockState

def cfunc[F: Callable[..., Any]](function: F) -> F: ...
def inline[F: Callable[..., Any]](function: F) -> F: ...
def exceptval[F: Callable[..., Any]](*, check: bool) -> Callable[[F], F]: ...
def cast(kind: Any, value: object) -> Any: ...
def declare(kind: Any, value: object = ...) -> Any: ...
def address(value: object) -> Any: ...
def sizeof(kind: object) -> builtins.int: ...
