from contextlib import closing

import pytest
from deployment import Deployment


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with closing(Deployment(tmp_path_factory.mktemp("deployment"))) as deployment:
        deployment.start("north", "south")
        yield deployment
