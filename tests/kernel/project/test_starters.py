"""`opcheck new PATH`, and the example project that it is shown on."""

import shutil
from pathlib import Path

import pytest
import yaml

from ascend_opcheck import load_cases

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[3] / "examples"
GELU = EXAMPLES / "projects" / "GeluCustom"
PROBE = Path(__file__).parent / "probe"


def test_the_starter_of_a_project_passes(opcheck, case_file):
    outcome = opcheck(
        "run", case_file(opcheck("new", GELU).out), "-k", "half-n1", "--format", "json"
    )
    assert outcome.code == 0
    tiling = outcome.json["cases"][0]["tiling"]
    assert tiling["template_arguments"] == {"T": "half", "USES_TANH": "0"}
    assert list(tiling["fields"]) == ["total", "share", "tile", "scratchBytes"]


def test_the_manual_shows_the_starter(opcheck, monkeypatch):
    monkeypatch.chdir(GELU.parent)
    page = (EXAMPLES.parent / "docs" / "projects.md").read_text(encoding="utf-8")
    shown = page.split("```yaml\n")[1].split("```")[0]
    assert yaml.safe_load(shown) == yaml.safe_load(opcheck("new", "./GeluCustom").out)


def test_the_example_passes_until_its_last_block_is_dropped(opcheck):
    cases = GELU.with_name("gelu.yaml")
    assert opcheck("run", cases).code == 0
    assert opcheck("run", cases, "-D", "DROPS_LAST_BLOCK", "-k", "half").code == 1


def test_the_starter_finds_a_tiling_function_that_reads_only_one_axis(opcheck, case_file, tmp_path):
    project = shutil.copytree(GELU, tmp_path / "GeluCustom")
    host = project / "op_host" / "gelu_custom.cpp"
    host.write_text(host.read_text().replace("GetShapeSize()", "GetDim(0)"))
    outcome = opcheck("run", case_file(opcheck("new", project).out), "-k", "half-7x15")
    assert "98 never written" in outcome.out


def test_only_run_builds(opcheck, case_file, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    cases = case_file(opcheck("new", GELU).out)
    assert opcheck("golden", cases, "-k", "half-n1", "-o", tmp_path / "goldens").code == 0
    assert "CXX names" in opcheck("run", cases).err


def test_a_project_of_no_known_operator_gets_its_operands_and_attributes(opcheck):
    text = opcheck("new", PROBE).out
    assert "no value is judged" in text
    assert "outputs: [y, spare]" in text
    assert "what: text  # has no default" in text
    assert "dtype: [float, half]\n    tensors:\n      sizes: {dtype: int32}" in text


def test_an_operator_of_another_form_is_refused(opcheck):
    assert "GeluCustom has the inputs [x], but Add has" in opcheck("new", GELU, "--op", "Add").err


def test_a_folder_that_is_no_project_is_refused(opcheck, tmp_path):
    assert "has no op_host/" in opcheck("new", tmp_path).err


def test_the_build_files_and_shared_headers_are_noticed(opcheck, tmp_path):
    project = shutil.copytree(GELU, tmp_path / "src" / "my: gelu #2")
    (tmp_path / "common" / "inc").mkdir(parents=True)
    (project / "CMakeLists.txt").write_text("add_ops_compile_options(OPTIONS --cce-auto-sync=off)")
    text = opcheck("new", project).out
    assert f'file: "{project}"' in text
    assert "auto_sync: false" in text
    assert "common/inc]" in text


def test_a_header_named_from_the_root_of_the_repository_is_found(opcheck, tmp_path, monkeypatch):
    project = shutil.copytree(GELU, tmp_path / "root" / "math" / "gelu")
    (project / "op_host" / "more.cpp").write_text(
        '#include "math/gelu/op_kernel/gelu_custom_tiling.h"'
    )
    monkeypatch.chdir(tmp_path)
    assert "include: [root]" in opcheck("new", project.relative_to(tmp_path)).out


def test_a_shared_folder_that_cmake_names_is_included(opcheck, tmp_path, monkeypatch):
    project = shutil.copytree(GELU, tmp_path / "src" / "gelu")
    for folder in ("inc", "tiling"):
        (tmp_path / "src" / "common" / folder).mkdir(parents=True)
    (project / "CMakeLists.txt").write_text(
        "target_include_directories(optiling PRIVATE ${CMAKE_SOURCE_DIR}/src/common/tiling)"
    )
    monkeypatch.chdir(tmp_path)
    assert "include: [src/common/inc, src/common/tiling]" in opcheck("new", "src/gelu").out


def test_the_starter_of_a_kernel_file_names_each_argument(opcheck):
    text = opcheck("new", EXAMPLES / "kernels" / "add.cpp").out
    assert "op: Add\n" in text
    assert 'entry: "add_tiles<T>"' in text
    assert "- dst  # GM_ADDR dst\n    - count  # uint32_t count" in text


@pytest.mark.parametrize(
    ("file", "line", "need"),
    [
        ("op_kernel/gelu_custom.cpp", '#include "lib/matmul_intf.h"', "the Cube unit"),
        ("op_kernel/gelu_custom.cpp", '#include "simt_api/asc_simt.h"', "SIMT"),
        ("op_host/gelu_custom.cpp", '#include "atvoss/elewise/elewise_tiling.h"', "one of the"),
    ],
)
def test_what_a_project_needs_is_said_in_a_line(opcheck, case_file, tmp_path, file, line, need):
    project = shutil.copytree(GELU, tmp_path / "GeluCustom")
    (project / file).write_text(f"{line}\n{(project / file).read_text()}")
    outcome = opcheck("run", case_file(opcheck("new", project).out), "-k", "half-n15")
    assert outcome.code == 2
    assert f"gelu_custom.cpp:1: [not-modelled] the project needs {need}" in outcome.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("int mine = MyTilingFunc();", "If the name is your own"),
        ("int Elsewhere(); int mine = Elsewhere();", "host_files"),
    ],
)
def test_a_missing_function_of_the_project_is_not_laid_to_the_vendor(
    opcheck, case_file, tmp_path, line, words
):
    project = shutil.copytree(GELU, tmp_path / "GeluCustom")
    (project / "op_host" / "more.cpp").write_text(line)
    assert words in opcheck("run", case_file(opcheck("new", project).out)).err


def project_declaring(folder, name, statements):
    (folder / "op_kernel").mkdir()
    (folder / "op_host").mkdir()
    code = f"class {name} : OpDef {{ {statements} }}; OP_ADD({name});"
    (folder / "op_host" / "definition.cpp").write_text(code)
    return folder


def test_an_operator_without_outputs_has_its_inputs_judged(opcheck, tmp_path):
    project = project_declaring(tmp_path, "Abs", 'this->Input("x").DataType({ge::DT_FLOAT});')
    assert "args: [x]\noutputs: [x]" in opcheck("new", project).out


def test_a_combination_that_the_reference_lacks_is_left_out(opcheck, tmp_path):
    project = project_declaring(
        tmp_path,
        "Muls",
        'this->Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT});'
        'this->Input("value").DataType({ge::DT_FLOAT, ge::DT_FLOAT});'
        'this->Output("y").DataType({ge::DT_FLOAT16, ge::DT_FLOAT});',
    )
    assert "no such case: half\n  - name: muls\n    dtype: [float]" in opcheck("new", project).out


def test_the_starter_of_a_cast_names_one_round_mode_and_the_type(opcheck, case_file, tmp_path):
    project = project_declaring(
        tmp_path,
        "CastV2",
        'this->Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT});'
        'this->Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT16});'
        'this->Attr("dst_type").AttrType(REQUIRED).Int();',
    )
    chosen = {
        (str(case.settings.dtype), str(case.settings.mode), case.kernel.attributes["dst_type"])
        for case in load_cases(case_file(opcheck("new", project).out))
    }
    assert chosen == {("half", "none", 0), ("float", "none", 1)}


@pytest.mark.parametrize("copy", ["= HALVES", "(HALVES)", "{HALVES}"])
def test_a_list_of_types_may_be_a_copy_of_another(opcheck, tmp_path, copy):
    (tmp_path / "Mine" / "op_kernel").mkdir(parents=True)
    (tmp_path / "Mine" / "op_host").mkdir()
    (tmp_path / "Mine" / "op_host" / "mine.cpp").write_text(
        f"""
        const std::vector<ge::DataType> HALVES = {{ge::DT_FLOAT16, ge::DT_BF16}};
        const std::vector<ge::DataType> RESULTS {copy};
        struct Mine : OpDef {{
            explicit Mine(const char* name) : OpDef(name) {{
                Input("x").DataType(HALVES);
                Output("y").DataType(RESULTS);
                AICore().AddConfig("ascend910b");
            }}
        }};
        OP_ADD(Mine);
        """
    )
    starter = yaml.safe_load(opcheck("new", tmp_path / "Mine").out)
    assert starter["cases"] == [{"name": "mine", "dtype": ["half", "bfloat16"]}]
