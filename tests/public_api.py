"""Every public class, function and method, and the parts of its docstring."""

import dataclasses
import inspect
import re
from functools import cached_property

import fasttextcat as ftc
from fasttextcat import io, metrics, spark


def exports():
    """Each exported class and function, under the first name that it has."""
    found = {}
    for module in ftc, metrics, io, spark:
        for name in module.__all__:
            item = getattr(module, name)
            if callable(item) and item not in found.values():
                found[f"{module.__name__}.{name}"] = item
    return found


def is_ours(item):
    return item.__module__.startswith("fasttextcat")


def fields_of(kind):
    """Those of a data class or a named tuple."""
    names = [x.name for x in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return {name for name in getattr(kind, "_fields", names) if name[0] != "_"}


def members(is_wanted):
    """Each public member as its class has it, and then as each base that it overrides does."""
    found = {}
    for kind in CLASSES.values():
        for name in set(dir(kind)) - fields_of(kind):
            owners = [base for base in kind.__mro__ if name in vars(base) and is_ours(base)]
            if name[0] != "_" and owners and is_wanted(getattr(kind, name)):
                found[f"{owners[0].__name__}.{name}"] = [getattr(owner, name) for owner in owners]
    return dict(sorted(found.items()))


EXPORTS = exports()
CLASSES = {name: item for name, item in EXPORTS.items() if inspect.isclass(item)}
CALLS = {name: [item] for name, item in EXPORTS.items() if name not in CLASSES} | members(callable)
PROPERTIES = members(lambda member: isinstance(member, property | cached_property))


def parameters_of(call):
    parameters = inspect.signature(call).parameters
    return {name: one for name, one in parameters.items() if name not in ("self", "cls")}


def sections_of(item):
    parts = re.split(r"^(.+)\n-{3,}$", inspect.cleandoc(item.__doc__ or ""), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def entries_of(item, section):
    """The whole entry for each name in a section. One entry may be for several names."""
    entries = re.findall(r"^\S.*(?:\n(?: .*)?$)*", sections_of(item).get(section, ""), re.MULTILINE)
    return {
        name.strip(" *"): entry
        for entry in entries
        for name in re.split(r" :|\n", entry)[0].split(",")
    }
