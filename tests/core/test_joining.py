import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from fasttextcat._data.texts import as_strings, as_texts

TEXT = st.one_of(*(st.text(letters, max_size=40) for letters in ("ab ", "aé", "aéж", "aж🚀")))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(TEXT, TEXT | st.lists(st.text("aж", min_size=1)), TEXT)), st.booleans())
def test_fields_of_any_encodings_join_as_python_joins_them(rows, by_arrow):
    first, second, third = ([row[i] for row in rows] for i in range(3))
    columns = {"a": first, "b": second, "c": pa.array(third, pa.string()) if by_arrow else third}
    expected = [f"{a}--{b if isinstance(b, str) else ' '.join(b)}--{c}" for a, b, c in rows]
    assert as_strings(as_texts(columns, None, "--")) == expected
