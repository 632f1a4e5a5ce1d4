from contextvars import ContextVar

failures: ContextVar[tuple[list[BaseException], ...]]

class Cancelled(BaseException): ...
