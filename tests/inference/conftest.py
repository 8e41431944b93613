import pytest

from expander import Expander


@pytest.fixture(scope="session")
def expander():
    return Expander()


@pytest.fixture(scope="session")
def exact():
    """No floor, and no bfloat16 rounding."""
    return Expander(min_confidence=0, float32=True)


@pytest.fixture(scope="session")
def rewriter():
    return Expander(rewrite=True)
