def lookup() -> None:
    raise NotImplementedError
