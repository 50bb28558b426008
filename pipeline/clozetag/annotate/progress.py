"""What a run tells whoever is watching."""


class Progress:
    """Shows nothing. The command line passes a subclass that draws."""

    def reading(self, sources: int) -> None:
        """That many sources are about to be read."""

    def read(self, *, sources: int = 0, documents: int = 0) -> None:
        """That many more have been."""

    def tagging(self, documents: int, words: int) -> None:
        """That many are about to be tagged."""

    def tagged(self, documents: int, words: int) -> None:
        """That many more have been."""

    def close(self) -> None:
        """The work has ended, well or not."""
