"""A block of shell as commands."""

import re
import shlex
from dataclasses import dataclass, field

LANGUAGES = ("sh", "bash", "shell", "console")
_PROMPT = re.compile(r"^\s*(?:\$ |(?:[A-Z_]+=\S* +)*(?:semnmt|python3?|pip|make|echo|export|ray|mlflow|git) )", re.M)
_SEMNMT = {"sweeps.run": ["semnmt", "run"], "sweeps.cli": ["semnmt"]}


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    """`python -m sweeps.run` stands here as `semnmt run`."""
    variables: dict[str, str] = field(default_factory=dict)
    piped: bool = False
    """It reads what the command before it wrote."""
    files: dict[str, str] = field(default_factory=dict)
    """By `<` and `>`."""

    def __str__(self):
        return shlex.join(self.words)


def is_shell(block):
    """A block with no language counts too if a line of it looks like a command."""
    return not block.file and (block.language in LANGUAGES or (not block.language and bool(_PROMPT.search(block.text))))


def commands_of(block):
    lines = block.text.replace("\\\n", " ").splitlines()
    if prompted := [line[2:] for line in lines if line.startswith("$ ")]:
        lines = prompted
    return [command for line in lines for command in _split(line)]


def _split(line):
    lexer = shlex.shlex(re.sub(r"(^|\s)#.*", "", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    commands = [Command()]
    for word in lexer:
        command = commands[-1]
        if word in ("|", "&&", ";", "&"):
            commands.append(Command(piped=word == "|"))
        elif word in ("<", ">"):
            command.files[word] = next(lexer)
        elif not command.words and re.match(r"\w+=", word):
            command.variables.update([word.split("=", 1)])
        else:
            command.words.append(word)
    for command in commands:
        match command.words:
            case ["python" | "python3", "-m", module, *rest] if module in _SEMNMT:
                command.words = [*_SEMNMT[module], *rest]
    return [command for command in commands if command.words]
