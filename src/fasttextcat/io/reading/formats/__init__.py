"""One format a module, each with `read(source) -> Iterator[Records]`."""
