"""Projective dependency trees, written out as text and as CoNLL-U."""

from dataclasses import dataclass, field


@dataclass(eq=False, slots=True)
class Word:
    """A word, its relation to its head, and its dependents on each side in reading order."""

    form: str
    upos: str
    relation: str
    lemma: str = ""
    before: list["Word"] = field(default_factory=list)
    after: list["Word"] = field(default_factory=list)

    def in_order(self, head: "Word | None" = None) -> list[tuple["Word", "Word | None"]]:
        """Each word of the phrase with its head."""
        words = []
        for word in self.before:
            words += word.in_order(self)
        words.append((self, head))
        for word in self.after:
            words += word.in_order(self)
        return words


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, leaves the capitals of names alone."""
    return text[0].upper() + text[1:]


class Sentence:
    """The words under `root`, with `space` between them except before punctuation."""

    def __init__(self, root: Word, space: str = " ") -> None:
        self.words = root.in_order()
        first = self.words[0][0]
        first.lemma, first.form = first.lemma or first.form, capitalised(first.form)
        self.gaps = ["" if word.upos == "PUNCT" else space for word, _ in self.words[1:]] + [space]
        self.text = "".join(word.form + gap for (word, _), gap in zip(self.words, self.gaps, strict=True)).rstrip()

    def conllu(self) -> str:
        numbers = {None: 0} | {word: number for number, (word, _) in enumerate(self.words, 1)}
        lines = [f"# text = {self.text}"]
        for (word, head), gap in zip(self.words, self.gaps, strict=True):
            lines.append(
                f"{numbers[word]}\t{word.form}\t{word.lemma or word.form}\t{word.upos}\t_\t_\t"
                f"{numbers[head]}\t{word.relation}\t_\t{'_' if gap else 'SpaceAfter=No'}"
            )
        return "\n".join(lines)
