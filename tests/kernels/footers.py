"""Edits the footer of a Parquet file, to make files that no writer would."""


def varint(number):
    number <<= 1
    return bytes(
        number >> shift & 127 | (128 if number >> shift + 7 else 0) for shift in range(0, number.bit_length(), 7)
    )


def with_footer(path, change):
    data = path.read_bytes()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    footer = change(data[start:-8])
    path.write_bytes(data[:start] + footer + len(footer).to_bytes(4, "little") + b"PAR1")
    return path
