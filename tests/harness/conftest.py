import pytest
from campaigns import Campaign


@pytest.fixture
def campaign(pytester, monkeypatch):
    # Python trusts a cached module whose source has the same size and second.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("COLUMNS", "200")
    return Campaign(pytester)
