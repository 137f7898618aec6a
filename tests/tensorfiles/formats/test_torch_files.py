import pytest
from tensorfiles.tensor_samples import call, name, pt, pt_around, tensor, values, written

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import E4M3FN
from ascend_opcheck.tensorfiles import limits, list_records, open_tensor

PAIR = tensor((2,), (1,))


@pytest.mark.parametrize("byteorder", ["little", "big"])
@pytest.mark.parametrize(
    ("shape", "strides", "offset", "expected"),
    [
        ((2, 3), (3, 1), 0, [0, 1, 2, 3, 4, 5]),
        ((3, 2), (1, 4), 1, [1, 5, 2, 6, 3, 7]),
        ((2, 2), (0, 5), 6, [6, 11, 6, 11]),
        ((), (), 7, [7]),
        ((0, 2), (2, 1), 99, []),
    ],
)
def test_views_follow_offset_and_strides(tmp_path, byteorder, shape, strides, offset, expected):
    source = open_tensor(written(tmp_path, pt(tensor(shape, strides, offset), byteorder)))
    assert (source.shape, values(source)) == (shape, expected)


def test_containers_give_dotted_names(tmp_path):
    parameter = call("torch._utils._rebuild_parameter", tensor((1,), (1,), 9), True, {})
    path = written(tmp_path, pt({"step": 3, "out": [PAIR, (None, PAIR)], "w": parameter}))
    labels = [record.label for record in list_records(path)]
    assert labels == ["name=out.0", "name=out.1.1", "name=w"]
    assert values(open_tensor(path, record="w")) == [9]


def test_float8_takes_its_type_from_the_last_argument(tmp_path):
    untyped, dtype = "torch.storage.UntypedStorage", name("torch.float8_e4m3fn")
    source = open_tensor(written(tmp_path, pt(tensor((2,), (2,), 2, untyped, (dtype,), 3))))
    assert (source.dtype, source.read(0, 2).tolist()) == (E4M3FN, [1, 2])


def npu_tensor(npu_format):
    """As torch_npu saves it: the device's description of the storage, as keys of a dict."""
    keys = ("base_sizes_/2/", f"npu_format_/{npu_format}", "origin_format_/ND")
    return tensor((2,), (1,), 3, extras=(dict.fromkeys(keys, True),))


def old_npu_tensor(npu_format):
    rebuild = "torch_npu.utils.storage._rebuild_npu_tensor"
    return tensor((2,), (1,), 3, extras=(npu_format,)).replace(
        name("torch._utils._rebuild_tensor_v2"), name(rebuild)
    )


@pytest.mark.parametrize(
    "saved",
    [
        *map(npu_tensor, ["ND", "NCHW", "NHWC", "NCDHW"]),
        *map(old_npu_tensor, [True, 0, 2, call("torch_npu.npu._format.Format", 2)]),
        tensor((2,), (1,), 3, extras=({"neg": False},)),
    ],
    ids=range(9),
)
def test_metadata_that_changes_no_value_is_passed_over(tmp_path, saved):
    assert values(open_tensor(written(tmp_path, pt({"out": saved})))) == [3, 4]


def test_code_in_the_file_never_runs(tmp_path):
    marker = tmp_path / "made"
    with pytest.raises(OpcheckError, match=r"'os\.mkdir'.*never run"):
        open_tensor(written(tmp_path, pt([PAIR, call("os.mkdir", str(marker))])))
    assert not marker.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pt(tensor((4,), (4,))), "too short"),
        (pt(tensor((2,), (-1,), 5)), "no valid storage"),
        (pt(tensor((2**40,), (0,))), "over the limit"),
        (pt(tensor((2,), (1,), extras=({"neg": True},))), "pending negation"),
        (pt(tensor((2,), (1,), extras=({"conj": True},))), "pending conjugation"),
        (pt(npu_tensor("FRACTAL_NZ")), "private format 'FRACTAL_NZ'"),
        (pt(old_npu_tensor(3)), "private format 'NC1HWC0'"),
        (pt(old_npu_tensor(call("torch_npu.npu._format.Format", 99))), "private format '99'"),
        (pt(tensor((2,), (1,), storage="torch.ComplexFloatStorage")), "ComplexFloat"),
        (pt({"a.b": PAIR, "a": {"b": PAIR}}), "several records called"),
        (pt({"step": 3}), "no tensors"),
        (pt(PAIR, "middle"), "neither little nor big"),
        (pt_around(b"]q\x00h\x00a."), "circular"),
        (pt_around(b"})" + b"\x85" * 20_000 + b"Ns."), "no tensors"),
        (pt_around(b"\x80\x02]"), "cut off"),
        (pt_around(bytes(limits.PICKLE_BYTES + 1)), "over the limit"),
        (b"\x80\x02\x8a\x0a" + (0x1950A86A20F9469CFC6C).to_bytes(10, "little") + b".", "legacy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused(tmp_path, content, cause):
    with pytest.raises(OpcheckError, match=cause):
        open_tensor(written(tmp_path, content))


@pytest.mark.parametrize("protocol", [2, 4])
def test_files_written_by_torch(tmp_path, protocol):
    torch = pytest.importorskip("torch")
    cube = torch.arange(24).reshape(2, 3, 4)
    types = ("bfloat16", "float16", "float64", "int8", "uint16", "bool", "float8_e5m2")
    saved = {key: cube.to(getattr(torch, key)).permute(2, 0, 1)[1:, :, ::2] for key in types}
    saved["tagged"] = cube.float()
    saved["tagged"].note = "has attributes"
    saved["parameter"] = torch.nn.Parameter(cube.float())
    state = torch.nn.Linear(2, 3).state_dict()
    others = {"size": cube.shape, "device": cube.device, "type": cube.dtype}
    torch.save({**saved, **others, "state": state}, tmp_path / "a.pt", pickle_protocol=protocol)
    for key, expected in {**saved, "state.weight": state["weight"]}.items():
        source = open_tensor(tmp_path / "a.pt", record=key)
        assert source.shape == tuple(expected.shape)
        assert values(source) == expected.double().flatten().tolist()
