def adapt() -> None:
    raise NotImplementedError
