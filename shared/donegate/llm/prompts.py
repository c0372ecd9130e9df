"""Loads a package's prompts from its `prompts.toml`."""

import tomllib
from importlib.resources import files


def load_prompts(package: str) -> dict[str, str]:
    return tomllib.loads(files(package).joinpath("prompts.toml").read_text(encoding="utf-8"))


PROMPTS = load_prompts("donegate.llm")
