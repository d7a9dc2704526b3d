"""Tells URLs from paths, and keeps what is secret in them out of sight."""

import os
import re
from functools import lru_cache

# The ways to sign a URL: the query parameters that show each, and those that then play no part in naming the file.
_SIGNING = {
    "x-amz-signature": "x-amz-* response-* x-id",
    "x-goog-signature": "x-goog-* response-*",
    "signature awsaccesskeyid": "awsaccesskeyid expires x-amz-* response-*",
    "signature googleaccessid": "googleaccessid expires response-*",
    "signature key-pair-id": "key-pair-id expires policy x-amz-* response-* x-id",
    "sig sv": "sv ss srt sp se st spr sr si sip sdd ses skoid sktid skt ske sks skv rscc rscd rsce rscl rsct",
    "signature": "signature",
    "sig": "sig",
}
_SECRETS = "token", "access_token", "api_key", "apikey", "awsaccesskeyid"


def is_url(source: str) -> bool:
    scheme, found, _ = source.partition("://")
    return bool(found) and scheme.isalnum() and not os.path.exists(source)


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def local_path(source: str) -> str:
    """The path that a `file:` URL names. Any other source is returned as it is."""
    if not source.startswith("file:/"):
        return source
    from urllib.parse import unquote, urlsplit

    return unquote(urlsplit(source).path)


def source_covers(source: str, url: str) -> bool:
    """Whether a URL is, or lies below, what a source names or matches as a glob. Only the names are compared."""
    folder = source.rstrip("/") + "/"
    return f"{url}/".startswith(folder) or bool(_everything_below(folder).match(f"{url}/"))


@lru_cache(maxsize=1024)
def _everything_below(pattern: str) -> re.Pattern[str]:
    import glob

    return re.compile(glob.translate(pattern + "**", recursive=True, include_hidden=True))


def redact_url(source: str) -> str:
    """A source as results, state and messages may show it."""
    if not is_url(source):
        return source
    scheme, _, rest = source.partition("://")
    if not is_web(source):
        user, at, after = rest.partition("@")
        rest = after if at and ":" in user.partition("/")[0] else rest  # a secret key can hold slashes
        before, _, query = rest.partition("?")
        is_secret = _naming(query) != query or any(
            _name(part).startswith((*_SECRETS, "x-amz-")) for part in query.split("&")
        )
        return f"{scheme}://{before if is_secret else rest}"  # or else the ? is part of a glob
    if has_unclear_login(source):
        rest = rest.rpartition("@")[2] if "/" in rest.rpartition("@")[2] else "..."  # the @ may be in a query
    address, _, query = rest.partition("#")[0].partition("?")
    host, slash, path = address.partition("/")
    return f"{scheme.lower()}://{host.rpartition('@')[2]}{slash}{path}{_digest(_naming(query))}"


def has_unclear_login(url: str) -> bool:
    """Whether what reads as a web URL's host may be the start of a password that holds `/`, `?` or `#`."""
    host, *rest = re.split("[/?#]", url.partition("://")[2], maxsplit=1)
    is_plain_host = re.fullmatch(r"(.*@)?(localhost|\[.+\]|[\w-]+(\.[\w-]+)+)(:\d+)?", host)
    return ":" in host and "@" in "".join(rest) and not is_plain_host


def without_secrets(text: str) -> str:
    """The first line of a library's message, less its URLs and the body of any reply, which can quote credentials."""
    words = text.partition("\n")[0].partition("<")[0].split()
    return " ".join("the URL" if "://" in word and "file://" not in word else word for word in words)[:300]


def _name(parameter: str) -> str:
    return parameter.partition("=")[0].lower() if "=" in parameter else ""


def _naming(query: str) -> str:
    """A query less its signature, which is made anew for each run. Alone, `st=CA` or `token=1` may choose the file."""
    from fnmatch import fnmatchcase

    parameters = query.split("&")
    names = set(map(_name, parameters))
    signing = " ".join(rest for signs, rest in _SIGNING.items() if names.issuperset(signs.split())).split()
    return "&".join(one for one in parameters if not any(fnmatchcase(_name(one), pattern) for pattern in signing))


def _digest(query: str) -> str:
    """A query may be secret, so it is told apart from others but not shown."""
    if not query:
        return ""
    from hashlib import sha256

    return "#" + sha256(os.fsencode(query)).hexdigest()[:12]
