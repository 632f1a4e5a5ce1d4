"""stubtest holds the kernels' stubs to the kernels, but cannot see a constructor's parameters."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

from fasttextcat import _core

CORE = Path(_core.__file__).parent


def constructors():
    for stub in sorted(CORE.rglob("*.pyi")):
        module = ".".join([_core.__name__, *stub.relative_to(CORE).with_suffix("").parts])
        for node in ast.parse(stub.read_text("utf-8")).body:
            for method in node.body if isinstance(node, ast.ClassDef) else []:
                if getattr(method, "name", None) == "__init__":
                    yield pytest.param(module, node.name, method.args, id=node.name)


@pytest.mark.parametrize(("module", "name", "parameters"), list(constructors()))
def test_a_constructor_takes_the_parameters_of_its_stub(module, name, parameters):
    """Each call is refused while its arguments are matched, so no kernel runs."""
    kernel = getattr(importlib.import_module(module), name)
    positional = [parameter.arg for parameter in parameters.args[1:]]
    for place, parameter in enumerate(positional):
        with pytest.raises(TypeError, match=f"multiple values for .*'{parameter}'"):
            kernel(*[None] * (place + 1), **{parameter: None})
    with pytest.raises(TypeError, match=f" {len(positional)} positional argument"):
        kernel(*[None] * (len(positional) + 1))
    keywords = dict.fromkeys(parameter.arg for parameter in parameters.kwonlyargs)
    with pytest.raises(TypeError, match="unexpected keyword argument 'unknown'"):
        kernel(*[None] * len(positional), **keywords, unknown=None)


def test_stubtest_sees_the_parameters_of_a_built_kernel(tmp_path, monkeypatch):
    pytest.importorskip("mypy")
    stubs = tmp_path / "stubs" / "fasttextcat" / "_core"
    stubs.mkdir(parents=True)
    for package in stubs, stubs.parent:
        (package / "__init__.pyi").touch()
    (stubs / "cpu.pyi").write_text("def has_avx2(level: int) -> bool: ...\n")
    command = [sys.executable, "-m", "mypy.stubtest", "--concise", "fasttextcat._core.cpu"]
    monkeypatch.setenv("MYPYPATH", str(tmp_path / "stubs"))
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "cpu.has_avx2 is inconsistent" in result.stdout
