"""The histogram and the grid count in 32 bits, and must empty themselves in time. Each test here would wrap one."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from helpers import counts_of
from kernels.footers import varint, with_footer

from stream_priors.kernels.count.column import ConstantColumn
from stream_priors.kernels.count.counter import Counter
from stream_priors.kernels.count.tally import Tally


def with_pages_repeated(path, times):
    """Lengthens a file's one column chunk, since no writer makes a row group of billions of rows quickly."""
    chunk, data = pq.read_metadata(path).row_group(0).column(0), path.read_bytes()
    size, rows = chunk.total_compressed_size, chunk.num_values
    pages = data[chunk.data_page_offset : 4 + size]
    path.write_bytes(data[: 4 + size] + pages * (times - 1) + data[4 + size :])
    sizes, row_counts = (size, size + len(pages) * (times - 1)), (rows, rows * times)

    def change(footer):
        for old, new in sizes, row_counts:
            footer = footer.replace(b"\x16" + varint(old), b"\x16" + varint(new))  # 0x16 starts an int64 field
        return footer

    return with_footer(path, change)


def test_more_than_2_to_the_32_packed_indices_of_one_entry_in_a_chunk(tmp_path):
    """With 6-bit indices a window holds two rows, and the second is always "0" here."""
    codes = np.tile(np.c_[np.arange(1, 33), np.zeros(32, int)].ravel(), 1 << 14).astype(np.int32)
    y = pa.DictionaryArray.from_arrays(codes, [str(code) for code in range(33)])
    pq.write_table(pa.table({"y": y}), tmp_path / "t.parquet", compression="zstd", max_rows_per_page=1 << 20)
    times = 2**13 + 2**9  # with some to spare, as the last few indices of a run are in no window
    counts = counts_of(with_pages_repeated(tmp_path / "t.parquet", times), threads=1)
    assert counts == {"0": times << 19, **{str(code): times << 14 for code in range(1, 33)}}


def test_more_than_2_to_the_32_rows_in_one_cell_of_the_grid():
    tally, rule = Tally(10), SimpleNamespace(lists=None, fills=False)
    counter = Counter(tally, ConstantColumn(b"y"), rule, [ConstantColumn(b"g")], None, [], bytearray(1))
    counter.count(2**32 + 5)
    counter.finish()
    assert list(tally.amounts()[0]) == [2**32 + 5]
