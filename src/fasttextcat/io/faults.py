"""What is wrong with a record, and users' words made fit to quote in a message."""


class BadRecord(Exception):
    """What is wrong with one record, in words that follow its place."""


def printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def excerpt(text: str | bytes, limit: int = 40) -> str:
    start = text[:limit] if isinstance(text, str) else text[:limit].decode(errors="replace")
    return repr(start + "..." * (len(text) > limit))


def undecodable(error: UnicodeDecodeError, encoding: str | None) -> str:
    before = error.object[max(0, error.start - 20) : error.start].decode(errors="ignore")
    return (
        f"the bytes {f'after {before!r}' if before else 'at the start'} are not {encoding} text. "
        "Name the file's encoding with --encoding, such as cp1252 or utf-16."
    )


def decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise BadRecord(undecodable(error, "utf-8")) from None
