"""Where the `sondage` script starts. It imports nothing first, so that an early Ctrl+C shows no traceback."""


def main() -> None:
    try:
        from . import cli

        cli.main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
