from typing import final

# Only other kernels use this.
@final
class Splitter:
    def __init__(self) -> None: ...
