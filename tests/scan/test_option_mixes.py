import pytest
from scan.option_mixes import check_one_mix


@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
@pytest.mark.parametrize(("format", "mixes"), [("csv", 30), ("parquet", 10), ("jsonl", 10), ("orc", 5)])
def test_a_scan_a_merge_and_the_state_file_agree_with_a_plain_loop(tmp_path, format, mixes):
    for seed in range(mixes):
        check_one_mix(tmp_path / str(seed), format, seed)
