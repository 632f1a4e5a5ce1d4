"""Imports point one way, down the table in docs/architecture.md, and use only public names."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import fasttextcat
from fasttextcat.catalog import learner_classes

SOURCE = Path(fasttextcat.__file__).parent
LAYERS = [
    ["errors"],
    ["pickles"],
    ["_core"],
    ["_base"],
    ["_data"],
    ["_storage"],
    ["metrics", "features", "io"],
    ["learners"],
    ["multiclass", "unlabeled", "catalog"],
    ["decisions"],
    ["pipeline"],
    ["classifier", "fasttext"],
    ["evaluation", "loading", "rules", "distillation"],
    ["model_selection", "jobs"],
    ["labeling"],
    ["cli", "spark"],
    ["__main__"],
]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer}
TREES = {path: ast.parse(path.read_text("utf-8")) for path in sorted(SOURCE.rglob("*.py"))}
OTHERS_NAMES = {"_asdict", "_replace", "_fields", "_exit"}  # of the standard library


def module_of(path):
    return ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_of(path) for path in [*TREES, *SOURCE.rglob("*.pyi")]}


def imports(path):
    """Each module and name, also of imports inside functions and of those for type checkers."""
    for node in ast.walk(TREES[path]):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for alias in node.names if node.module in MODULES else ():
                whole = f"{node.module}.{alias.name}"
                yield (whole, "") if whole in MODULES else (node.module, alias.name)


def private_names(tree):
    """The underscore attributes that a module defines, and those that it uses or overrides."""
    defined, used = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            (defined if isinstance(node.ctx, ast.Store) else used).add(node.attr)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            defined.add(node.id)
    return [{x for x in names if x[0] == "_" and x[-2:] != "__"} for names in (defined, used)]


def test_each_package_imports_only_from_the_layers_below_it():
    found = {
        (module_of(path).split(".")[1], module.split(".")[1], str(path))
        for path in TREES
        for module, _ in imports(path)
        if "." in module and "." in module_of(path)
    }
    assert {own for own, _, _ in found} == HEIGHT.keys() - {"errors"}
    upward = [
        f"{path} imports {package}"
        for own, package, path in sorted(found)
        if package != own and HEIGHT[package] >= HEIGHT[own]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = {module_of(path): {module for module, _ in imports(path)} for path in TREES}
    assert len(list(TopologicalSorter(graph).static_order())) >= len(TREES)  # or a CycleError


def test_an_underscore_name_stays_in_its_folder():
    at_home = {path.parent: set(OTHERS_NAMES) for path in TREES}
    for path, tree in TREES.items():
        at_home[path.parent] |= private_names(tree)[0]
    strays = [
        f"{path} uses {name}"
        for path, tree in TREES.items()
        for name in [
            *(private_names(tree)[1] - at_home[path.parent]),
            *(name for _, name in imports(path) if name.startswith("_")),
        ]
    ]
    assert strays == []


def test_no_learner_overrides_a_private_name_of_another_folder():
    def folder(kind):
        return kind.__module__.rpartition(".")[0]

    overridden = [
        f"{kind.__name__}.{name}"
        for learner in learner_classes()
        for kind in learner.__mro__
        for base in kind.__mro__[1:]
        for name in vars(kind).keys() & vars(base).keys()
        if name[0] == "_" and name[-2:] != "__" and name != "_abc_impl"
        if folder(base) != folder(kind)
    ]
    assert overridden == []


def test_no_private_module_or_name_of_another_library_is_imported():
    names = [
        f"{getattr(node, 'module', '')}.{alias.name}"
        for tree in TREES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    foreign = [name for name in names if not name.lstrip(".").startswith("fasttextcat")]
    assert "pyarrow.compute" in foreign
    assert [name for name in foreign if "._" in name] == []
