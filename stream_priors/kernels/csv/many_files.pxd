from stream_priors.kernels.base.bits cimport i64

# What `count_files` keeps of a file. Its sample and its last row's cell follow each other in one buffer of texts.
cdef struct FileNote:
    i64 sample_end, cell_end
    i64 position  # of that cell in its row
ctypedef FileNote* FileNotes
