"""The HTML view of an encoding."""

from xml.etree import ElementTree

from brisktok.tools import Annotation, EncodingVisualizer
from tests.api.both import small_bert


def test_text_and_labels_stay_text():
    text, label = "the cats <b>&amp;", '"><i>'
    show = EncodingVisualizer(small_bert(), False, lambda found: Annotation(*found))
    page = ElementTree.fromstring(show(text, [(4, 8, label)])).find("body/div")
    assert "".join(page.itertext()) == text
    [annotation] = page.findall("span[@class='annotation']")
    assert annotation.get("data-label") == label
    assert [(span.text, span.get("title")) for span in annotation] == [("cat", "cat"), ("s", "##s")]
