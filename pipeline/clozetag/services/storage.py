"""Paths and URLs, on a disk, S3 or the web: opening them, and naming them without their secrets."""

import datetime
import functools
import hashlib
import os
import re
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from clozetag.errors import UsageError

TIMEOUT_SECONDS = 60

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
# An S3 secret key may hold a slash, and so may a password that nobody escaped. A port is no password.
_USER = re.compile(
    r"(?:(?<=s3://)[^/\s:@]+:[^\s@]*@|(?<=://)(?:[^/\s?#]*@|[^/\s:@\[]+:(?!\d*[/?])[^\s@]*@))", re.IGNORECASE
)
_QUERY = re.compile(r"(?<=\S)\?(?:[^\s'\"]*=[^\s'\"]*|[\w%.~-]{16,})")
_SIGNING_PARAMETER = re.compile(
    r"^x-(amz|goog|oss)-|^s(v|s|rt|p|e|t|pr|r|i|ip|dd|k\w+)$|^(code|jwt|exp|user(name)?|login)$"
    r"|sig|token|secret|key|pass|pwd|auth|credential|expires|policy|session|access|hmac",
    re.IGNORECASE,
)
_PLAIN_PARAMETERS = {"date", "day", "dt", "format", "from", "lang", "month", "page", "to", "year"}
# Where Ray unpacks `--working-dir`, whatever its temporary root is called.
_RAY_SESSION = re.compile(r"/session_(latest|\d{4}-\d\d-\d\d_[\d_-]+)/runtime_resources(/|$)")


def scheme(url: str | Path) -> str:
    """`s3`, `https` and so on; `file` for a path."""
    match = _SCHEME.match(str(url))
    name = match[1].lower() if match else "file"
    return "s3" if name in ("s3a", "s3n") else name


def is_web(url: str | Path) -> bool:
    return scheme(url) in ("http", "https")


def absolute(url: str | Path) -> str:
    """One spelling of a place, which means the same from any folder. It keeps its secrets."""
    url = str(url)
    if scheme(url) != "file":
        return f"{scheme(url)}://{url.partition('://')[2]}"
    if _SCHEME.match(url):
        url = unquote(url.partition("://")[2].removeprefix("localhost"))
    return os.path.abspath(os.path.expanduser(url))


def public_name(url: str | Path) -> str:
    """The absolute path or URL, less any credential or signature. Safe to store and to show."""
    url = absolute(url)
    if scheme(url) == "file":
        return printable_path(url)
    url = _without_user(url)
    if scheme(url) == "s3":  # A question mark is part of the key.
        return url.rstrip("/")
    address, _, query = url.partition("#")[0].partition("?")
    kept = [shown for parameter in query.split("&") if (shown := _public_parameter(parameter))]
    return address.rstrip("/") + ("?" + "&".join(kept) if kept else "")


def printable_path(path: str) -> str:
    """A file name whose bytes are not UTF-8 cannot go into Parquet as it is."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def redact(message: str) -> str:
    """The message, less the credentials and the query of every URL in it."""
    return _QUERY.sub("", _USER.sub("", message))


def describe(error: BaseException, url: str | Path = "") -> str:
    """Why a store failed, in one line that is safe to show. Raise it `from None`: the error is not safe."""
    message = getattr(error, "strerror", None) or str(error) or type(error).__name__
    if scheme(url) != "file":
        # Libraries quote pieces of a URL too, which no longer look like one.
        for secret in (*_credentials(absolute(url)), str(url).partition("?")[2]):
            if len(secret) > 3:
                message = message.replace(secret, "")
    message = " ".join(redact(message).split())
    if scheme(url) == "s3" and re.search("credentials|AccessDenied|Forbidden", message):
        message += (
            " (set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; "
            "for an EC2 instance's role, set AWS_EC2_METADATA_DISABLED=false)"
        )
    return message


def filesystem(url: str | Path) -> tuple[Any, str]:
    """An fsspec file system that caches no listing, and the path within it."""
    import fsspec

    url = absolute(url)
    if scheme(url) == "file":
        return fsspec.filesystem("file"), url
    if scheme(url) == "s3":
        options = _s3_options(url)
        store = fsspec.filesystem("s3", use_listings_cache=False, **options)
        return store, "/".join(s3_address(url)).rstrip("/")
    try:
        return fsspec.core.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise UsageError(f"Cannot use {public_name(url)}: {describe(error, url)}") from None


def open_url(url: str | Path, mode: str = "rb", **options: Any) -> IO[Any]:
    """Streams the bytes as stored, whatever the suffix. `options` go to `smart_open.open`.

    An S3 object appears when it is closed, and not at all if its `with` block raises.
    """
    url = absolute(url)
    if "b" not in mode:
        options.setdefault("encoding", "utf-8")
    if scheme(url) == "file":
        return open(url, mode, **options)

    import smart_open

    transport: dict[str, Any] = {}
    if scheme(url) == "s3":
        transport["client"] = s3_client(url)
        url = _without_user(url)
    elif is_web(url):
        transport = {"session": web_session(), "timeout": TIMEOUT_SECONDS}
    return smart_open.open(url, mode, compression="disable", transport_params=transport, **options)


def web_session() -> Any:
    """A `requests.Session` that asks again when a server is briefly busy, as botocore does of itself."""
    from requests import Session
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(
        total=2,
        backoff_factor=0.5,
        status_forcelist=(429, 500, 502, 503, 504),
        raise_on_status=False,
        respect_retry_after_header=False,  # It may ask for hours.
    )
    session = Session()
    for prefix in ("http://", "https://"):
        session.mount(prefix, HTTPAdapter(max_retries=retry))
    return session


def s3_address(url: str) -> tuple[str, str]:
    """The bucket and the key."""
    bucket, _, key = _without_user(absolute(url)).removeprefix("s3://").partition("/")
    return bucket, key


def s3_client(url: str) -> Any:
    """A boto3 client, shared between calls, as making one takes longer than reading a small object."""
    options = _s3_options(absolute(url))
    environment = tuple(sorted((name, os.environ[name]) for name in os.environ if name.startswith("AWS_")))
    return _s3_client(options["key"], options["secret"], options["endpoint_url"], environment, os.getpid())


@functools.lru_cache(maxsize=8)
def _s3_client(key: str | None, secret: str | None, endpoint: str | None, *_cache_key: object) -> Any:
    import boto3
    import botocore.session
    from botocore import UNSIGNED
    from botocore.config import Config

    core = botocore.session.get_session()
    core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_parse_time)
    session = boto3.Session(aws_access_key_id=key, aws_secret_access_key=secret, botocore_session=core)
    config = Config(connect_timeout=10, read_timeout=TIMEOUT_SECONDS, retries={"mode": "standard"})
    if session.get_credentials() is None:  # A public bucket needs none.
        config = config.merge(Config(signature_version=UNSIGNED))
    return session.client("s3", endpoint_url=endpoint, config=config)


def _parse_time(value: Any) -> datetime.datetime:
    """botocore's own parser would take most of the time of a large listing."""
    try:
        return datetime.datetime.fromisoformat(value)
    except (TypeError, ValueError):
        from botocore.utils import parse_timestamp

        return parse_timestamp(value)


def _s3_options(url: str) -> dict[str, str | None]:
    # Left alone, botocore asks the cloud metadata address whenever it finds no other credentials.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    key, secret = _credentials(url)
    return {
        "key": unquote(key) or None,
        "secret": unquote(secret) or None,
        "endpoint_url": os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or None,
    }


def _credentials(url: str) -> tuple[str, str]:
    match = _USER.match(url, url.index("://") + 3)
    user, _, password = (match[0][:-1] if match else "").partition(":")
    return user, password


def _without_user(url: str) -> str:
    start = url.index("://") + 3
    match = _USER.match(url, start)
    return url[:start] + url[match.end() :] if match else url


def _public_parameter(parameter: str) -> str:
    name, equals, value = parameter.partition("=")
    if not parameter or (equals and _SIGNING_PARAMETER.search(name)):
        return ""
    if name.lower() in _PLAIN_PARAMETERS or re.fullmatch("~[0-9a-f]{12}", value or name):
        return parameter
    # It may tell two files apart, and it may be a secret: a digest serves both.
    digest = hashlib.sha256(parameter.encode(errors="replace")).hexdigest()[:12]
    return f"{name}=~{digest}" if value.strip("=") else f"~{digest}"


def persistent_path(path: str | Path, what: str) -> str:
    """`path` made absolute, if it is not a URL. `what` names the setting, such as "output"."""
    url = absolute(path)
    if scheme(url) == "file" and _RAY_SESSION.search(os.path.realpath(url)):
        raise UsageError(
            f"{what} {path} lies in Ray's temporary copy of the job's --working-dir, which is deleted "
            "after the job. Name an absolute path that every node sees, or a URL such as s3://bucket/folder."
        )
    return url
