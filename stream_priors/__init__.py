"""Class priors over label data too big for memory.

Each public name is imported on first use, so that no interface pays for another's imports.
"""

from importlib import import_module

TYPE_CHECKING = False  # `typing` is slow to import, and the command line handles no signal until this file has run
if TYPE_CHECKING:
    from stream_priors.api.correction import Correction
    from stream_priors.api.counts import Counts
    from stream_priors.api.functions import check, compare, correct, estimate, load, merge
    from stream_priors.api.result import Result
    from stream_priors.api.verdicts import Check, Comparison
    from stream_priors.errors import DataError, StreamPriorsError, StreamPriorsWarning, UsageError
    from stream_priors.sql.connection import register

__version__ = "0.2.0"
__all__ = [
    "Check",
    "Comparison",
    "Correction",
    "Counts",
    "DataError",
    "Result",
    "StreamPriorsError",
    "StreamPriorsWarning",
    "UsageError",
    "check",
    "compare",
    "correct",
    "estimate",
    "load",
    "merge",
    "register",
]

# The module that defines each public name.
_MODULES = {
    "Check": "api.verdicts",
    "Comparison": "api.verdicts",
    "Correction": "api.correction",
    "Counts": "api.counts",
    "DataError": "errors",
    "Result": "api.result",
    "StreamPriorsError": "errors",
    "StreamPriorsWarning": "errors",
    "UsageError": "errors",
    "check": "api.functions",
    "compare": "api.functions",
    "correct": "api.functions",
    "estimate": "api.functions",
    "load": "api.functions",
    "merge": "api.functions",
    "register": "sql.connection",
}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for an attribute

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
