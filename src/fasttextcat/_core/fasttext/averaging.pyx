"""Texts as dense rows: the mean of each one's vectors, times the output matrix if one is given."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from ..runtime.buffers cimport Buffer, room
from ..runtime.primitives cimport LANES
from ..runtime.ranking cimport best_index
from ..runtime.types cimport Row, term_t
from ..scoring.scorers cimport Scorer
from ..sparse.rows cimport RowReader, RowSource
from ..text.terms cimport EMPTY, ENOUGH, NOTHING_KNOWN
from ..text.texts cimport Text, Texts, fetch, view_of
from ..text.tokens cimport Tokens
from .embedding cimport CHUNK, ENDS_TEXT, Embedder, Embedding, Word
from .hashing cimport word_hash
from .projection cimport Projection
from .row_queue cimport enqueue, flush, next_rows
from .splitting cimport Splitter

import numpy as np

cdef enum:
    BATCH = 32  # texts that share a pass over the output matrix
    MAX_SPARE_BYTES = 1 << 22  # a reader that grew past this is not kept for reuse

cdef int32_t END_HASH = word_hash(b"</s>", 4)


@cython.final
cdef class Averages:
    """What all tasks share. Idle readers wait here, so that their caches outlast a call."""

    cdef Embedding embedding
    cdef Projection projection
    cdef const term_t[::1] terms
    cdef list spare

    def __init__(self, Embedding embedding not None, Projection projection):
        self.embedding, self.projection, self.spare = embedding, projection, []
        width = embedding.width if projection is None else projection.n_outputs
        self.terms = np.arange(width, dtype=np.int32)

    cdef Averager borrow(self):
        """A reader that fails is never given back, since its cache may be half made."""
        return self.spare.pop() if self.spare else Averager(self)

    cdef give_back(self, Averager reader):
        if reader.splitter.bytes.capacity < MAX_SPARE_BYTES:
            self.spare.append(reader)


@cython.final
cdef class Averager(RowReader):
    cdef Embedder embedder
    cdef Projection projection
    cdef Splitter splitter
    cdef Buffer hash_memory, mean_memory, output_memory
    cdef Row first_row
    cdef Py_ssize_t row_step
    cdef float* means
    cdef int64_t n_rows[BATCH]
    cdef uint8_t evidence[BATCH]
    cdef TextAverages source
    cdef Py_ssize_t start, stop  # the texts of the source that the batch holds

    def __init__(self, Averages averages not None):
        self.embedder, self.projection = Embedder(averages.embedding), averages.projection
        self.splitter, self.hash_memory = Splitter(), Buffer()
        self.mean_memory, self.output_memory = Buffer(), Buffer()
        self.row_step = averages.embedding.step
        self.means = <float*>self.mean_memory.zeros(BATCH * self.row_step * sizeof(float))
        self.first_row = Row(&averages.terms[0], self.means, averages.terms.shape[0])
        if self.projection is not None:
            self.row_step = self.projection.step
            self.first_row.values = <float*>self.output_memory.zeros(
                BATCH * self.row_step * sizeof(float)
            )

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        """The row's values are followed by zeros, up to a whole vector."""
        cdef Py_ssize_t i
        if not self.start <= index < self.stop:
            self.start, self.stop = index, min(index + BATCH, self.source.n_rows)
            for i in range(self.start, self.stop):
                fetch(self.source.texts, i)
            self.average(self.source.texts.at + index, self.stop - index)
        row[0] = self.first_row
        row.values += (index - self.start) * self.row_step
        if self.source.evidence is not None:
            self.source.evidence[index] = self.evidence[index - self.start]
        return 0

    cdef close(self):
        source, self.source = self.source, None
        source.averages.give_back(self)

    cdef int average(self, const Text* texts, Py_ssize_t n_texts) except -1 nogil:
        cdef Py_ssize_t i, j, n_split, n_done = 0
        cdef Py_ssize_t width = self.embedder.embedding.width, step = self.embedder.embedding.step
        cdef float share
        memset(self.means, 0, n_texts * step * sizeof(float))
        while n_done < n_texts:
            n_split = self.splitter.split(texts + n_done, n_texts - n_done)
            self.add_texts(n_done, n_split)
            n_done += n_split
        flush(&self.embedder.queue)
        for i in range(n_texts):
            share = <float>(1.0 / max(self.n_rows[i], 1))
            for j in range(width):
                self.means[i * step + j] *= share
            for j in range(width, step):  # these lanes summed whatever follows a row
                self.means[i * step + j] = 0
        if self.projection is not None:
            self.projection.apply(self.means, step, n_texts, <float*>self.first_row.values)
        return 0

    cdef int add_texts(self, Py_ssize_t first, Py_ssize_t n_texts) except -1 nogil:
        """Queues the rows of the texts just split. A chunk of tokens may span several texts."""
        cdef Tokens chunk, tokens = self.splitter.tokens
        cdef int32_t* hashes = <int32_t*>room(self.hash_memory, (tokens.size + 1) * sizeof(int32_t))
        cdef Py_ssize_t text, place, end, stop, n_listed, n_hashes, chunk_start = 0, chunk_stop = 0
        cdef const float** rows
        cdef float* target
        cdef int64_t n_rows
        cdef Word word
        for text in range(n_texts):
            place, end = self.splitter.firsts[text], self.splitter.firsts[text + 1]
            target = self.means + (first + text) * self.embedder.embedding.step
            self.evidence[first + text] = ENOUGH if place < end else EMPTY
            n_rows = n_hashes = 0
            while place < end:
                if place >= chunk_stop:
                    chunk_start, chunk_stop = place, min(place + CHUNK, tokens.size)
                    chunk = Tokens(
                        tokens.bytes, tokens.starts + place, tokens.ends + place, chunk_stop - place
                    )
                    self.embedder.look_up(&chunk)
                rows, n_listed, stop = next_rows(&self.embedder.queue), 0, min(end, chunk_stop)
                while place < stop:
                    word = self.embedder.words[place - chunk_start][0]
                    if word.n_rows >= 0:
                        rows[n_listed] = self.embedder.vectors[place - chunk_start]
                        hashes[n_hashes + n_listed] = word.hash
                        n_rows, n_listed = n_rows + word.n_rows, n_listed + 1
                    elif word.n_rows == ENDS_TEXT:
                        stop = end = place
                    place += 1
                enqueue(&self.embedder.queue, n_listed, target)
                n_hashes += n_listed
            if self.embedder.embedding.end_row != NULL:
                next_rows(&self.embedder.queue)[0] = self.embedder.embedding.end_row
                enqueue(&self.embedder.queue, 1, target)
                n_rows += 1
            hashes[n_hashes] = END_HASH
            n_rows += self.embedder.add_word_ngrams(hashes, n_hashes + 1, target)
            self.n_rows[first + text] = n_rows
            if n_rows == 0 and self.evidence[first + text] == ENOUGH:
                self.evidence[first + text] = NOTHING_KNOWN
        return 0


@cython.final
cdef class TextAverages(RowSource):
    """`evidence`, if given, takes each text's evidence as it is read."""

    cdef Averages averages
    cdef Texts texts
    cdef uint8_t[::1] evidence

    def __init__(self, Averages averages not None, Texts texts not None, evidence=None):
        self.averages, self.texts, self.evidence = averages, texts, evidence
        self.n_rows, self.n_terms = texts.size, averages.terms.shape[0]

    cdef RowReader open(self):
        cdef Averager reader = self.averages.borrow()
        reader.source, reader.start, reader.stop = self, 0, 0
        return reader

    @property
    def work(self):
        step = self.averages.embedding.step
        return self.texts.total_size * (4 + step // 8) + self.n_rows * (100 + step)

    def slice(self, Py_ssize_t start, Py_ssize_t stop):
        evidence = None if self.evidence is None else self.evidence[start:stop]
        return TextAverages(self.averages, self.texts[start:stop], evidence)


@cython.final
cdef class OneAverage:
    """One text to its answer in one call, as `OneText` does for this package's own models."""

    cdef Averages averages
    cdef Scorer scorer
    cdef Buffer memory
    cdef float* probabilities
    cdef list labels, abstentions
    cdef object answer_type, make_tuple

    def __init__(
        self, Averages averages not None, Scorer scorer not None, list labels, list abstentions,
        answer_type,
    ):
        self.averages, self.scorer, self.memory = averages, scorer, Buffer()
        self.probabilities = <float*>self.memory.zeros((len(labels) + LANES) * sizeof(float))
        self.labels, self.abstentions = labels, abstentions
        self.answer_type, self.make_tuple = answer_type, tuple.__new__

    def classify(self, str text not None):
        cdef Averager reader = self.averages.borrow()
        cdef Text view = view_of(text)
        reader.average(&view, 1)
        self.scorer.score_row(reader.first_row, self.probabilities)
        cdef int best = best_index(self.probabilities, self.scorer.n_outputs)
        cdef int evidence = reader.evidence[0]
        cdef float probability = self.probabilities[best]
        self.averages.give_back(reader)
        if evidence != ENOUGH:
            return self.abstentions[evidence]
        return self.make_tuple(self.answer_type, (self.labels[best], probability, None))
