"""Finding the files to count, and reading their bytes. Parsing those bytes is the job of `readers`."""
