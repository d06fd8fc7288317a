"""A tracking server's address, kept apart from its credentials, which travel in the environment alone."""

import base64
import os
import re
import sys
from urllib.parse import unquote, urlsplit

from semnmt_core import SettingError

USER, PASSWORD, TOKEN = (f"MLFLOW_TRACKING_{name}" for name in ("USERNAME", "PASSWORD", "TOKEN"))
KEY = "tracking.uri"
_URI = re.compile(r"(?P<scheme>https?://)(?:(?P<login>.*)@)?(?P<place>[^@]+)", re.IGNORECASE | re.DOTALL)


def split(uri: object) -> tuple[str, dict[str, str]]:
    """`uri` without its user and password, and these as environment variables. No error repeats any of it."""
    if not (match := isinstance(uri, str) and _URI.fullmatch(uri.strip())):
        raise SettingError(KEY, "should be an MLflow server's address, which starts with http:// or https://")
    if re.search(r"[/?#\x00]|%00", match["login"] or ""):
        raise SettingError(KEY, "a /, ? or # in a password, or an @ in a path, should be percent-encoded")
    address = match["scheme"].lower() + match["place"].rstrip("/")
    if not _is_address(address):
        raise SettingError(KEY, "should be a host with an optional port and path, and nothing from a ? or # on")
    user, _, password = (match["login"] or "").partition(":")
    return address, {name: unquote(value) for name, value in {USER: user, PASSWORD: password}.items() if value}


def hidden(text: str) -> str:
    """`text` without this process's credentials, which a library or a server may have quoted."""
    user, password, token = (os.environ.get(name, "") for name in (USER, PASSWORD, TOKEN))
    secrets = [base64.b64encode(os.fsencode(f"{user}:{password}")).decode()] if password else []
    for secret in [*secrets, *password.split(), *token.split()]:
        text = text.replace(secret, "***").replace(repr(secret)[1:-1], "***")
    return text


def leave_command_line() -> None:
    """If `--set` gave this process credentials, start it over with them in its environment instead.

    Anyone on the machine can read a command line, and Ray keeps a record of its driver's.
    """
    arguments = list(sys.orig_argv)
    secrets: dict[str, str] = {}
    for index, argument in enumerate(arguments):
        if match := re.fullmatch(rf"((?:--set=)?\s*{re.escape(KEY)}\s*=)\s*(['\"]?)(.*@.*)\2", argument):
            address, found = split(match[3])
            arguments[index], secrets = match[1] + address, secrets | found
    if arguments != sys.orig_argv:
        os.execve(sys.executable, [sys.executable, *arguments[1:]], os.environ | secrets)


def _is_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return bool(parts.hostname) and parts.port != 0 and address.isprintable() and not re.search(r"[ ?#]", address)
    except ValueError:
        return False
