import base64
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core import InputError
from sweeps.spec import read_spec
from sweeps.tracking.credentials import PASSWORD, TOKEN, USER, hidden, split
from tests.sweep.sweeping import TINY, finish, launch, spec_of, write_spec

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1)


@given(TEXT, TEXT)
def test_any_login_is_taken_out_whole(user, password):
    uri = f"HTTPS://{quote(user, safe='')}:{quote(password, safe='')}@[::1]:5000/mlflow/"
    assert split(uri) == ("https://[::1]:5000/mlflow", {USER: user, PASSWORD: password})


def test_a_saved_spec_has_the_server_but_no_login(tmp_path):
    spec = spec_of(tmp_path, TINY + "tracking: {uri: 'https://someone:s3@cret@host/'}")
    assert spec.options.tracking.credentials == {USER: "someone", PASSWORD: "s3@cret"}
    assert "cret" not in spec.as_yaml() + repr(spec) and "someone" not in spec.as_yaml()
    assert read_spec(write_spec(tmp_path, spec.as_yaml())).options.tracking.uri == "https://host"


@pytest.mark.parametrize(
    "uri",
    [
        "postgresql://me:s3cret@host/db",
        "me:s3cret@host",
        "https://me:s3cret/more@host",
        "https://me:s3cret",
        "https://me:s3cret@host:port",
        "https://host?token=s3cret",
        "['https://me:s3cret@host']",
    ],
)
def test_a_bad_uri_is_refused_without_being_repeated(tmp_path, uri):
    for text, sets in [(f"{TINY}tracking:\n  uri: {uri}", []), (TINY, [f"tracking.uri={uri}"])]:
        with pytest.raises(InputError, match=r"tracking\.uri: ") as caught:
            spec_of(tmp_path, text, *sets)
        assert "s3cret" not in str(caught.value)


def test_what_a_library_quotes_is_hidden(monkeypatch):
    for name, value in {USER: "me", PASSWORD: "s3\\cret", TOKEN: "t0ken\n"}.items():
        monkeypatch.setenv(name, value)
    header = base64.b64encode(b"me:s3\\cret").decode()
    assert hidden(f"Basic {header} " + repr(["s3\\cret", "Bearer t0ken\n"])) == "Basic *** ['***', 'Bearer ***\\n']"


def test_a_password_leaves_the_command_line():
    code = "import os, sys; from sweeps.tracking import credentials as c; c.leave_command_line(); "
    code += "print(*sys.orig_argv[3:], os.environ[c.PASSWORD])"
    output = finish(launch("--set", "tracking.uri=http://me:s3cret@host", program=("-c", code)))
    assert output == "--set tracking.uri=http://host s3cret\n"
