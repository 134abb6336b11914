"""`python -m sondage.app`, which is how the hook starts its background work."""

from .cli import main

if __name__ == "__main__":
    main()
