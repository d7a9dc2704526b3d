# The bytes that have a meaning in every dialect of CSV.
cdef enum:
    LF = 10
    CR = 13
    CTRL_Z = 26  # with which DOS programs end a file
    SPACE = 32  # the bytes below it are control characters, such as the tab and CR
    BACKSLASH = 92
