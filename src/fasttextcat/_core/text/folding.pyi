from typing import final

# Only other kernels use this.
@final
class Folder:
    def __init__(self, rules: int) -> None: ...
