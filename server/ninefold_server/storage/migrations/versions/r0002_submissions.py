"""Hosted versions. Those that are pending are the build queue."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    texts = ("digest", "language", "entry", "dialect", "asked_rules", "status", "rules", "problem")
    numbers = ("chosen_at", "source_bytes", "build_bytes")
    op.create_table(
        "submissions",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("version_id", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in numbers),
        sa.Column("takes_openings", sa.Boolean, nullable=False),
        sa.Column("log", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_submissions"),
        sa.ForeignKeyConstraint(["version_id"], ["versions.id"], name="fk_submissions_version_id"),
    )
