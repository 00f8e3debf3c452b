"""What is known of each built-in dataset: the commands print it, and the cards in datasets/ are written from it."""

import sys
import textwrap
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TERMS = (
    "The publisher's terms apply, and whether they allow redistribution is not known. benchbox ships none of the data."
)


@dataclass(frozen=True)
class DatasetCard:
    name: str
    title: str
    task_description: str
    """One plain sentence on what must be recognised."""
    description: str
    citation: str = ""
    reference: str = ""
    """The citation as BibTeX."""
    url: str = ""
    steps: Sequence[str] = ()
    """How to get a dataset that has no address to download from."""
    layout: str = ""

    def numbered_steps(self, folder: str) -> list[str]:
        """Return the steps for getting the dataset by hand and putting it in the folder."""
        steps = [*self.steps, f"Put the files, packed or not, in {folder}, or give their place to --data."]
        return [f"{number}. {step}" for number, step in enumerate(steps, 1)]

    def to_markdown(self) -> str:
        lines = [
            f"# {self.title}",
            "",
            self.task_description,
            "",
            self.description,
            "",
            f"    benchbox data show {self.name}",
        ]
        if self.citation:
            fetch = [f"`benchbox data get {self.name}` downloads <{self.url}>."]
            source = fetch if self.url else self.numbered_steps(f"`datasets/{self.name}`")
            lines += ["", "## Source", "", *source, "", f"Cite: {self.citation}", "", TERMS, "", "## Layout", ""]
            lines += [*self.layout.splitlines(), ""]
            lines += ["The manual says [how this loader was tested](../docs/datasets.md#how-the-loaders-were-tested)."]
        return "".join(
            textwrap.fill(line, 120, break_long_words=False, break_on_hyphens=False) + "\n" for line in lines
        )


@cache
def dataset_cards() -> dict[str, DatasetCard]:
    """Return the card of each built-in dataset by its name. A card with `like` inherits the other card's fields."""
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        name: DatasetCard(name, **tables.get(table.pop("like", None), {}) | table) for name, table in tables.items()
    }


if __name__ == "__main__":
    for card in dataset_cards().values():
        Path(sys.argv[1], f"{card.name}.md").write_text(card.to_markdown(), encoding="utf-8")
