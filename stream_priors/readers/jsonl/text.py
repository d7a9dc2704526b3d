"""What the kernel leaves to orjson: rare values, and saying what is wrong with a line."""

from stream_priors.rules.names import quoted
from stream_priors.rules.values import spelling


def decode(token: bytes) -> bytes:
    """The plain spelling of a quoted string or a float. Raises ValueError."""
    import orjson

    if not token.startswith(b'"'):
        return spelling(float(token)).encode()
    try:
        return str(orjson.loads(token)).encode()
    except orjson.JSONDecodeError as error:
        raise ValueError(
            f"the string {quoted(token[1:-1].decode(errors='replace'))} is not sound ({error.msg})"
        ) from None


def complaint(line: bytes) -> str:
    import orjson

    try:
        orjson.loads(line)
        cause = ""
    except orjson.JSONDecodeError as error:
        cause = f" ({error.msg}, at character {error.pos + 1})"
    return f"{quoted(line.decode(errors='replace').strip())} is not one whole JSON object{cause}"
