"""`python -m sondage.app`, which is how the hook starts its background work."""

from .entry import main

if __name__ == "__main__":
    main()
