import sys
from pathlib import Path

import pytest
from surface_support import Product

# The clients of the server, the played GPUs and the mock hub.
sys.path += [str(Path(__file__).parents[1] / folder) for folder in ["app", "app/hub"]]


@pytest.fixture
def product(tmp_path):
    return Product(tmp_path)
