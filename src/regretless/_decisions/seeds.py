"""The seed that fixes each ask's random numbers."""

import secrets

import numpy as np

from regretless._validation import count


def own_seed(seed: int | None) -> int:
    """The seed given, or a new one. The regret bounds fail for rivals that share their draws."""
    # 53 bits, so that a program which reads JSON numbers as doubles gets it exactly.
    return secrets.randbits(53) if seed is None else count(seed, "seed", least=0)


def random_key(seed: int | None) -> int:
    """The key for the kernel ``uniforms``, which gives each id its random numbers."""
    return int(np.random.SeedSequence(own_seed(seed)).generate_state(1, np.uint64)[0]) >> 1
