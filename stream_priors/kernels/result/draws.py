"""Works out design effects: how many items count as one independent draw, where items come in rows.

docs/method.md derives the bound, under "Items".
"""

from typing import Any

import cython
from cython.cimports.stream_priors.kernels.base.bits import i64
from cython.cimports.stream_priors.kernels.base.views import F64View, I64View

from stream_priors.kernels.result.collate import zeros


def bound_effects(counts: I64View, sums: F64View, totals: I64View, total_sums: F64View) -> Any:
    """Return an upper bound on the design effect of each share `counts[i] / totals[i]`. It is at least 1.

    The arguments hold each share's N_k, W_k, N and W. Where W is NaN, so is the result.
    """
    result = zeros("d", len(counts))
    effects: F64View = result
    for i in range(len(counts)):
        others: i64 = totals[i] - counts[i]
        effect: cython.double = total_sums[i] / max(totals[i], 1)
        if counts[i] and others:
            # The mean length of an item's row, for the items of this class and for all the others.
            own, other = sums[i] / counts[i], (total_sums[i] - sums[i]) / others
            implied = own + (other - own) * counts[i] / totals[i]
            effect = implied if implied > effect else effect
        effects[i] = 1 if effect < 1 else effect
    return result
