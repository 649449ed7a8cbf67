from tests.support.context import project, shop

__all__ = ["project", "shop"]
