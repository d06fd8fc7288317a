"""From flags by name to fairseq's arguments, through its own parsers. No shell is involved."""

from __future__ import annotations

import difflib
from argparse import Action, ArgumentParser, Namespace
from typing import Any, NoReturn

from fairseq import options, utils
from fairseq.dataclass.configs import GenerationConfig
from fairseq.dataclass.utils import gen_parser_from_dataclass

from sweeps.engines.fairseq.child.rejected import Rejected

_FIXED = ["data", "--source-lang=src", "--target-lang=tgt", "--distributed-world-size=1", "--num-workers=0"]


def parse(flags: dict[str, Any]) -> tuple[Namespace, dict[str, Any]]:
    """The arguments of fairseq-train, and the values of the flags that belong to fairseq-generate."""
    # Choices such as --arch are fixed when a parser is made, so a plug-in must have added its own by then.
    utils.import_user_module(Namespace(user_dir=flags.get("user_dir")))
    # Which flags exist depends on the model, optimiser and so on. A first pass makes the parser learn them.
    training, generation = _strict(options.get_training_parser()), _strict(ArgumentParser())
    choices = [f"{_hyphened(name)}={value}" for name, value in flags.items() if _chooses(training, name)]
    options.parse_args_and_arch(training, [*_FIXED, *choices])
    gen_parser_from_dataclass(generation, GenerationConfig())
    if _action(training, "total_num_update"):
        # fairseq declares this default, but its command line loses it.
        flags = {"total_num_update": flags["max_update"], **flags}
    own = {name: value for name, value in flags.items() if _action(training, name)}
    rest = {name: value for name, value in flags.items() if name not in own}
    for name in rest:
        if not _action(generation, name):
            known = [text.lstrip("-").replace("-", "_") for p in (training, generation) for text in _actions(p)]
            nearest = "".join(f"; did you mean fairseq.{n}?" for n in difflib.get_close_matches(name, known, 1, 0.75))
            raise Rejected(f"fairseq.{name}: there is no such flag with {' '.join(choices)}{nearest}")
    arguments, switches = _arguments(training, own)
    args = options.parse_args_and_arch(
        _strict(options.get_training_parser()),
        [*_FIXED, *arguments],
        modify_parser=lambda parser: parser.set_defaults(**switches),
    )
    arguments, switches = _arguments(generation, rest)
    search = {**vars(generation.parse_args(arguments)), **switches}
    return args, {name: search[name] for name in rest}


def _arguments(parser: ArgumentParser, flags: dict[str, Any]) -> tuple[list[str], dict[str, bool]]:
    """An argument list, and the switches to set directly.

    Leaving a switch out would not undo an architecture that turns it on, and `--left-pad-source` turns that off.
    """
    arguments, switches = [], {}
    for name, value in flags.items():
        action = _action(parser, name)
        assert action is not None
        option = max(action.option_strings, key=len)
        if action.nargs == 0:
            if not isinstance(value, bool):
                raise Rejected(f"fairseq.{name}: should be true or false, not {value!r}")
            if action.dest == name:
                switches[name] = value
            elif value:
                arguments.append(option)
        elif isinstance(value, list) and action.nargs not in (None, "?"):
            arguments += [option, *map(str, value)]
        else:
            arguments.append(f"{option}={value}")
    return arguments, switches


def _chooses(parser: ArgumentParser, name: str) -> bool:
    action = _action(parser, name)
    return action is not None and (action.choices is not None or name == "arch")


def _action(parser: ArgumentParser, name: str) -> Action | None:
    return _actions(parser).get(_hyphened(name)) or _actions(parser).get(f"--{name}")


def _actions(parser: ArgumentParser) -> dict[str, Action]:
    return parser._option_string_actions


def _hyphened(name: str) -> str:
    return "--" + name.replace("_", "-")


def _strict(parser: Any) -> Any:
    def error(message: str) -> NoReturn:
        raise Rejected(f"fairseq rejects its flags: {message}")

    parser.error = error
    return parser
