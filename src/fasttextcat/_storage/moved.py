"""The modules that pickles of release 0.1.0 name, and where their classes are now."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace

_BY_STORED_NAME = None
_MOVED = {
    "fasttextcat._base.targets": SimpleNamespace,  # `Suspects` takes its fields over
    "fasttextcat._core.rows": _BY_STORED_NAME,
    "fasttextcat.evaluation.comparing": "fasttextcat.model_selection.comparing",
    "fasttextcat.evaluation.cross_validation": "fasttextcat.model_selection.cross_validation",
    "fasttextcat.evaluation.tuning": "fasttextcat.model_selection.tuning",
    "fasttextcat.learners.foreign": _BY_STORED_NAME,
    "fasttextcat.learners.per_label": _BY_STORED_NAME,
    "fasttextcat.learners.rules": _BY_STORED_NAME,
    "fasttextcat.learners.search": _BY_STORED_NAME,
    "fasttextcat.learners.tree_nodes": _BY_STORED_NAME,
    "fasttextcat.learners.weights": _BY_STORED_NAME,
    "fasttextcat.training": _BY_STORED_NAME,
    "fasttextcat.training.default_svm": _BY_STORED_NAME,
}


class MovedModules:
    """An import hook that gives pickle a stand-in for each of those modules."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        from fasttextcat.pickles import kind_named

        def moved_class(name: str) -> object:
            if isinstance(home := _MOVED[module.__name__], str) and name[0] != "_":
                return getattr(import_module(home), name)
            if not name[0].isupper():
                raise AttributeError(name)
            return home or kind_named(name)

        vars(module)["__getattr__"] = moved_class
