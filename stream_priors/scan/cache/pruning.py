"""Which entries of a state file can go. Other jobs may share it, so an entry that this run did not use may be alive."""

import os
from collections.abc import Mapping, Sequence

from stream_priors.model.files import DataFile
from stream_priors.model.options import Options
from stream_priors.scan.cache.database import Key, Known
from stream_priors.sources.disk import real_folder
from stream_priors.sources.urls import is_url, local_path, public, source_covers

UNUSED_DAYS = 90


def dead_keys(
    unused: Mapping[Key, Known], sources: Sequence[str], listed: Sequence[DataFile], options: Options, today: int
) -> list[Key]:
    if not unused:
        return []
    versions = {file.path: file.version for file in listed}
    urls = [public(source) for source in sources if is_url(source)]
    folders = tuple(real_folder(path) for path in map(local_path, sources) if os.path.isdir(path))
    # An Iceberg table lists only the files that may pass the filters.
    saw_all = options.as_of is None and not (options.read.where and any(file.stored for file in listed[:1]))

    def is_dead(path: str, known: Known) -> bool:
        if known.used_on < today - UNUSED_DAYS:
            return True
        if path in versions:
            return versions[path] != known.version
        if saw_all and (path.startswith(folders) or any(source_covers(url, path) for url in urls)):
            return True
        return path.startswith("/") and not os.path.exists(path)

    return [key for key, known in unused.items() if is_dead(key[0], known)]
