"""Imports point one way, down the table in docs/architecture.md."""

import ast
from pathlib import Path

import fasttextcat

SOURCE = Path(fasttextcat.__file__).parent
LAYERS = [
    ["errors"],
    ["pickles"],
    ["_core"],
    ["_base"],
    ["_data"],
    ["_storage"],
    ["metrics"],
    ["features"],
    ["learners"],
    ["multiclass", "unlabeled"],
    ["decisions"],
    ["io"],
    ["pipeline"],
    ["classifier"],
    ["evaluation", "loading", "rules"],
    ["model_selection"],
    ["labeling"],
    ["cli", "spark"],
    ["__main__"],
]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer}


def imported_packages(path):
    """Also those of imports inside functions, and of imports for type checkers."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "fasttextcat" and name[1:])


def test_each_package_imports_only_from_the_layers_below_it():
    imports = {
        (path.relative_to(SOURCE).parts[0].removesuffix(".py"), package, str(path))
        for path in SOURCE.rglob("*.py")
        for package in imported_packages(path)
        if path != SOURCE / "__init__.py"
    }
    assert {own for own, _, _ in imports} == HEIGHT.keys() - {"errors"}
    upward = [
        f"{path} imports {package}"
        for own, package, path in sorted(imports)
        if package != own and HEIGHT.get(package, len(LAYERS)) >= HEIGHT[own]
    ]
    assert upward == []
