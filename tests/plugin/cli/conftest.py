from tests.support.kernel import rig

__all__ = ["rig"]
