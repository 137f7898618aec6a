import numpy as np
import pytest
from tensorfiles.tensor_samples import values, written

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, HALF
from ascend_opcheck.tensorfiles import (
    DTypeNeeded,
    WrongSize,
    is_debug_folder,
    list_records,
    open_tensor,
    stored_dtype,
)

LAYOUTS = {
    "fifo": "{core}/asc_kernel_data_aiv_{core}_index_{desc}_loop_{loop}.bin",
    "workspace": "{core}/index_{desc}/core_{core}_index_{desc}_loop_{loop}.bin",
}


@pytest.fixture(params=LAYOUTS)
def data(tmp_path, request):
    folder = tmp_path / "PARSER_20250101" / "dump_data"
    layout = LAYOUTS[request.param]
    written(folder, '{"5": "float16", "6": ""}', "index_dtype.json")
    written(folder, b"\x01\x00", layout.format(core=0, desc=6, loop=0))
    for core in range(2):
        for loop in range(11):
            name = layout.format(core=core, desc=5, loop=loop)
            written(folder, np.float16(11 * core + loop).tobytes(), name)
    return folder


def test_the_folder_is_one_file_of_records(data):
    for folder in (data, data.parent, data.parent.parent):
        assert is_debug_folder(folder)
        assert values(open_tensor(folder, record="desc=5,core=all,loop=all")) == list(range(22))
    assert list_records(data)[10].label == "desc=5,core=0,loop=10"
    assert not is_debug_folder(data / "0")
    assert not is_debug_folder(data / "index_dtype.json")


def test_a_file_inside_takes_its_dtype_from_the_table(data):
    path = next(data.rglob("*_1_index_5_loop_2.bin"))
    assert stored_dtype(path) is HALF
    assert values(open_tensor(path)) == [13]


def test_a_type_that_the_table_leaves_empty_must_be_given(data):
    with pytest.raises(DTypeNeeded):
        open_tensor(data, record="desc=6")
    assert values(open_tensor(data, record="desc=6", dtype=BOOL)) == [1, 0]


def test_a_missing_loop_is_a_gap(data):
    next(data.rglob("*_1_index_5_loop_2.bin")).unlink()
    with pytest.raises(WrongSize, match="loop 2 of core 1 is missing"):
        open_tensor(data, record="desc=5,core=all,loop=all")


def test_two_runs_and_a_bad_table_are_refused(data, tmp_path):
    written(tmp_path / "PARSER_20250102" / "dump_data", "{}", "index_dtype.json")
    with pytest.raises(OpcheckError, match="2 runs"):
        list_records(tmp_path)
    written(data, "[1", "index_dtype.json")
    with pytest.raises(OpcheckError, match=r"index_dtype\.json: this is not a JSON map"):
        list_records(data)
