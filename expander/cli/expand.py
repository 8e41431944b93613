def expand() -> None:
    raise NotImplementedError
