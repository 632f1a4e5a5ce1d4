"""The reference has each public name once."""

import re

from manual import ROOT
from public_api import EXPORTS


def test_the_reference_has_every_public_name():
    text = "".join(page.read_text("utf-8") for page in (ROOT / "docs/reference").glob("*.md"))
    assert sorted(re.findall(r"^::: (\S+)", text, re.MULTILINE)) == sorted(EXPORTS)
