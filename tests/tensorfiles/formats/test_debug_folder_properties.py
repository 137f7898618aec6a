import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.tensorfiles import list_records, open_tensor

NUMBERS = st.sampled_from(["0", "1", "2", "10", "007", "-1", "x", "", "٣", "9" * 30])
PATHS = st.builds(
    str.format,
    st.sampled_from(
        [
            "{0}/asc_kernel_data_aiv_{0}_index_{1}_loop_{2}.bin",
            "{0}/index_{1}/core_{0}_index_{1}_loop_{2}.bin",
        ]
    ),
    NUMBERS.filter(bool),
    NUMBERS,
    NUMBERS,
)
TYPES = st.sampled_from(['"float16"', '"int8"', '""', '"complex64"', "7", "null", "[", '"\\ud800"'])
INDEXES = st.builds('{{"0": {}, "1": {}}}'.format, TYPES, TYPES).map(str.encode) | st.binary(
    max_size=12
)
TERMS = st.builds(
    "{}={}".format,
    st.sampled_from(["desc", "core", "loop", "kind", "name", "", "x"]),
    NUMBERS | st.sampled_from(["all", "*", "0-1", "2-0", "0-" + "9" * 30, "aiv", "aiv-0"]),
)


@given(
    st.dictionaries(PATHS, st.binary(max_size=6), max_size=4),
    INDEXES,
    st.none() | st.lists(TERMS, max_size=3).map(",".join),
)
def test_any_folder_and_selector_reads_whole_or_is_refused_with_a_fix(files, index, selector):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "dump_data")
        for name, data in {**files, "index_dtype.json": index}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        try:
            records = list_records(root, record=selector)
            source = open_tensor(root, record=selector)
            assert source.read(0, source.count).size == sum(
                record.open().count for record in records
            )
        except OpcheckError as error:
            assert error.fix
