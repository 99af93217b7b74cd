"""What a server's user may do, asked before a statement fails half way through a run."""

from ..base.errors import Refusal
from ..clickhouse.context import Target
from ..clickhouse.session import Session
from ..clickhouse.sql import identifier

GRANTS = "SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE, ALTER SETTINGS"
ENGINE_GRANTS = "TABLE ENGINE ON MergeTree"


class Grants:
    def __init__(self, session: Session, target: Target) -> None:
        self.session = session
        self.target = target

    def has(self, grants: str) -> bool | None:
        """None if the server is too old to say."""
        if self.target.version < (24, 12):
            return None
        return b"1" in self.session.fetch(f"CHECK GRANT {grants}", "")

    def need(self, in_database: str, elsewhere: str = "") -> None:
        """An older server refuses the first statement that needs them."""
        grants = f"{in_database} ON {identifier(self.target.database)}.*, {elsewhere}".strip(", ")
        if self.has(grants) is False:
            raise Refusal(f"the user lacks a grant in {self.target.label}; {self.ask_for(grants)}")

    def ask_for(self, grants: str) -> str:
        return (
            f"ask for: GRANT {grants} TO {identifier(self.session.value('SELECT currentUser()'))}"
        )
