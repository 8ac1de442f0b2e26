import pytest

import regretless as rl


@pytest.mark.parametrize("module", [rl, rl.problems, rl.games, rl.adversaries])
def test_a_public_module_lists_only_its_public_names(module):
    assert set(dir(module)) - {"__version__"} == set(module.__all__)
    assert all(hasattr(module, name) for name in module.__all__)
