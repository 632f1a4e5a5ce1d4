"""The one walk from a text to its tokens. Word edges come from byte masks, 64 bytes at a time."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer, room
from .folding cimport (
    CHARACTERS, SKLEARN, WORDS, WORDS_AND_PUNCTUATION, Folded, Folder, Origin, Rules,
)
from ..runtime.primitives cimport bytes_between, lowest_bit
from .texts cimport GIVEN, Text, Texts, view_of
from .unicode cimport KIND, MARK, PUNCTUATION, SEPARATOR, UNSPACED, decode, encoded_size

from functools import cache

RULES = {
    "unicode": WORDS,
    "punctuation": WORDS_AND_PUNCTUATION,
    "sklearn": SKLEARN,
    "characters": CHARACTERS,
}

cdef uint8_t ZEROS[96]
cdef Py_ssize_t RUN_BYTES = 1024  # short texts are scanned together up to this


@cache
def folder_for(rules):
    return Folder(RULES[rules])


@cython.final
cdef class Tokenizer:
    """Scratch memory for one task's walks. A text's tokens are valid until the next scan."""

    def __init__(self, str rules, bint keep_origins=False):
        self.folder = folder_for(rules)
        self.rules = self.folder.rules
        self.folded, self.starts, self.ends = Buffer(), Buffer(), Buffer()
        self.cut_starts, self.cut_ends = Buffer(), Buffer()
        self.origins = Buffer() if keep_origins else None

    cdef Py_ssize_t scan(
        self, const Text* texts, Py_ssize_t n_texts, Tokens* tokens
    ) except -1 nogil:
        """Finds the tokens of the first text and perhaps of some more; says of how many."""
        cdef Folded folded = Folded(NULL, 0, 0, False)
        cdef bint has_words = texts[0].encoding != GIVEN and self.rules != CHARACTERS
        cdef Py_ssize_t text_ends[MAX_TEXTS]
        cdef Py_ssize_t i, first = 0, n_scanned = 1
        if self.origins is None:
            self.folder.fold(texts[0], self.folded, &folded)
        else:
            self.folder.fold_with_origins(texts[0], self.folded, &folded, self.origins)
        while (
            has_words and n_scanned < min(n_texts, <Py_ssize_t>MAX_TEXTS)
            and texts[n_scanned].encoding != GIVEN
            and folded.size + texts[n_scanned].size < RUN_BYTES
        ):
            text_ends[n_scanned - 1], folded.bytes[folded.size] = folded.size, c" "
            folded.size += 1
            self.folder.fold(texts[n_scanned], self.folded, &folded)
            n_scanned += 1
        memcpy(folded.bytes + folded.size, ZEROS, sizeof(ZEROS))  # memset would start slowly
        tokens.bytes = folded.bytes
        tokens.starts = <uint32_t*>room(self.starts, (folded.size + 80) * sizeof(uint32_t))
        tokens.ends = <uint32_t*>room(self.ends, (folded.size + 80) * sizeof(uint32_t))
        if texts[0].encoding == GIVEN:
            find_given(&folded, tokens)
        elif self.rules == CHARACTERS:
            find_characters(&folded, tokens)
        else:
            find_words(&folded, self.rules, tokens)
            if self.rules == SKLEARN:
                drop_single_characters(tokens)
            elif folded.has_unspaced:
                cut_unspaced(self, tokens, folded.size)
        for i in range(n_scanned - 1):
            first += count_below(tokens.starts + first, tokens.size - first, text_ends[i])
            self.firsts[i + 1] = first
        self.firsts[n_scanned] = tokens.size
        return n_scanned

    cdef bint is_word(self, const Tokens* tokens, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t position = tokens.starts[index]
        cdef int kind = kind_at(self, tokens, &position, tokens.ends[index])
        return kind != PUNCTUATION and kind != SEPARATOR

    def tokens(self, Texts texts, Py_ssize_t row):
        return list_tokens(self, texts.at[row])

    def spans(self, Texts texts, Py_ssize_t row):
        """Each token's start and end in the text. Needs `keep_origins`."""
        cdef Tokens found
        self.scan(texts.at + row, 1, &found)
        cdef const Origin* origins = <const Origin*>self.origins.data
        return [
            (origins[found.starts[i]].start, origins[found.ends[i] - 1].end)
            for i in range(found.size)
        ]


cdef inline Py_ssize_t count_below(
    const uint32_t* rising, Py_ssize_t size, Py_ssize_t bound
) noexcept nogil:
    """Sixteen at a time, so that a short text's number of tokens is no branch."""
    cdef Py_ssize_t first = 0
    cdef int i, n_below = 16
    while n_below == 16:
        n_below = 0
        for i in range(16):
            n_below += (<int>rising[first + i] < <int>bound) & (i < <int>(size - first))
        first += n_below
    return first


cdef list list_tokens(Tokenizer tokenizer, Text text):
    cdef Tokens found
    tokenizer.scan(&text, 1, &found)
    return [
        (<const char*>found.bytes)[found.starts[i]:found.ends[i]].decode()
        for i in range(found.size)
    ]


def tokenize(str text not None):
    """By the default rules."""
    return list_tokens(Tokenizer("unicode"), view_of(text))


cdef inline void lower_block(uint8_t* block) noexcept nogil:
    cdef int i
    for i in range(64):
        block[i] |= <uint8_t>(<uint8_t>(block[i] - c"A") < 26) << 5


cdef inline uint64_t bytes_equal(const uint8_t* block, uint8_t byte) noexcept nogil:
    return bytes_between(block, byte, byte)


cdef void find_words(const Folded* folded, Rules rules, Tokens* tokens) noexcept nogil:
    """A token is a run of word bytes, or a run of signs: `$`, or any punctuation if asked."""
    cdef uint32_t* starts = tokens.starts
    cdef uint32_t* ends = tokens.ends
    cdef uint64_t word, sign, joiners, before_word, before_sign, last_word = 0, last_sign = 0
    cdef Py_ssize_t base
    cdef uint8_t* block
    for base in range(0, folded.size + 1, 64):
        block = folded.bytes + base
        lower_block(block)
        word = bytes_between(block, c"a", c"z") | bytes_between(block, c"0", c"9")
        word |= bytes_between(block, 0x80, 0xFF)
        if rules == SKLEARN:
            word, sign = word | bytes_equal(block, c"_"), 0
        else:
            joiners = bytes_equal(block, c"'") | bytes_equal(block, c"+") | bytes_equal(block, c"#")
            joiners &= word << 1 | joiners << 1 | 1
            while joiners:
                word |= <uint64_t>joins(folded, base + lowest_bit(joiners)) << lowest_bit(joiners)
                joiners &= joiners - 1
            if rules == WORDS:
                sign = bytes_equal(block, c"$")
            else:
                sign = bytes_between(block, c"!", c"~") & ~word
        before_word, before_sign = word << 1 | last_word, sign << 1 | last_sign
        starts = list_bits((word & ~before_word) | (sign & ~before_sign), <uint32_t>base, starts)
        ends = list_bits((before_word & ~word) | (before_sign & ~sign), <uint32_t>base, ends)
        last_word, last_sign = word >> 63, sign >> 63
    tokens.size = starts - tokens.starts


cdef inline bint is_letter(uint8_t byte) noexcept nogil:
    return <uint8_t>((byte | 0x20) - c"a") < 26 or byte >= 0x80


cdef inline bint in_word(uint8_t byte) noexcept nogil:
    return is_letter(byte) or c"0" <= byte <= c"9"


cdef bint joins(const Folded* folded, Py_ssize_t position) noexcept nogil:
    """Whether a sign is part of the word before it, as in don't, c++ and c#, but not l'eau."""
    cdef const uint8_t* at = folded.bytes + position
    if position >= 2 and at[0] == c"+" and (at - 1)[0] == c"+":
        return is_letter((at - 2)[0]) and not is_letter(at[1])
    if position == 0 or not is_letter((at - 1)[0]):
        return False
    if at[0] == c"'":
        return is_letter(at[1]) and not (in_word(at[2]) and in_word(at[3]))
    if at[0] == c"+" and at[1] == c"+":
        return not is_letter(at[2])
    return not in_word(at[1])


cdef inline void add_token(Tokens* tokens, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Keeps the token unless it is empty."""
    tokens.starts[tokens.size], tokens.ends[tokens.size] = <uint32_t>start, <uint32_t>end
    tokens.size += end > start


cdef void find_given(const Folded* folded, Tokens* tokens) noexcept nogil:
    cdef Py_ssize_t position, start = 0
    tokens.size = 0
    for position in range(folded.size):
        if folded.bytes[position] == 0:
            add_token(tokens, start, position)
            start = position + 1


cdef void find_characters(const Folded* folded, Tokens* tokens) noexcept nogil:
    """Every character, with one space for each run of white space inside the text."""
    cdef Py_ssize_t position, end
    cdef bint blank, after_blank = True
    cdef Tokens found = tokens[0]
    cdef uint8_t* data = folded.bytes
    for position in range(0, folded.size, 64):
        lower_block(data + position)
    found.size = position = 0
    while position < folded.size:
        blank = data[position] <= c" " or data[position] == 0x7F
        if blank:
            data[position] = c" "
        end = position + (1 if data[position] < 0x80 else encoded_size(data[position]))
        add_token(&found, position, position if blank & after_blank else end)
        position, after_blank = end, blank
    tokens.size = found.size - (after_blank and found.size > 0)


cdef void drop_single_characters(Tokens* tokens) noexcept nogil:
    cdef Py_ssize_t i, kept = 0
    cdef uint32_t start, end
    for i in range(tokens.size):
        start, end = tokens.starts[i], tokens.ends[i]
        tokens.starts[kept], tokens.ends[kept] = start, end
        kept += <int>(end - start) > encoded_size(tokens.bytes[start])
    tokens.size = kept


cdef inline int kind_at(
    Tokenizer tokenizer, const Tokens* tokens, Py_ssize_t* position, Py_ssize_t end
) noexcept nogil:
    return tokenizer.folder.unicode.properties[decode(tokens.bytes, position, end)] & KIND


cdef int cut_unspaced(Tokenizer tokenizer, Tokens* tokens, Py_ssize_t n_bytes) except -1 nogil:
    """Cuts runs of a script without spaces into overlapping pairs of letters, with their marks."""
    cdef Tokens cut = Tokens(
        tokens.bytes,
        <uint32_t*>room(tokenizer.cut_starts, (n_bytes + 80) * sizeof(uint32_t)),
        <uint32_t*>room(tokenizer.cut_ends, (n_bytes + 80) * sizeof(uint32_t)),
        0,
    )
    cdef Py_ssize_t i, position, here, start, last_letter, run
    cdef int kind
    for i in range(tokens.size):
        start = position = last_letter = tokens.starts[i]
        run = 0  # the unspaced letters so far
        while position < tokens.ends[i]:
            here = position
            kind = kind_at(tokenizer, tokens, &position, tokens.ends[i])
            if kind == MARK or (kind != UNSPACED and run == 0):
                continue
            if kind != UNSPACED or run != 1:
                add_token(&cut, start, here)
                start = last_letter if kind == UNSPACED and run else here
            last_letter, run = here, run + 1 if kind == UNSPACED else 0
        add_token(&cut, start, position)
    tokens[0] = cut
    return 0
