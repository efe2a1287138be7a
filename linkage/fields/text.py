"""Free text, and lists of items."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from linkage.fields.base import FieldType, Sign
from linkage.fields.names import share_with_given_names
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts, plain, replacing
from linkage.read.layout import Layout


class Text(FieldType):
    name, comparator = "text", "tfidf_ngrams"
    graded = several_words = free_text = prose = may_name_entity = True
    close_from = 0.95  # Sister firms differ in just one word of their names.

    def recognise(self, sample: Sample) -> Sign:
        varied = max(Counter(sample.values).values()) < 0.02 * len(sample.values)
        return Sign.GUESS if sample.length > (1.8 if varied else 2.5) else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        return plain(values)

    def identifies(self, sample: Sample, people: bool) -> bool:
        """Beside a person's name, text is a remark. Without one, it is a title or a description."""
        return not people


class List(FieldType):
    name, comparator = "list", "tfidf_ngrams"
    graded = several_words = free_text = True

    def recognise(self, sample: Sample) -> Sign:
        separated = sample.length > 2.5 and sample.share(r"[;|]|,.*,") > 0.3
        listed = separated and (sample.length < 6 or share_with_given_names(sample) > 0.4)
        return Sign.VOCABULARY if listed else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """Each item is cleaned apart, and the marks between them become words of their own.

        >>> List().clean(pa.array(["Ann Lee,Bo Wu; ;"]), Layout()).to_pylist()
        ['ann lee ; bo wu']
        """
        split = pc.split_pattern_regex(values, "[;,|]")
        items = pa.ListArray.from_arrays(split.offsets, plain(split.flatten()))
        return pc.ascii_trim(replacing("( ; )+", " ; ")(pc.binary_join(items, " ; ")), " ;")
