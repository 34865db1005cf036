"""Copies an arena's rows from one database to another, of either kind."""

from sqlalchemy import Connection, MetaData, Table, func, insert, select

_ROWS_AT_ONCE = 2000
_NOT_THE_ARENAS = ("alembic_version", "writer")


def copy_rows(source: Connection, target: Connection) -> None:
    """Both have the same revision, which need not be today's, and the target has no rows."""
    originals, copies = _tables(source), _tables(target)
    for name, copy in copies.items():
        query = select(originals[name]).order_by(*originals[name].primary_key)
        with source.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
            for batch in rows.mappings().partitions():
                target.execute(insert(copy), [dict(row) for row in batch])
        counter = copy.autoincrement_column
        if target.dialect.name == "postgresql" and counter is not None:
            # Its sequences do not notice ids that are given.
            sequence = func.pg_get_serial_sequence(name, counter.name)
            target.execute(select(func.setval(sequence, func.max(counter))))


def _tables(connection: Connection) -> dict[str, Table]:
    """Those that others refer to come first."""
    found = MetaData()
    found.reflect(connection)
    return {each.name: each for each in found.sorted_tables if each.name not in _NOT_THE_ARENAS}
