"""Turns what pyarrow raises for a damaged file into a DataError."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from stream_priors.errors import DataError
from stream_priors.model.formats import FORMATS


@contextmanager
def as_data_errors(format: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        cause = str(error).partition("\n")[0]
        raise DataError(f"not a sound {FORMATS[format].title} file ({cause}); restore it") from None
