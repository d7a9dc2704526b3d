"""The objects that Python users get back."""

import os
from collections.abc import Iterable
from functools import cached_property
from math import inf, log
from typing import TYPE_CHECKING, Any

from stream_priors.errors import UsageError
from stream_priors.estimates import Estimate
from stream_priors.render.files import choose_format, write_file
from stream_priors.render.output import estimate_bytes
from stream_priors.render.text import Screen
from stream_priors.table import Label, Stratum

if TYPE_CHECKING:
    import polars
    import pyarrow


class Result:
    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate

    def to_dict(self) -> dict[str, Any]:
        import json

        return json.loads(b"".join(estimate_bytes(self._estimate, "json", Screen())))
