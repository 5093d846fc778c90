class Failure(Exception):
    """An error that the user can fix, shown as a message without a traceback."""


class Refused(Failure):
    """A request that the recipes cannot honour."""

    def __init__(self, *reasons: str) -> None:
        super().__init__("refused.\n" + "\n".join(reasons))
        self.reasons = reasons
