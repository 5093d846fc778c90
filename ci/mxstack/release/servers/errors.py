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
    """The server was busy, slow or unreachable on every attempt."""


class Rejected(ServerError):
    """The server rejected this particular request."""


class BadAnswer(ServerError):
    """The response is too large, or does not follow the protocol."""
