"""The list of commands in `ninefold --help`."""

from typing import Any

from typer.core import TyperGroup

from ninefold_server.cli.options import WITH_SERVER, WITHOUT_SERVER


class Overview(TyperGroup):
    """Typer's plain help knows no panels, and cuts each summary to one line."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        panels: dict[str, list[tuple[str, str]]] = {WITHOUT_SERVER: [], WITH_SERVER: []}
        for name, command in sorted(self.commands.items()):
            summary = " ".join((command.help or "").partition("\n\n")[0].split())
            panels.setdefault(getattr(command, "rich_help_panel", ""), []).append((name, summary))
        for panel, rows in panels.items():
            with formatter.section(panel):
                formatter.write_dl(rows)
