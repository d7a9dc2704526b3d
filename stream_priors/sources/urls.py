"""Tells URLs from paths, and removes the secrets from URLs before they are shown or stored."""

import os
import re
from functools import lru_cache

# The ways to sign a URL. A key lists the query parameters that identify a scheme. Its value lists, as glob patterns,
# the parameters that then belong to the signature and play no part in naming the file.
_SIGNING_SCHEMES = {
    "x-amz-signature": "x-amz-* response-* x-id",
    "x-goog-signature": "x-goog-* response-*",
    "signature awsaccesskeyid": "awsaccesskeyid expires x-amz-* response-*",
    "signature googleaccessid": "googleaccessid expires response-*",
    "signature key-pair-id": "key-pair-id expires policy x-amz-* response-* x-id",
    "sig sv": "sv ss srt sp se st spr sr si sip sdd ses skoid sktid skt ske sks skv rscc rscd rsce rscl rsct",
    "signature": "signature",
    "sig": "sig",
}
_SECRET_PARAMETERS = "token", "access_token", "api_key", "apikey", "awsaccesskeyid"


def is_url(source: str) -> bool:
    """Return whether a source starts with `scheme://` and is not also an existing local path."""
    scheme, found, _ = source.partition("://")
    return bool(found) and scheme.isalnum() and not os.path.exists(source)


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def local_path(source: str) -> str:
    """Return the path that a `file:` URL names. Any other source is returned as it is."""
    if not source.startswith("file:/"):
        return source
    from urllib.parse import unquote, urlsplit

    return unquote(urlsplit(source).path)


def source_covers(source: str, url: str) -> bool:
    """Return whether a URL is, or lies below, what a source names or matches as a glob. Only names are compared."""
    folder = source.rstrip("/") + "/"
    return f"{url}/".startswith(folder) or bool(_compile_folder_glob(folder).match(f"{url}/"))


@lru_cache(maxsize=1024)
def _compile_folder_glob(pattern: str) -> re.Pattern[str]:
    """Return a regular expression for everything below the folders that a glob matches."""
    import glob

    return re.compile(glob.translate(pattern + "**", recursive=True, include_hidden=True))


def redact_url(source: str) -> str:
    """Return a source without its credentials, as results, state and messages may show it."""
    if not is_url(source):
        return source
    return _redact_web_url(source) if is_web(source) else _redact_bucket_url(source)


def _redact_bucket_url(url: str) -> str:
    """Drop a login, and a query that holds a secret. Any other `?` is kept, since it is part of a glob."""
    scheme, _, rest = url.partition("://")
    login, at_sign, after_login = rest.partition("@")
    if at_sign and ":" in login.partition("/")[0]:  # a secret key can hold slashes
        rest = after_login
    address, _, query = rest.partition("?")
    is_secret = _strip_signature(query) != query or any(
        _parameter_name(parameter).startswith((*_SECRET_PARAMETERS, "x-amz-")) for parameter in query.split("&")
    )
    return f"{scheme}://{address if is_secret else rest}"


def _redact_web_url(url: str) -> str:
    """Drop the login, the fragment and the signature, and replace the rest of the query with a digest."""
    scheme, _, rest = url.partition("://")
    if has_unclear_login(url):
        after_login = rest.rpartition("@")[2]
        rest = after_login if "/" in after_login else "..."  # the @ may be in a query
    address, _, query = rest.partition("#")[0].partition("?")
    host, slash, path = address.partition("/")
    return f"{scheme.lower()}://{host.rpartition('@')[2]}{slash}{path}{_digest(_strip_signature(query))}"


def has_unclear_login(url: str) -> bool:
    """Return whether what reads as a web URL's host may be the start of a password that holds `/`, `?` or `#`."""
    host, *rest = re.split("[/?#]", url.partition("://")[2], maxsplit=1)
    is_plain_host = re.fullmatch(r"(.*@)?(localhost|\[.+\]|[\w-]+(\.[\w-]+)+)(:\d+)?", host)
    return ":" in host and "@" in "".join(rest) and not is_plain_host


def redact_message(text: str) -> str:
    """Return the first line of a library's message without URLs or a reply's body, which can quote credentials."""
    words = text.partition("\n")[0].partition("<")[0].split()
    return " ".join("the URL" if "://" in word and "file://" not in word else word for word in words)[:300]


def _parameter_name(parameter: str) -> str:
    return parameter.partition("=")[0].lower() if "=" in parameter else ""


def _strip_signature(query: str) -> str:
    """Return a query without the parameters of its signature, which is made anew for each run.

    A parameter is dropped only as part of a known scheme: on its own, `st=CA` or `token=1` may choose the file.
    """
    from fnmatch import fnmatchcase

    parameters = query.split("&")
    names = set(map(_parameter_name, parameters))
    patterns = []
    for identifying, signing in _SIGNING_SCHEMES.items():
        if names.issuperset(identifying.split()):
            patterns += signing.split()

    def is_signing(parameter: str) -> bool:
        return any(fnmatchcase(_parameter_name(parameter), pattern) for pattern in patterns)

    return "&".join(parameter for parameter in parameters if not is_signing(parameter))


def _digest(query: str) -> str:
    """Return `#` and a short hash of a query, which tells it from other queries without showing any secret in it."""
    if not query:
        return ""
    from hashlib import sha256

    return "#" + sha256(os.fsencode(query)).hexdigest()[:12]
