"""The other files here skip themselves without the package, as in a build with a sanitizer."""

import pytest


@pytest.mark.slow
def test_plain_build_has_the_package(package):
    assert (package / "__init__.py").is_file()
