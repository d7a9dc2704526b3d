from stream_priors.kernels.base.bits cimport i64

cdef enum:
    MOST_PEERS = 31
    FEWEST_VOTERS = 3  # for a median that one bad peer cannot move
    FEWEST_EXPECTED = 5  # rows of a class, for a peer's share of it to say much
    # A group lists at most so many classes that it lacks: the greater of these two.
    FEWEST_LACKED = 100
    LACKED_PER_CLASS = 20  # for each class that it has

ctypedef i64 PerGroup[MOST_PEERS + 1]  # a number for each peer, and then one for the group itself
ctypedef double PerPeer[MOST_PEERS]

# One class's rows in a group and in its peers.
cdef struct ClassCounts:
    i64 peers
    PerGroup counts
    PerGroup totals
    i64 usual_total  # the rows that its usual share rests on
ctypedef ClassCounts* ClassCountsRef

cdef bint is_lacked(i64 a, i64 b, i64 total_a, i64 total_b) noexcept
cdef i64 find_usual_count(ClassCountsRef one) noexcept
