from stream_priors.kernels.base.bits cimport CursorRef, i64, next_byte, varint, zigzag

cdef enum:  # the compact protocol's types
    STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID

# The header of one field of a struct.
cdef struct Field:
    i64 id
    int kind
ctypedef Field* FieldRef

cdef int skip(CursorRef cursor, int kind, int depth) noexcept nogil
cdef object decode(CursorRef cursor, int kind, int depth)

cdef inline Field first_field() noexcept nogil:
    """Return the state from which `next_field` reads the first field of a struct."""
    cdef Field field
    field.id = field.kind = 0
    return field

cdef inline bint next_field(CursorRef cursor, FieldRef field) noexcept nogil:
    """Read the next field's header into `field`. Return False at the end of the struct, or of the bytes."""
    cdef int byte = next_byte(cursor)
    field.kind = byte & 15
    if field.kind == STOP:
        return False
    field.id = field.id + (byte >> 4) if byte >> 4 else <short>zigzag(cursor)
    return not cursor.failed

cdef inline i64 read_integer(CursorRef cursor, int kind) noexcept nogil:
    """Read an integer of 16, 32 or 64 bits. Any other `kind` fails the cursor."""
    cursor.failed |= not I16 <= kind <= I64
    return zigzag(cursor)

cdef inline i64 read_list_size(CursorRef cursor, int* kind) noexcept nogil:
    """Read a list's header: return the number of its items, and write their type to `kind`.

    Every item takes at least a byte, so a size beyond the bytes that are left fails the cursor.
    """
    cdef int byte = next_byte(cursor)
    cdef i64 size = <i64>varint(cursor) if byte >> 4 == 15 else byte >> 4
    kind[0] = BYTE if TRUE <= byte & 15 <= FALSE else byte & 15  # in a list, a boolean takes a byte
    cursor.failed |= size < 0 or size > cursor.end - cursor.at
    return 0 if cursor.failed else size
