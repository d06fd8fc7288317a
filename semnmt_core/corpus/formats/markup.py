"""XML files that hold both languages: TMX, and WMT's test sets since 2021."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from semnmt_core.corpus.languages import tags_for
from semnmt_core.corpus.lines import open_bytes
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import InputError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# TMX keeps the original document's formatting codes in these.
_CODES = {"bpt", "ept", "it", "ph", "ut"}
_MAX_DEPTH = 100


def read_xml(path: Path, data: DataSettings) -> Iterator[Sequence[str]]:
    """A TMX unit that lacks one language is a row with a blank side. One that lacks both is no row."""
    wanted = data.columns or (data.source, data.target)
    seen: set[str] = set()

    @cache
    def choose(tags: tuple[str, ...]) -> list[str | None]:
        seen.update(tags)
        found = [tags_for(language, tags) for language in wanted]
        if several := next((tags for tags in found if len(tags) > 1), None):
            raise InputError(f"holds {' and '.join(several)}; choose with data.columns", path)
        return [tags[0] if tags else None for tags in found]

    for unit in _units(path):
        if unit.tag == "tu":
            texts = {tuv.get(_XML_LANG) or tuv.get("lang", ""): tuv.find("seg") for tuv in unit.iterfind("tuv")}
            if any(tags := choose(tuple(texts))):
                yield [_text(texts[tag]) if tag else "" for tag in tags]
        else:
            sides = [side for side in unit if side.tag in ("src", "ref")]
            if all(tags := choose(tuple(dict.fromkeys(side.get("lang", "") for side in sides)))):
                sources = [side for side in sides if side.get("lang") == tags[0]][:1]
                yield from _document(sources + [side for side in sides if side.get("lang") in tags[1:]], path)
    for language in wanted:
        if not tags_for(language, sorted(seen)):
            raise InputError(f"has no {language} text; it holds {', '.join(sorted(seen)) or 'no sentences'}", path)


def _units(path: Path) -> Iterator[Element]:
    """Each `tu` or `doc`, which is forgotten once used. The file's own declaration gives its encoding."""
    parents: list[Element] = []
    with open_bytes(path) as stream:
        try:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start":
                    element.tag = element.tag.rpartition("}")[2]
                    if not parents and element.tag not in ("tmx", "dataset"):
                        kind = "an HTML page" if element.tag.lower() == "html" else f"<{element.tag}>"
                        advice = "a file for each language is named NAME.LANG.xml"
                        raise InputError(f"is {kind}, not TMX or a WMT <dataset>; {advice}", path)
                    parents.append(element)
                    if len(parents) > _MAX_DEPTH:
                        raise InputError(f"is nested deeper than the limit of {_MAX_DEPTH}", path)
                elif parents.pop().tag in ("tu", "doc"):
                    yield element
                    parents[-1].remove(element)
        except ParseError as error:
            kind = "not well-formed XML" if parents else "not XML, but perhaps an HTML page"
            raise InputError(f"is {kind}: {str(error).partition(': line')[0]}", path, error.position[0]) from None
        except (ValueError, LookupError) as error:
            raise InputError(f"cannot be read as XML ({error}); save it as UTF-8", path) from None


def _document(sides: list[Element], path: Path) -> Iterator[Sequence[str]]:
    texts = [{seg.get("id", n): _text(seg) for n, seg in enumerate(side.iter("seg"))} for side in sides]
    for side, found in zip(sides, texts, strict=True):
        if found.keys() != texts[0].keys() or len(found) < len(side.findall(".//seg")):
            first = next(iter(texts[0].values()), "")
            raise InputError(f"segment ids repeat, or differ between languages, in the document of {first!r}", path)
    return ([found[key] for found in texts] for key in texts[0])


def _text(element: Element | None) -> str:
    if element is None or element.tag in _CODES:
        return ""
    return (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)
