"""The `jumpforest` command."""

import webbrowser

import click


@click.group()
@click.version_option(package_name="jumpforest")
def main() -> None:
    """Watch a jump diffusion select features and compose them into products."""


@main.command()
@click.option(
    "--port",
    default=5006,
    type=click.IntRange(0, 65535),
    show_default=True,
    help="0 takes any free port.",
)
@click.option(
    "--address", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in."
)
@click.option(
    "--origin",
    "origins",
    multiple=True,
    metavar="HOST:PORT",
    help="An address that other machines will type to reach this one.",
)
@click.option("--show", is_flag=True, help="Open the app in a browser.")
def serve(port: int, address: str, origins: tuple[str, ...], show: bool) -> None:
    """Serve the explorer."""
    # Panel takes seconds to import, which --help should not wait for.
    from jumpforest.explorer.server import LOOPBACK, make_server

    try:
        server = make_server(address=address, port=port, origins=origins)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {address}:{port}: {error.strerror}. Try another --port or --address."
        ) from error
    url = f"http://{'localhost' if address in (LOOPBACK, '0.0.0.0') else address}:{server.port}/"
    click.echo(f"jumpforest is at {url} (Ctrl-C stops it)")
    if show:
        server.io_loop.add_callback(webbrowser.open, url)
    server.run_until_shutdown()
