"""Where `--help` differs from Typer's own."""

from typing import Any

from typer.core import TyperGroup

from ninefold_server.cli.options import WITH_SERVER, WITHOUT_SERVER


class Overview(TyperGroup):
    """Typer's plain help knows no panels, and cuts each summary to one line."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        command = super().get_command(ctx, cmd_name)
        if command:
            _show_switches_bare(command, ctx)
        return command

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        panels: dict[str, list[tuple[str, str]]] = {WITHOUT_SERVER: [], WITH_SERVER: []}
        for name, command in sorted(self.commands.items()):
            summary = " ".join((command.help or "").partition("\n\n")[0].split())
            panels.setdefault(getattr(command, "rich_help_panel", ""), []).append((name, summary))
        for panel, rows in panels.items():
            with formatter.section(panel):
                formatter.write_dl(rows)


def _show_switches_bare(command: Any, ctx: Any) -> None:
    """Typer shows `--json <bool>`, but a switch takes no value."""
    for parameter in command.get_params(ctx):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _show_switches_bare(subcommand, ctx)
