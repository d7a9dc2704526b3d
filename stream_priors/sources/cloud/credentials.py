"""Finds each cloud's usual settings and credentials, where obstore does not read them from the environment itself."""

import os
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from stream_priors.errors import DataError, needs_extra

REFRESH = timedelta(minutes=5)  # botocore renews keys that have less than ten minutes left

# The settings that say where a store is, and hold no secret.
ADDRESS_SETTINGS = "endpoint", "region", "base_url", "account_name", "virtual_hosted_style_request", "skip_signature"

_AZURE_VARIABLES = {
    "AZURE_STORAGE_ACCOUNT": "account_name",
    "AZURE_STORAGE_KEY": "account_key",
}
_AZURE_CONNECTION_FIELDS = {
    "accountname": "account_name",
    "accountkey": "account_key",
    "blobendpoint": "endpoint",
    "sharedaccesssignature": "sas_key",
    "usedevelopmentstorage": "use_emulator",
}
_AWS_FILES = {"AWS_CONFIG_FILE": "~/.aws/config", "AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials"}


class Settings(NamedTuple):
    """What obstore needs to connect to a bucket."""

    config: dict[str, str]  # as obstore names them
    provider: Any = None  # a function that returns fresh credentials, since they may expire
    ca_bundle: str | None = None  # the path of a file of trusted certificates


def settings_for(root: str, given: Mapping[str, str]) -> Settings:
    """Return the settings for the bucket at `root`. Those that are `given` win over the environment.

    If `given` has an access key or asks for unsigned requests, no other AWS credentials are sought.
    """
    if root.startswith("s3"):
        found = _aws_settings(has_keys="access_key_id" in given or given.get("skip_signature", "").lower() == "true")
    elif root.startswith("gs"):
        found = Settings(_google_config())
    else:
        found = Settings(_azure_config())
    return found._replace(config={**found.config, **given})


def _first_variable(*names: str) -> str | None:
    """Return the value of the first of these environment variables that is set and not empty."""
    return next(filter(None, map(os.environ.get, names)), None)


def _aws_settings(has_keys: bool) -> Settings:
    """Return the settings for S3. As in boto3, each one that the environment lacks comes from the profile."""
    unsigned = os.environ.get("AWS_SKIP_SIGNATURE", "").lower() in ("true", "1")
    files = (os.path.expanduser(os.environ.get(name, default)) for name, default in _AWS_FILES.items())
    provider = None
    profile: dict[str, str] = {}
    # boto3 takes a fifth of a second to start, so it is left out when it would have nothing to add.
    needs_credentials = not (unsigned or _first_variable("AWS_ACCESS_KEY_ID"))
    if not has_keys and (needs_credentials or _first_variable("AWS_PROFILE") or any(map(os.path.isfile, files))):
        provider, profile = _load_aws_profile(unsigned)
        unsigned = provider is None  # a public bucket needs no credentials
    config = {
        "endpoint": _first_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
        or profile.get("endpoint"),
        "region": _first_variable("AWS_REGION", "AWS_DEFAULT_REGION") or profile.get("region") or "us-east-1",
        "skip_signature": "true" if unsigned else None,
    }
    ca_bundle = os.path.expanduser(_first_variable("AWS_CA_BUNDLE") or profile.get("ca_bundle", "")) or None
    if ca_bundle and not os.path.isfile(ca_bundle):
        raise DataError(f"{ca_bundle}: there is no such file; check AWS_CA_BUNDLE, or the profile's ca_bundle")
    return Settings({key: value for key, value in config.items() if value}, provider, ca_bundle)


def _load_aws_profile(unsigned: bool) -> tuple[Any, dict[str, str]]:
    """Return a provider of the credentials that botocore finds, if any, and the profile's settings."""
    with needs_extra("cloud", "finding AWS credentials"):
        from botocore.configprovider import ConfiguredEndpointProvider
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session
        from obstore.auth.boto3 import Boto3CredentialProvider
    try:
        session = Session()
        provider = Boto3CredentialProvider(session, ttl=REFRESH) if not unsigned and session.get_credentials() else None
        if provider:
            provider()  # an expired login is better reported here than from inside a request
        endpoint = ConfiguredEndpointProvider(session.full_config, session.get_scoped_config(), "s3").provide()
        return provider, {**session.get_scoped_config(), "endpoint": endpoint}
    except (BotoCoreError, ClientError) as error:
        raise DataError(f"AWS credentials: {error}") from None


def _google_config() -> dict[str, str]:
    """Return the settings for a Google Cloud Storage emulator, if the environment names one."""
    emulator = _first_variable("STORAGE_EMULATOR_HOST")
    if emulator is None:
        return {}
    return {"base_url": emulator if "://" in emulator else f"http://{emulator}", "skip_signature": "true"}


def _azure_config() -> dict[str, str]:
    """Return the settings from Azure's environment variables. Its connection string wins over the others."""
    config = {key: os.environ[name] for name, key in _AZURE_VARIABLES.items() if _first_variable(name)}
    parts = (part.partition("=") for part in os.environ.get("AZURE_STORAGE_CONNECTION_STRING", "").split(";"))
    given = {name.strip().lower(): value.strip() for name, _, value in parts}
    config |= {key: given[name] for name, key in _AZURE_CONNECTION_FIELDS.items() if name in given}
    if "endpoint" in config:  # a string with a SAS names its account only there
        config.setdefault("account_name", config["endpoint"].partition("://")[2].partition(".")[0])
    elif "endpointsuffix" in given and "account_name" in config:
        protocol = given.get("defaultendpointsprotocol", "https")
        config["endpoint"] = f"{protocol}://{config['account_name']}.blob.{given['endpointsuffix']}"
    return config
