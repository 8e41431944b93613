def align() -> None:
    raise NotImplementedError
