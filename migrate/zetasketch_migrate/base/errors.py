"""The failures that are the user's to read. Any other exception is a fault of ours."""


class MigrationError(Exception):
    """The text gives the cause and the remedy."""


class Refusal(MigrationError):
    """Running again will not help until the source, the plan or the target has changed."""


class Denied(Refusal):
    """The server's user lacks a grant."""


class QueryError(MigrationError):
    """ClickHouse failed a statement. `name` is its name for the error, such as ACCESS_DENIED."""

    def __init__(self, text: str, name: str = "") -> None:
        super().__init__(text)
        self.name = name
