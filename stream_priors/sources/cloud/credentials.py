"""Each cloud's usual settings, where obstore does not read them from the environment by itself."""

import os
from datetime import timedelta
from typing import Any

from stream_priors.errors import DataError
from stream_priors.sources.extras import needs_extra

REFRESH = timedelta(minutes=5)  # botocore renews keys that have less than ten minutes left

_AZURE_VARIABLES = {
    "AZURE_STORAGE_ACCOUNT": "account_name",
    "AZURE_STORAGE_KEY": "account_key",
}
_AZURE_CONNECTION = {
    "AccountName": "account_name",
    "AccountKey": "account_key",
    "BlobEndpoint": "endpoint",
    "SharedAccessSignature": "sas_key",
}


def settings_for(root: str) -> tuple[dict[str, str], Any]:
    """A store's configuration, and its credential provider if it needs one."""
    if root.startswith("s3"):
        return _aws()
    return (_google() if root.startswith("gs") else _azure()), None


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _aws() -> tuple[dict[str, str], Any]:
    endpoint = _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
    region = _variable("AWS_REGION", "AWS_DEFAULT_REGION")
    unsigned = os.environ.get("AWS_SKIP_SIGNATURE", "").lower() in ("true", "1")
    provider = None
    # boto3 takes a fifth of a second to start, so it is left out when the environment says it all.
    if not unsigned and (_variable("AWS_PROFILE") or not (_variable("AWS_ACCESS_KEY_ID") and (endpoint or region))):
        provider, profile_endpoint, profile_region = _aws_profile()
        endpoint, region = endpoint or profile_endpoint, region or profile_region
        unsigned = provider is None  # a public bucket needs no credentials
    config = {"region": region or "us-east-1", "endpoint": endpoint, "skip_signature": "true" if unsigned else None}
    return {key: value for key, value in config.items() if value}, provider


def _aws_profile() -> tuple[Any, str | None, str | None]:
    with needs_extra("cloud", "finding AWS credentials"):
        from botocore.configprovider import ConfiguredEndpointProvider
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session
        from obstore.auth.boto3 import Boto3CredentialProvider
    try:
        session = Session()
        provider = Boto3CredentialProvider(session, ttl=REFRESH) if session.get_credentials() else None
        if provider:
            provider()  # an expired login is better reported here than from inside a request
        endpoint = ConfiguredEndpointProvider(session.full_config, session.get_scoped_config(), "s3").provide()
        return provider, endpoint, session.get_config_variable("region")
    except (BotoCoreError, ClientError) as error:
        raise DataError(f"AWS credentials: {error}") from None


def _google() -> dict[str, str]:
    emulator = _variable("STORAGE_EMULATOR_HOST")
    if emulator is None:
        return {}
    return {"base_url": emulator if "://" in emulator else f"http://{emulator}", "skip_signature": "true"}


def _azure() -> dict[str, str]:
    config = {key: os.environ[name] for name, key in _AZURE_VARIABLES.items() if _variable(name)}
    for part in os.environ.get("AZURE_STORAGE_CONNECTION_STRING", "").split(";"):
        name, _, value = part.partition("=")
        if name in _AZURE_CONNECTION:
            config[_AZURE_CONNECTION[name]] = value
    return config
