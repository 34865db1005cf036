"""The one row that the server in charge signs."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    writer = op.create_table(
        "writer",
        sa.Column("server", sa.Text, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("writes", "checks")),
    )
    op.bulk_insert(writer, [{"server": "", "writes": 0, "checks": 0}])
