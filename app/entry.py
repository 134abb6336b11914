"""Where the `sondage` script starts. It imports nothing first, so that an early Ctrl+C shows no traceback."""


def main() -> None:
    import gc

    gc.set_threshold(100_000)  # loading makes many objects and next to no garbage
    try:
        from . import cli

        cli.main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    finally:
        gc.freeze()  # or leaving would search them all for cycles
