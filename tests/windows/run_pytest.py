"""pytest under Wine. The first argument is the folder that pytest is in, since the zip's Python ignores PYTHONPATH."""

import _winapi
import sys

del _winapi.CopyFile2  # Wine 8 lacks it, and shutil can do without
sys.path.append(sys.argv.pop(1))

import pytest  # noqa: E402

sys.exit(pytest.main())
