from fasttextcat._core.text.texts import ENTRY as ENTRY
from fasttextcat._core.text.texts import Texts

def join(parts: list[Texts], separator: bytes) -> Texts: ...
