"""Chooses the writer. Each loads only when it is asked for."""

from collections.abc import Iterable

from stream_priors.estimates import Estimate
from stream_priors.render.text import Screen


def estimate_bytes(estimate: Estimate, format: str, screen: Screen) -> Iterable[bytes]:
    from stream_priors.render.json import estimate_json

    return map(str.encode, estimate_json(estimate))
