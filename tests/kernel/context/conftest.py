from tests.support.context import project, shop
from tests.support.cq import cq

__all__ = ["cq", "project", "shop"]
