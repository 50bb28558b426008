"""From what a user calls a model to a folder on this machine."""

import contextlib
import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from clozetag.errors import ClozetagError, UsageError
from clozetag.model.manifest import MANIFEST_FILE, Manifest, read_manifest
from clozetag.model.starter import starter_folder
from clozetag.services import storage
from clozetag.services.process import environment
from clozetag.services.scratch import create_once, scratch_folder
from clozetag.services.terminal import warn
from clozetag.services.tracking.store import TrackingStore, describe_failure

STARTER = "starter"
_MLFLOW_URI = re.compile(r"runs:/[^/]+(/.*)?|models:/[^/@]+(@[^/]+|/[^/]+)?")
_ALIAS = re.compile(r"(models:/[^/@]+)(@[^/]+|/latest)")


@dataclass(frozen=True)
class ResolvedModel:
    reference: str
    """Names the same model later and elsewhere: absolute, with a version for an alias, and no secret."""
    folder: Path
    manifest: Manifest


def resolve_model(reference: str | Path | None, last_used: str = "") -> ResolvedModel:
    """`reference` is a folder, an object-store URL or an MLflow URI. None or "starter" is the starter.

    While MLflow is down, an alias stands for `last_used`, if that is a version of the same name.
    """
    name = str(reference)
    if reference is None or reference == STARTER:
        name, folder = STARTER, starter_folder()
    elif name.startswith(("runs:", "models:")):
        name, folder = _from_mlflow(name.rstrip("/"), last_used)
    elif storage.scheme(name) != "file":
        name, folder = storage.public_name(name), _from_object_store(name)
    else:
        # Through links, as one such as `current` may be pointed elsewhere during a run.
        folder = Path(storage.absolute(name)).resolve()
        name = str(folder)
        if not folder.exists():
            raise UsageError(f"There is no model at {folder}. Name the folder that `clozetag train` wrote.")
    return ResolvedModel(name, folder, read_manifest(folder))


def _from_object_store(url: str) -> Path:
    name = storage.public_name(url)
    filesystem, path = storage.filesystem(url)
    prefix = path.rstrip("/") + "/"

    def versions() -> dict[str, str]:
        filesystem.invalidate_cache()
        files = filesystem.find(prefix, detail=True).items()
        return {
            key.removeprefix(prefix): f"{info['size']} {info.get('ETag') or info.get('etag')}"
            for key, info in files
            if not key.endswith("/")
            and {"..", ".checkpoints"}.isdisjoint(key.removeprefix(prefix).split("/"))
        }

    def download(folder: Path) -> Path:
        for file in files:
            target = folder / file.lstrip("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            filesystem.get_file(prefix + file, str(target))
        if versions() != files:
            raise ClozetagError(f"The model at {name} was replaced during its download. Run again.")
        return folder

    try:
        manifest = filesystem.cat_file(prefix + MANIFEST_FILE)
        files = versions()
        return cached_download(manifest + json.dumps(files, sort_keys=True).encode(), download)
    except FileNotFoundError:
        raise UsageError(f"There is no model at {name}: it has no {MANIFEST_FILE}.") from None
    except ClozetagError:
        raise
    except Exception as error:  # The stores' errors share no base class.
        raise ClozetagError(f"Cannot fetch the model at {name}: {storage.describe(error, url)}") from None


def _from_mlflow(uri: str, last_used: str) -> tuple[str, Path]:
    if not _MLFLOW_URI.fullmatch(uri):
        raise UsageError(f"{uri} is not runs:/RUN_ID/model, models:/NAME@ALIAS or models:/NAME/VERSION.")
    from clozetag.services.tracking.client import is_not_found
    from clozetag.services.tracking.registry import LoggedModel

    store = TrackingStore.from_environment()
    try:
        with environment(store.environment(retry=True)), scratch_folder(_cache()) as scratch:
            logged = LoggedModel(store, uri)
            manifest = logged.download(MANIFEST_FILE, scratch).read_bytes()
            folder = cached_download(manifest, lambda parent: logged.download("", parent))
            for known_as in {uri, logged.uri}:
                (scratch / "note").write_text(json.dumps([logged.uri, folder.name]))
                (scratch / "note").replace(_note(store, known_as))
            return logged.uri, folder
    except ClozetagError:
        raise
    except Exception as error:
        problem = f"Cannot fetch {uri} from MLflow at {store.name}: {describe_failure(error)}."
        if is_not_found(error):
            raise UsageError(f"{problem} Check the name, and MLFLOW_TRACKING_URI.") from None
    # Another machine may have seen the alias move. Our note would then bring the old model back.
    if (alias := _ALIAS.fullmatch(uri)) and last_used.startswith(f"{alias[1]}/"):
        uri = last_used
    with contextlib.suppress(OSError, ValueError):
        pinned, cached = json.loads(_note(store, uri).read_bytes())
        if (_cache() / cached).is_dir():
            warn(f"{problem} Using this machine's copy of {pinned}, which it named when last asked.")
            return pinned, _cache() / cached
    raise ClozetagError(problem)


def _cache() -> Path:
    return user_cache_path("clozetag") / "downloads"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _note(store: TrackingStore, uri: str) -> Path:
    """The file that says what `uri` last stood for, for runs when the server is down."""
    return _cache() / f"{store.key}-{_digest(uri.encode())}.json"


def cached_download(identity: bytes, download: Callable[[Path], Path]) -> Path:
    """`download` fills a folder under the one it is given, and returns it. One process a machine does so."""
    return create_once(_cache() / _digest(identity), download)
