from .browser import Browser


class Insights(Browser[str]):
    pass
