from tests.support.experience import experience

__all__ = ["experience"]
