from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("thorough", parent=settings.get_profile("quick"), max_examples=1000)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """Our own hard cases and labelled derivations."""
    return Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def shared():
    """Other people's notes and data sets, which the repository does not hold."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the lectures and data sets in ../shared")
    return folder
