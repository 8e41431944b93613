def evaluate() -> None:
    raise NotImplementedError


def review() -> None:
    raise NotImplementedError
