"""Competitions, their entrants and their events."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _refers(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=f"fk_{table}_{column}")


def upgrade() -> None:
    texts = ("name", "terms", "salt", "request_id")
    op.create_table(
        "competitions",
        sa.Column("id", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        sa.Column("revealed", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_competitions"),
        sa.UniqueConstraint("name", name="uq_competitions_name"),
    )
    op.create_table(
        "entrants",
        *(sa.Column(n, sa.Integer, nullable=False) for n in ("id", "competition_id", "account_id")),
        sa.Column("details", sa.Text, nullable=False),
        sa.Column("chosen_bot_id", sa.Integer),
        sa.Column("remote_version_id", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_entrants"),
        _refers("entrants", "competition_id", "competitions"),
        _refers("entrants", "account_id", "accounts"),
        _refers("entrants", "chosen_bot_id", "bots"),
        _refers("entrants", "remote_version_id", "versions"),
        sa.UniqueConstraint(
            "competition_id", "account_id", name="uq_entrants_competition_id_account_id"
        ),
    )
    texts = ("action", "explanation", "game_id", "content")
    op.create_table(
        "competition_events",
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("id", "competition_id")),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        sa.Column("by_account_id", sa.Integer),
        sa.Column("entrant_id", sa.Integer),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_competition_events"),
        _refers("competition_events", "competition_id", "competitions"),
        _refers("competition_events", "by_account_id", "accounts"),
        _refers("competition_events", "entrant_id", "accounts"),
    )
    op.create_index("ix_competition_events_competition", "competition_events", ["competition_id"])
    op.create_index("ix_games_competition", "games", ["competition", "serial"])
