from contextlib import closing

import pytest
from deployment import Deployment
from hypothesis import HealthCheck, settings

settings.register_profile(
    "comine", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("comine")


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with closing(Deployment(tmp_path_factory.mktemp("deployment"))) as deployment:
        deployment.start("north", "south")
        yield deployment
