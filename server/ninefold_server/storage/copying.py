"""Copies an arena's rows from one database to another, of either kind."""

from typing import Any

from sqlalchemy import Connection, CursorResult, MetaData, Table, func, insert, select
from sqlalchemy.exc import DBAPIError

_ROWS_AT_ONCE = 2000
_NOT_THE_ARENAS = ("alembic_version", "writer")


def copy_rows(source: Connection, target: Connection) -> None:
    """Both have the same revision, which need not be today's, and the target has no rows."""
    originals = _tables(source)
    fill = _fill_by_copy if target.dialect.name == "postgresql" else _fill_by_insert
    for name, table in _tables(target).items():
        original = originals[name]
        query = select(*original.c[tuple(table.c.keys())]).order_by(*original.primary_key)
        with source.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
            fill(target, table, rows)


def _fill_by_insert(target: Connection, table: Table, rows: CursorResult[Any]) -> None:
    for batch in rows.mappings().partitions():
        target.execute(insert(table), [dict(row) for row in batch])


def _fill_by_copy(target: Connection, table: Table, rows: CursorResult[Any]) -> None:
    statement = f"COPY {target.dialect.identifier_preparer.format_table(table)} FROM STDIN"
    psycopg: Any = target.connection.driver_connection
    try:
        with psycopg.cursor().copy(statement) as copy:
            for row in rows:
                copy.write_row(row)
    except psycopg.Error as error:
        raise DBAPIError(statement, None, error) from None
    if (counter := table.autoincrement_column) is not None:
        # A sequence does not notice ids that are given.
        sequence = func.pg_get_serial_sequence(table.name, counter.name)
        target.execute(select(func.setval(sequence, func.max(counter))))


def _tables(connection: Connection) -> dict[str, Table]:
    """Those that others refer to come first."""
    found = MetaData()
    found.reflect(connection)
    return {each.name: each for each in found.sorted_tables if each.name not in _NOT_THE_ARENAS}
