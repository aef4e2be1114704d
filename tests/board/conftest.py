from contextlib import ExitStack
from functools import partial

import pytest

from tests.board.rig import Bench


@pytest.fixture
def bench(tmp_path):
    with ExitStack() as stack:
        yield partial(Bench, stack, tmp_path)
