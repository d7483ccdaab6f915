import pytest

from tests.tools.desk import Bank, Desk


@pytest.fixture
def desk(redis, namespace):
    """A shop whose staff pay refunds by hand."""
    return Desk(redis, namespace)


@pytest.fixture
def banked(redis, namespace):
    """A shop with a payout service."""
    return Desk(redis, namespace, Bank())
