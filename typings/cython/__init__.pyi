"""As much of Cython's pure-Python mode as the kernels use."""

import builtins
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

_F = TypeVar("_F", bound=Callable[..., Any])
_T = TypeVar("_T")

int: TypeAlias = builtins.int
bint: TypeAlias = builtins.int
double: TypeAlias = builtins.float
longdouble: TypeAlias = builtins.float
float: TypeAlias = builtins.float
ushort: TypeAlias = builtins.int
longlong: TypeAlias = builtins.int
ulonglong: TypeAlias = builtins.int
Py_ssize_t: TypeAlias = builtins.int
p_char: TypeAlias = Any
p_const_char: TypeAlias = Any
void: TypeAlias = None
NULL: Any

class _LockState:
    def __call__(self, function: _F) -> _F: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

nogil: _LockState
gil: _LockState

def cfunc(function: _F) -> _F: ...
def inline(function: _F) -> _F: ...
def exceptval(*, check: bool) -> Callable[[_F], _F]: ...
def cast(kind: Any, value: object) -> Any: ...
def declare(kind: Any, value: object = ...) -> Any: ...
def address(value: object) -> Any: ...
def sizeof(kind: object) -> builtins.int: ...
