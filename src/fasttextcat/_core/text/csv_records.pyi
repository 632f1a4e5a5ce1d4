from fasttextcat._base.arrays import Bytes, Codes, Offsets

def split_rows(
    data: bytes,
    start: int,
    stop: int,
    is_last: bool,
    separator: int,
    quote: int,
    padded: bool,
    plain_width: int,
    backslashes: bool,
) -> tuple[Codes, Codes]: ...
def unquote(data: bytes, fields: Codes, quote: int, backslashes: bool) -> tuple[Bytes, Offsets]: ...
def quote(data: Bytes, starts: Codes) -> tuple[Bytes, Offsets]: ...
