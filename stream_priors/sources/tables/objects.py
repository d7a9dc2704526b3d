"""Lets a `DeltaTable` or a pyiceberg `Table` object be a source, with the storage settings that it carries."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from stream_priors.errors import needs_extra
from stream_priors.sources.disk import Disk, real_folder
from stream_priors.sources.tree import LoadedTable, TableRoot, Tree
from stream_priors.sources.urls import is_url, local_path

# For each cloud, maps the names that deltalake and pyiceberg give a store's settings to obstore's names.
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
# The settings that are passed on to obstore, for each cloud.
_SETTINGS = {
    "s3": "endpoint region access_key_id secret_access_key session_token skip_signature virtual_hosted_style_request",
    "gs": "base_url service_account service_account_path service_account_key application_credentials skip_signature",
    "az": "endpoint account_name account_key sas_key client_id client_secret tenant_id use_emulator skip_signature",
}
# What the libraries put before a setting's name.
_PREFIXES = {"s3": ("client_", "aws_", "s3_"), "gs": ("google_", "gcs_"), "az": ("azure_", "storage_", "adls_")}


def as_source(table: Any) -> LoadedTable:
    """Wrap a `DeltaTable` or a pyiceberg `Table`, so that it can stand among sources that are text."""
    if not hasattr(table, "table_uri"):
        return LoadedTable(table.location().removeprefix("file://").removeprefix("file:"), "Iceberg", table)
    location = table.table_uri
    if location.startswith("file:"):
        location = local_path(location)
    elif is_url(location):
        location = unquote(location)
    return LoadedTable(location, "Delta", table)


def locate_table(source: LoadedTable) -> tuple[Tree, TableRoot]:
    """Return the tree that holds a table object's files, and the table's root in it."""
    if not is_url(source):
        return Disk(), TableRoot(source.kind, real_folder(source), loaded=source.table)
    with needs_extra("cloud", "reading a URL"):
        from stream_priors.sources.cloud.bucket import Bucket, split_url

    root, key = split_url(source.rstrip("/") + "/")
    options = source.table._storage_options if source.kind == "Delta" else source.table.io.properties
    return Bucket(root, _translate_options(root, options or {})), TableRoot(
        source.kind, root + key, loaded=source.table
    )


def _translate_options(root: str, options: Mapping[str, object]) -> dict[str, str]:
    """Return a table object's storage options for the bucket at `root`, under obstore's names."""
    scheme = root.partition("://")[0]
    cloud = scheme if scheme in _SETTINGS else "az"  # Azure also has abfss://
    config = {}
    for option, value in sorted(options.items()):  # so `s3.region` wins over `client.region`
        if option == "token":  # this one is for a catalog, not for a store
            continue
        name = option.lower().replace(".", "_").replace("-", "_")
        if "." in option and not name.startswith(_PREFIXES[cloud]):
            continue
        for prefix in _PREFIXES[cloud]:
            name = name.removeprefix(prefix)
        name = _SYNONYMS.get(name, name)
        if name in _SETTINGS[cloud].split():
            config[name] = str(value)
    return config
