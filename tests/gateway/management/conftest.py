import pytest

from tests.gateway.management.rig import rigged


@pytest.fixture
def rig(tmp_path, monkeypatch):
    with rigged(tmp_path, monkeypatch) as rig:
        yield rig.connect()
