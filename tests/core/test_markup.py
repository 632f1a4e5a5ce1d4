import re

from hypothesis import given, settings
from hypothesis import strategies as st

import fasttextcat as ftc
from fasttextcat._core.text.markup import strip_html

MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)
      | <(script|style)\b.*?(?:</\1\s*>|\Z)
      | <[a-z/!?][^<>]*+>
      | (?P<entity>&\#?\w{1,32};)""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
PIECES = [
    *"<>&#;-!?/ \na_é1я😀",
    "<!--",
    "-->",
    "<script",
    "</Script",
    "<STYLE",
    "</style",
    "x" * 31,
]


@settings(max_examples=1500, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_markup_is_what_the_pattern_matches(text):
    expected = MARKUP.sub(lambda found: ("€" if found["entity"] else " ") * len(found[0]), text)
    assert strip_html(text, lambda entity: "€" * len(entity)) == expected


def test_an_explanation_marks_whole_entities():
    model = ftc.TextClassifier(vectorizer=ftc.Vectorizer(strip_html=True))
    model.fit(["école café", "école élan", "dog cat", "dog cow"], list("aabb"))
    text = "<p>&eacute;cole x &#233;lan Caf&eacute; d&#111;g"
    marked = {text[start:end] for term in model.explain(text).terms for start, end in term.spans}
    assert marked == {"&eacute;cole", "&#233;lan", "Caf&eacute;", "d&#111;g"}
