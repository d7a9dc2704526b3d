"""Draws the picture in the README, from made-up counts: a year of tickets, with one day of four times the fraud.

Usage: python data_samples/picture.py [FILE]
"""

import sys
from pathlib import Path

import numpy as np
from generate import TOPICS

import stream_priors as sp

BROKEN_DAY = 200


def year_of_tickets() -> sp.Result:
    shares = np.tile(list(TOPICS.values()), (365, 1))
    shares[BROKEN_DAY, -1] *= 4
    counts = np.random.default_rng(0).multinomial(20_000, shares / shares.sum(axis=1, keepdims=True))
    days = np.arange("2026-01-01", "2027-01-01", dtype="datetime64[D]")
    columns = {"topic": list(TOPICS) * 365, "day": days.repeat(len(TOPICS)), "tickets": counts.ravel()}
    return sp.estimate(columns, "topic", by="day", count="tickets")


if __name__ == "__main__":
    path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent / "docs" / "drift.png"
    sp.compare(year_of_tickets(), each="day").save(path)
