"""What can go wrong with a server."""

from mxstack.errors import Failure


class ServerError(Failure):
    # Such as "team: could not log in", once that is known.
    context = ""

    def __str__(self) -> str:
        return f"{self.context}: {self.args[0]}"


class NeedsLogin(ServerError):
    pass


class WrongLogin(ServerError):
    pass


class Forbidden(ServerError):
    pass


class ReadOnly(ServerError):
    pass


class Unavailable(ServerError):
    """It was busy, slow or out of reach for as long as we tried."""


class Rejected(ServerError):
    """It refused this very request."""


class BadAnswer(ServerError):
    """Too large, or not what the protocol has."""
