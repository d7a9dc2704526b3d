"""A `DeltaTable` or a pyiceberg `Table` as a source."""

from collections.abc import Mapping
from typing import Any

from stream_priors.errors import needs_extra
from stream_priors.sources.disk import Disk, real_folder
from stream_priors.sources.tree import LoadedTable, TableRoot, Tree
from stream_priors.sources.urls import is_url, local_path

# Each library's names for a store's settings, as obstore names them.
_SYNONYMS = {
    "endpoint_url": "endpoint",
    "default_region": "region",
    "token": "session_token",
    "anonymous": "skip_signature",
    "force_virtual_addressing": "virtual_hosted_style_request",
    "sas_token": "sas_key",
    "service_host": "base_url",
    "access_key": "account_key",
}
_SETTINGS = {
    "s3": "endpoint region access_key_id secret_access_key session_token skip_signature virtual_hosted_style_request",
    "gs": "base_url service_account service_account_path service_account_key application_credentials skip_signature",
    "az": "endpoint account_name account_key sas_key client_id client_secret tenant_id use_emulator skip_signature",
}
_PREFIXES = {"s3": ("client_", "aws_", "s3_"), "gs": ("google_", "gcs_"), "az": ("azure_", "storage_", "adls_")}


def as_source(table: Any) -> LoadedTable:
    if hasattr(table, "table_uri"):
        from urllib.parse import unquote

        url = table.table_uri
        location = local_path(url) if url.startswith("file:") else unquote(url) if is_url(url) else url
        return LoadedTable(location, "Delta", table)
    return LoadedTable(table.location().removeprefix("file://").removeprefix("file:"), "Iceberg", table)


def locate(source: LoadedTable) -> tuple[Tree, TableRoot]:
    if not is_url(source):
        return Disk(), TableRoot(source.kind, real_folder(source), loaded=source.table)
    with needs_extra("cloud", "reading a URL"):
        from stream_priors.sources.cloud.bucket import Bucket, split_url

    root, key = split_url(source.rstrip("/") + "/")
    options = source.table._storage_options if source.kind == "Delta" else source.table.io.properties
    return Bucket(root, _config(root, options or {})), TableRoot(source.kind, root + key, loaded=source.table)


def _config(root: str, options: Mapping[str, object]) -> dict[str, str]:
    cloud, config = root[:2] if root[:2] in _SETTINGS else "az", {}
    for option, value in sorted(options.items()):  # so `s3.region` wins over `client.region`
        name = option.lower().replace(".", "_").replace("-", "_")
        if "." in option and not name.startswith(_PREFIXES[cloud]):
            continue
        for prefix in _PREFIXES[cloud]:
            name = name.removeprefix(prefix)
        if option != "token" and (name := _SYNONYMS.get(name, name)) in _SETTINGS[cloud].split():  # that is a catalog's
            config[name] = str(value)
    return config
