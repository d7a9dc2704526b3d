from stream_priors.kernels.base.bits cimport i64
from stream_priors.kernels.base.views cimport I64View, U32View

cdef enum:
    MOST_PEERS = 31
    FEWEST_VOTERS = 3  # for a median that one bad peer cannot move
    FEWEST_EXPECTED = 5  # rows of a class, for a peer's share of it to say much

ctypedef i64 PerGroup[MOST_PEERS + 1]  # a number for each peer, and then one for the group itself
ctypedef double PeerShares[MOST_PEERS]

# One class's rows in a group and in its peers.
cdef struct ClassCounts:
    i64 peers
    PerGroup counts
    PerGroup totals
    i64 pooled_total  # of the peers
ctypedef ClassCounts* ClassCountsRef

cdef i64 count_pairs(I64View starts, U32View groups, I64View peer_starts, U32View peers, i64 class_count) except -1
cdef i64 find_usual_count(ClassCountsRef one) noexcept
