"""Declares parameters, each with the word that stands for its value in help, and a sentence about it."""

from typing import Annotated, Any

import typer


def argument(word: str, about: str, **settings: Any) -> Any:
    return typer.Argument(metavar=word, help=about, **settings)


def option(word: str, about: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=word, help=about, **settings)


def switch(names: str, about: str, **settings: Any) -> Any:
    return typer.Option(*names.split(), help=about, **settings)


Agent = Annotated[str | None, option("NAME", "The agent to act for, if not the default one.")]
OneAgent = Annotated[str | None, option("NAME", "For this agent only.")]
Limit = Annotated[int, option("N", "The most to list.", min=1, max=10_000)]
