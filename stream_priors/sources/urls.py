"""Tells URLs from paths, and keeps what is secret in them out of sight."""

import os

# Query parameters that grant access to a file and play no part in naming it.
_SIGNING_PREFIXES = ("x-amz-", "x-goog-", "response-")
_SIGNING = (
    "signature expires awsaccesskeyid googleaccessid policy key-pair-id x-id token access_token api_key apikey "
    "sig sv ss srt sp se st spr sr si sip sdd ses skoid sktid skt ske sks skv rscc rscd rsce rscl rsct"
)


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


def public(source: str) -> str:
    """A source as results, state and messages may show it."""
    if not is_url(source):
        return source
    scheme, _, rest = source.partition("://")
    if not is_web(source):
        user, at, after = rest.partition("@")
        rest = after if at and ":" in user.partition("/")[0] else rest  # a secret key can hold slashes
        before, _, query = rest.partition("?")  # or else the ? is part of a glob
        return f"{scheme}://{before if any(map(_is_signing, query.split('&'))) else rest}"
    address, _, query = rest.partition("#")[0].partition("?")
    host, slash, path = address.partition("/")
    return f"{scheme.lower()}://{host.rpartition('@')[2]}{slash}{path}{_digest(query)}"


def without_secrets(text: str) -> str:
    """The first line of a library's message, less its URLs and the body of any reply, which can quote credentials."""
    words = text.partition("\n")[0].partition("<")[0].split()
    return " ".join("the URL" if "://" in word and "file://" not in word else word for word in words)[:300]


def _is_signing(parameter: str) -> bool:
    name, equals, _ = parameter.lower().partition("=")
    return bool(equals) and (name.startswith(_SIGNING_PREFIXES) or name in _SIGNING.split())


def _digest(query: str) -> str:
    """Other parameters may choose the file (`?id=2`) or be secret, so they are told apart but not shown."""
    naming = "&".join(parameter for parameter in query.split("&") if not _is_signing(parameter))
    if not naming:
        return ""
    from hashlib import sha256

    return "#" + sha256(os.fsencode(naming)).hexdigest()[:12]
