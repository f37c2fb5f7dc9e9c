import pytest
from nodes import Node


@pytest.fixture
def node():
    """An empty node for one test."""
    made = Node()
    yield made
    made.close()
