"""Writes a few rows as files, and estimates over them."""

import json
import warnings

import pyarrow as pa
import pyarrow.parquet as pq

import stream_priors as sp


def write_files(folder, *contents):
    """Text or bytes become a CSV, and columns or a table become Parquet."""
    paths = []
    for at, content in enumerate(contents):
        if isinstance(content, str | bytes):
            paths.append(folder / f"{at}.csv")
            paths[-1].write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            paths.append(folder / f"{at}.parquet")
            pq.write_table(pa.table(content), paths[-1])
    return paths


def estimate(source, label="y", **options):
    """The result's JSON, which holds its warnings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sp.StreamPriorsWarning)
        return sp.estimate(source, label=label, **options).to_dict()


def pairs(result, field="count"):
    return [(entry["label"], entry[field]) for entry in result["classes"]]


def cells(*labels):
    return "y\n" + "".join(f'"{label}"\n' for label in labels)


def class_labels(ids, names, **columns):
    features = {"y": {"_type": "ClassLabel", "names": names}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return pa.table({"y": ids, **columns}).replace_schema_metadata(metadata)
