"""`mirviz targets`: list the targets that have tables, and add the user's own."""

import json

import click

from mirviz.cli.options import json_option
from mirviz.errors import MirvizError, printable
from mirviz.targets.installed import add_tables, checked_tables, remove_tables
from mirviz.targets.search_path import shipped_tables, target_folders, user_folder
from mirviz.wording import listed


@click.group("targets", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the targets that mirviz knows, or add those of your own LLVM."""
    if context.invoked_subcommand:
        return
    status = 0
    for name in sorted(target_folders()):
        try:
            tables = checked_tables(name)
        except MirvizError as error:
            if as_json:
                click.echo(json.dumps({"target": name, "error": str(error)}))
            click.echo(error.report, err=True)
            status = 2
            continue
        if tables and as_json:
            facts = {"llvm": tables.llvm, "marches": list(tables.marches), "folder": str(tables.path)}
            click.echo(json.dumps({"target": name, **facts, "shipped": tables.is_shipped}))
        elif tables:
            click.echo(printable(f"{name:<12} LLVM {tables.llvm:<8} {' '.join(tables.marches)}"))
            if not tables.is_shipped:
                click.echo(printable(f"{'':<12} from {tables.path}"))
    context.exit(status)


@command.command("add")
@click.argument("names", metavar="[TARGET]...", nargs=-1)
@click.option("--llvm-config", metavar="PATH", required=True, help="The llvm-config of your build of LLVM.")
def add(names: tuple[str, ...], llvm_config: str) -> None:
    """Generate tables for these targets, or for all of the build's. They take the place of the shipped ones.

    This needs LLVM's headers and libraries, and a C++ compiler: the one that CXX names, or else c++.
    """
    added = add_tables(llvm_config, names, lambda doing: click.echo(f"{doing}…", err=True))
    version = next(iter(added.values()))
    click.echo(printable(f"Wrote tables from LLVM {version.llvm} to {user_folder()}: {', '.join(added)}"))
    if older := [name for name in added if (shipped := shipped_tables(name)) and shipped.release > version.release]:
        click.echo(f"Those for {listed(older)} hide newer shipped ones. `mirviz targets remove NAME` undoes that.")


@command.command("remove")
@click.argument("names", metavar="TARGET...", nargs=-1, required=True)
def remove(names: tuple[str, ...]) -> None:
    """Delete tables that `add` wrote. A hand-kept file of yours stays."""
    remove_tables(names)
    click.echo(printable(f"Removed your tables for {', '.join(names)}"))
