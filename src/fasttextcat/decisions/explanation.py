"""Why a text got its score: each term's part, and where the term stands in the text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Label, Labels
from fasttextcat._base.display import Block, Heading, Table, as_html, counted
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.tokens import Tokenizer
from fasttextcat._core.text.words import Words
from fasttextcat._data.labels import code_of
from fasttextcat._data.matrices import collect
from fasttextcat._data.outputs import signed_output
from fasttextcat._data.texts import FieldTexts, TextInput, as_strings, as_texts
from fasttextcat.decisions.highlight import highlighted, legend, quotation
from fasttextcat.decisions.rule import DecisionRule
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.feature_map import FeatureMap
from fasttextcat.features.html import with_whole_entities
from fasttextcat.learners.base.scorer import Neighbour, RowScorer

if TYPE_CHECKING:
    import pandas as pd

Span = tuple[int, int]
_UNKNOWN = -1
_TERMS_SHOWN = 10


class TermContribution(NamedTuple):
    """One term's part in a text's score.

    Attributes
    ----------
    term : str
        A word, several words, or a table's category or number.
    contribution : float
        What the term adds to the score. A positive value speaks for the label.
    spans : list of (int, int)
        Where it occurs: `text[start:end]` for each occurrence.
    """

    term: str
    contribution: float
    spans: list[Span]


@dataclass(frozen=True)
class Explanation:
    """Why a text got its score for one label, as `TextClassifier.explain` returns it.

    A notebook shows the text with its words marked.

    Attributes
    ----------
    label : str, int, float or bool
        The label that is explained.
    score : float
        The text's score for that label: `bias` plus the contributions of all `terms`.
    bias : float
        The part of the score that no term accounts for.
    terms : list of TermContribution
        Each term's part, the largest in size first.
    neighbours : list of Neighbour
        For a nearest-neighbour learner, the training texts that voted. Otherwise empty.
    text : str or None
        The text in which the terms' spans count. Several fields are joined by newlines.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> model = ftc.TextClassifier().fit(["refund", "parcel"] * 5, ["billing", "shipping"] * 5)
    >>> why = model.explain("My refund is late")
    >>> why.label, why.terms[0].term, why.terms[0].spans
    ('billing', 'refund', [(3, 9)])
    """

    label: Label
    score: float
    bias: float
    terms: list[TermContribution]
    neighbours: list[Neighbour] = field(default_factory=list)
    text: str | None = field(default=None, repr=False, compare=False)

    def to_frame(self) -> "pd.DataFrame":
        """Return the terms as a table. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each term, with the columns `term`, `contribution` and `spans`.
        """
        import pandas as pd

        return pd.DataFrame(self.terms, columns=TermContribution._fields)

    def _repr_html_(self) -> str:
        blocks: list[Block] = [Heading(f"{self.label}: score {self.score:+.3f}")]
        if self.text is not None:
            blocks += [quotation(highlighted(self.text, self.terms)), legend("this label")]
        parts = [(term.term, term.contribution) for term in self.terms[:_TERMS_SHOWN]]
        if rest := [term.contribution for term in self.terms[_TERMS_SHOWN:]]:
            parts.append((f"({counted(len(rest), 'other term')})", sum(rest)))
        rows = [[name, f"{amount:+.3f}"] for name, amount in [*parts, ("(bias)", self.bias)]]
        blocks.append(Table(["Term", "Contribution"], rows))
        if nearest := self.neighbours[:_TERMS_SHOWN]:
            rows = [[f"row {one.row}", str(one.label), f"{one.similarity:.3f}"] for one in nearest]
            blocks.append(Table(["Nearest training text", "Its label", "Similarity"], rows, 2))
        return as_html(blocks)


def explain(
    vectorizer: BaseVectorizer,
    scorer: RowScorer,
    rule: DecisionRule,
    text: TextInput,
    label: Labels,
) -> Explanation:
    """One text's score for a label, or for its answer. `text` is a column of that one."""
    batch, classes = vectorizer.batch(text), scorer.classes_
    evidence = np.zeros(1, np.uint8)
    scores = scorer.score_rows(collect(vectorizer.rows(batch, evidence), sort=False))
    rule = rule.knowing(evidence)
    code = rule.best(scores)[0].item() if label is None else code_of(label, classes)
    output, sign = signed_output(code, len(classes), scorer.n_outputs_)
    row, score = collect(vectorizer.rows(batch)), sign * rule.margins(scores)[0, output].item()
    columns, contributions, _ = scorer.contributions(row, output)
    terms = _locate_in_fields(vectorizer, batch, columns, sign * contributions.astype(np.float64))
    # The bias is the rest of the score, so it takes in a label's threshold and any rounding.
    bias = score - sum(term.contribution for term in terms)
    neighbours, words = scorer.nearest_examples(row), _spanned_text(vectorizer, batch)
    return Explanation(classes.item(code), score, bias, terms, neighbours, words)


def _spanned_text(vectorizer: BaseVectorizer, batch: Texts | FieldTexts) -> str:
    if isinstance(batch, Texts):
        return as_strings(batch)[0]
    names = vectorizer.field_columns if vectorizer.reads_fields_apart else batch.parts
    return "\n".join(as_strings(batch.parts[name])[0] for name in names)


def _locate_in_fields(
    vectorizer: BaseVectorizer, batch: Texts | FieldTexts, columns: Codes, contributions: Array
) -> list[TermContribution]:
    """As for any text of several fields, spans count through the fields joined by newlines."""
    maps = vectorizer.feature_maps
    if isinstance(batch, Texts):
        return _locate_terms(maps[""], batch, columns, contributions)
    if not vectorizer.reads_fields_apart:
        return _locate_in_record(vectorizer, batch, columns, contributions)
    terms, offset = [], 0
    for name, own in vectorizer.field_columns.items():
        is_own, text = (columns >= own.start) & (columns < own.stop), batch.parts[name]
        found = columns[is_own] - own.start, contributions[is_own]
        for term, contribution, spans in _locate_terms(maps[name], text, *found):
            moved = [(start + offset, end + offset) for start, end in spans]
            terms.append(TermContribution(f"{name}: {term}", contribution, moved))
        offset += len(as_strings(text)[0]) + 1
    return sorted(terms, key=lambda term: -abs(term.contribution))


def _locate_in_record(
    vectorizer: BaseVectorizer, record: FieldTexts, columns: Codes, contributions: Array
) -> list[TermContribution]:
    """Categories and numbers have no spans."""
    features, n_values = vectorizer.feature_maps[""], len(vectorizer.values_)
    is_word, separator = columns >= n_values, features.analyzer.separator
    sizes = [len(as_strings(text)[0]) + len(separator) for text in record.parts.values()]
    starts = np.cumsum(sizes).tolist()

    def moved(span: Span) -> Span:
        surplus = bisect_right(starts, span[0]) * (len(separator) - 1)
        return span[0] - surplus, span[1] - surplus

    joined = as_texts(record, None, separator)
    words = _locate_terms(features, joined, columns[is_word] - n_values, contributions[is_word])
    values = zip(
        vectorizer.term_names(columns[~is_word]), contributions[~is_word].tolist(), strict=True
    )
    terms = [word._replace(spans=list(map(moved, word.spans))) for word in words]
    terms += [TermContribution(name, contribution, []) for name, contribution in values]
    return sorted(terms, key=lambda term: -abs(term.contribution))


def _locate_terms(
    features: FeatureMap, text: Texts, columns: Codes, contributions: Array
) -> list[TermContribution]:
    """Names and places the columns of one text. Subwords count toward their words."""
    written, text = text, features.analyzer.prepare(text)
    tokenizer = Tokenizer(features.analyzer.tokens, keep_origins=True)
    ids, kept = features.lexicon(text).positions(text, 0)
    token_spans = tokenizer.spans(text, 0)
    token_spans = [token_spans[i] for i in kept.tolist()]
    if features.analyzer.strips_html:
        token_spans = with_whole_entities(token_spans, as_strings(written)[0], as_strings(text)[0])
    n_columns = features.vocabulary.n_columns
    spans: dict[int | str, list[Span]] = defaultdict(list)  # by column, or by unknown word
    for extra, level in enumerate(ids.tolist()):
        for column, first, last in zip(level, token_spans, token_spans[extra:], strict=False):
            if 0 <= column < n_columns:
                spans[column].append((first[0], last[1]))
    is_own = columns < n_columns
    parts: dict[int | str, float] = defaultdict(float)
    parts.update(zip(columns[is_own].tolist(), contributions[is_own].tolist(), strict=True))
    if not is_own.all():
        tokens = tokenizer.tokens(text, 0)
        for start in np.flatnonzero(ids[0] == _UNKNOWN).tolist():
            spans[tokens[kept[start]]].append(token_spans[start])
        _share_out(features, spans, columns[~is_own], contributions[~is_own], parts)
    known = [key for key in parts if type(key) is int]
    names = dict(zip(known, features.names(np.array(known, int)), strict=True))
    sizes = np.abs(np.fromiter(parts.values(), np.float64, len(parts)))
    keys = np.fromiter(parts, object, len(parts))[np.argsort(-sizes, kind="stable")].tolist()
    fields = map(names.get, keys, keys), map(parts.get, keys), map(spans.__getitem__, keys)
    return list(map(tuple.__new__, repeat(TermContribution), zip(*fields, strict=True)))


def _share_out(
    features: FeatureMap,
    spans: dict[int | str, list[Span]],
    columns: Codes,
    contributions: Array,
    parts: dict[int | str, float],
) -> None:
    """Divides each subword's contribution among the words that brought it into the row."""
    vocabulary = features.vocabulary
    assert vocabulary.subwords is not None
    assert vocabulary.expansions is not None
    unknown = [key for key in spans if isinstance(key, str)]
    known = [] if features.folded else [key for key in spans if isinstance(key, int)]
    kinds: list[tuple[Sequence[int | str], Rows]] = [
        (unknown, vocabulary.subwords.expand(Words.of(unknown)))
    ]
    if known:
        kinds.append((known, vocabulary.expansions.take(np.array(known, int))))
    words_of: dict[int, list[tuple[int | str, float]]] = defaultdict(list)
    for words, rows in kinds:
        pieces, shares = (rows.indices + vocabulary.n_columns).tolist(), rows.data.tolist()
        for word, (start, stop) in zip(words, pairwise(rows.indptr.tolist()), strict=True):
            weight = features.weights.item(-1 if isinstance(word, str) else word) * len(spans[word])
            for piece, share in zip(pieces[start:stop], shares[start:stop], strict=True):
                words_of[piece].append((word, share * weight + 1e-30))
    for column, contribution in zip(columns.tolist(), contributions.tolist(), strict=True):
        sharers = words_of[column] or [(column, 1.0)]  # a tree may ask about an absent subword
        total = sum(amount for _, amount in sharers)
        for word, amount in sharers:
            parts[word] += contribution * amount / total
