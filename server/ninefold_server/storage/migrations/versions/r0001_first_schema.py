"""Accounts, bots, versions, ladders, games and rulings."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_CLOCK = ("move_ms", "first_move_ms", "bank_ms", "increment_ms", "margin_ms", "startup_ms")


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _refers(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [target], name=f"fk_{table}_{column}")


def _unique(table: str, *columns: str) -> sa.UniqueConstraint:
    return sa.UniqueConstraint(*columns, name="_".join(["uq", table, *columns]))


def _create_token_holder(table: str, *own: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        *_required(sa.Integer, "id"),
        *_required(sa.Text, "name", "name_key"),
        sa.Column("token_hash", sa.Text),
        *_required(sa.Text, "request_id"),
        *_required(sa.Boolean, "retired"),
        *_required(sa.BigInteger, "created_at"),
        *own,
        sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
        _unique(table, "name_key"),
        _unique(table, "token_hash"),
    )


def upgrade() -> None:
    _create_token_holder("accounts", *_required(sa.Text, "role"))
    _create_token_holder(
        "bots", sa.Column("account_id", sa.Integer), _refers("bots", "account_id", "accounts.id")
    )
    op.create_table(
        "versions",
        *_required(sa.Integer, "id", "bot_id"),
        *_required(sa.Text, "kind", "label"),
        *_required(sa.BigInteger, "created_at"),
        sa.PrimaryKeyConstraint("id", name="pk_versions"),
        _refers("versions", "bot_id", "bots.id"),
        _unique("versions", "bot_id", "kind", "label"),
    )
    op.create_table(
        "ladders",
        *_required(sa.Text, "name", "rules"),
        *_required(sa.Integer, *_CLOCK),
        sa.PrimaryKeyConstraint("name", name="pk_ladders"),
    )
    op.create_table(
        "games",
        *_required(_SERIAL, "serial"),
        *_required(sa.Text, "id", "purpose", "ladder", "competition", "pair"),
        *_required(sa.Integer, "attempt"),
        *_required(sa.Text, "place"),
        *_required(sa.Boolean, "hidden"),
        *_required(sa.Text, "rules"),
        *_required(sa.Integer, *_CLOCK, "first_version_id", "second_version_id"),
        *_required(sa.Integer, "first_bot_id", "second_bot_id"),
        *_required(sa.Text, "result", "reason"),
        sa.Column("fingerprint", sa.BigInteger),
        *_required(sa.BigInteger, "started_at", "ended_at"),
        *_required(sa.Integer, "opening_length"),
        *_required(sa.LargeBinary, "moves", "charged_ms", "credited_ms", "cpu_ms"),
        *_required(sa.Text, "explanation", "comments"),
        sa.PrimaryKeyConstraint("serial", name="pk_games"),
        _unique("games", "id"),
        _refers("games", "first_version_id", "versions.id"),
        _refers("games", "second_version_id", "versions.id"),
    )
    op.create_index("ix_games_ladder", "games", ["ladder", "serial"])
    op.create_index("ix_games_first_bot", "games", ["first_bot_id", "serial"])
    op.create_index("ix_games_second_bot", "games", ["second_bot_id", "serial"])
    op.create_index("ix_games_fingerprint", "games", ["fingerprint"])
    op.create_index(
        "ix_games_tally",
        "games",
        ["ladder", "first_version_id", "second_version_id", "result", "fingerprint"],
    )
    op.create_table(
        "rulings",
        *_required(sa.Integer, "id"),
        *_required(sa.Text, "kind"),
        sa.Column("game_serial", _SERIAL),
        *_required(sa.Text, "explanation"),
        *_required(sa.Integer, "account_id"),
        *_required(sa.BigInteger, "created_at"),
        sa.PrimaryKeyConstraint("id", name="pk_rulings"),
        _refers("rulings", "game_serial", "games.serial"),
        _refers("rulings", "account_id", "accounts.id"),
        _unique("rulings", "game_serial", "kind"),
    )
