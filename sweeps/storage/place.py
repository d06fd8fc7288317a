"""What `storage` may say, and how to show it without its credentials."""

import os
import re
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlencode

from semnmt_core import SettingError

_SCHEMES = ("s3", "gs")
# No bucket's name has a colon or an @. A secret key may hold slashes, which few people escape.
_URI = re.compile(
    r"(?P<scheme>\w+)://(?:(?P<user>[^:/@]*)(?::(?P<secret>[^@]*))?@)?(?P<path>[^?]*)\??(?P<query>.*)", re.S
)
_PUBLIC_OPTIONS = ("endpoint_override", "region", "scheme", "project_id", "location", "allow_bucket_creation")
_USER_IN_ENDPOINT = re.compile(r"[^/@]*@")


def checked(value: object, base: Path | None) -> str:
    """A bucket's URI as it is, or a folder's path as seen from `base`. No error repeats `value`."""
    text = value.strip().removeprefix("file://") if isinstance(value, str) else ""
    uri = _URI.fullmatch(text)
    if uri and uri["scheme"] in _SCHEMES and re.match(r"\w[\w.-]*(/|$)", uri["path"]):
        return text
    if not text or re.search(r"\0|://|^(s3|gs):", text, re.IGNORECASE):
        raise SettingError("storage", "should be a folder, s3://BUCKET/PATH or gs://BUCKET/PATH")
    return os.path.normpath(base.absolute() / Path(text).expanduser()) if base else text


def is_bucket(place: str) -> bool:
    return bool(_URI.fullmatch(place))


def public(place: str) -> str:
    """`place` as it may be printed and saved."""
    if not (uri := _URI.fullmatch(place)):
        return place
    options = [(k, _USER_IN_ENDPOINT.sub("", v)) for k, v in parse_qsl(uri["query"]) if k in _PUBLIC_OPTIONS]
    user = "anonymous@" if (uri["user"], uri["secret"]) == ("anonymous", None) else ""
    return f"{uri['scheme']}://{user}{uri['path']}{'?' if options else ''}{urlencode(options, safe=':/')}"


def for_pyarrow(place: str) -> str:
    uri = _URI.fullmatch(place)
    assert uri
    login = ":".join(_escaped(part) for part in (uri["user"], uri["secret"]) if part is not None)
    # Google's client would otherwise keep trying for a quarter of an hour.
    limit = "retry_limit_seconds=15" if uri["scheme"] == "gs" and "retry_limit_seconds" not in uri["query"] else ""
    query = "&".join(filter(None, (uri["query"], limit)))
    return f"{uri['scheme']}://{login}{'@' * bool(login)}{quote(unquote(uri['path']))}{'?' * bool(query)}{query}"


def scrubbed(message: str, place: str) -> str:
    """Another library's `message` about `place`, without the credentials."""
    if uri := _URI.fullmatch(place):
        message = message.replace(for_pyarrow(place), public(place))
        hidden = [value for key, value in parse_qsl(uri["query"]) if key not in _PUBLIC_OPTIONS and len(value) > 5]
        for part in filter(None, (uri["secret"], uri["secret"] and uri["user"], *hidden)):
            for form in (part, unquote(part), _escaped(part)):
                message = message.replace(form, "***")
    return message


def _escaped(part: str) -> str:
    return quote(unquote(part), safe="")
