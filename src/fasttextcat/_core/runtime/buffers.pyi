from fasttextcat._base.arrays import Bytes

instruction_set: str

def zero_bytes(size: int) -> Bytes: ...
