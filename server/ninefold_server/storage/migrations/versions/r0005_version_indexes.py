"""A version's games in order, however many its bot has played since."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for seat in "first", "second":
        op.create_index(f"ix_games_{seat}_version", "games", [f"{seat}_version_id", "serial"])
