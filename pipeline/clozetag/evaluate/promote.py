"""`clozetag promote`. Moving the alias is the last write, so a command that was cut short can be repeated."""

from typing import Any, Literal

from pydantic import BaseModel

from clozetag.errors import ClozetagError, UsageError
from clozetag.evaluate.paired import Paired
from clozetag.evaluate.verdict import NewType, losses, missing_types, score_both
from clozetag.model.references import ResolvedModel, resolve_model
from clozetag.services.tracking.runs import tracked_run
from clozetag.services.tracking.versions import Registered, Version
from clozetag.settings import Settings

REFUSED = 4
# Tags of a version.
MODEL_ID = "clozetag.model_id"
VERDICT = "clozetag.verdict"
REPLACED = "clozetag.replaced"
ROLLED_BACK = "clozetag.rolled_back"
_RESTORED = "restored"


class PromoteSettings(Settings):
    model: str
    name: str
    examples: str | None = None
    types: tuple[str, ...] = ()
    runtime: str = "auto"
    force: bool = False


class Promotion(BaseModel):
    name: str
    outcome: Literal["promoted", "refused", "unchanged", "rolled_back"]
    version: int
    """Of the model given, or the one that a rollback took away."""
    champion: int | None
    """The version that has the alias now."""
    previous: int | None
    """The version that had it before the command."""
    reasons: list[str] = []
    """Against the candidate. Only `--force` promotes one that has any."""
    scores: Paired | None = None
    """`a` is the champion and `b` the candidate."""
    new_types: list[NewType] = []
    """Only the candidate has these. They have no part in the outcome."""

    @property
    def exit_status(self) -> int:
        return REFUSED if self.outcome == "refused" else 0


def promote(settings: PromoteSettings) -> Promotion:
    registered = Registered(settings.name)
    holder, versions = registered.champion(), registered.versions()
    previous = holder.number if holder else None
    candidate = resolve_model(settings.model)
    if holder and _is_version_of(holder, candidate):
        return _unchanged(settings.name, holder)
    version = next((one for one in versions if _is_version_of(one, candidate)), None)

    reasons, scores = [], None
    new_types: list[NewType] = []
    # --force is also the way past a champion whose files are gone.
    if holder and (settings.examples or not settings.force):
        champion = resolve_model(holder.uri)
        if champion.manifest.model_id == candidate.manifest.model_id:  # It was registered by hand.
            return _unchanged(settings.name, holder)
        if not settings.examples:
            raise UsageError(
                f"{settings.name} has a champion, version {previous}. Add --examples FILE to compare the two "
                "models on, or --force to replace it unseen."
            )
        scores, new_types = score_both(
            champion, candidate, settings.examples, settings.types, settings.runtime
        )
        reasons = [*missing_types(champion.manifest, candidate.manifest), *losses(scores)]
    else:
        _try_out(candidate, settings)
    if version and version.tags.get(ROLLED_BACK) == "true":
        reasons.append("it was champion before, and was rolled back")

    wins = settings.force or not reasons
    source = _record(settings, candidate, scores, reasons, wins, needs_files=version is None)
    version = version or registered.add(source, {MODEL_ID: candidate.manifest.model_id})
    verdict = ("forced" if settings.force else "promoted") if wins else "refused"
    registered.tag(version, {VERDICT: f"{verdict}: {'; '.join(reasons)}" if reasons else verdict})
    if wins:
        registered.tag(version, {REPLACED: str(previous or "none"), ROLLED_BACK: "false"})
        registered.crown(version, instead_of=previous)
    return Promotion(
        name=settings.name,
        outcome="promoted" if wins else "refused",
        version=version.number,
        champion=version.number if wins else previous,
        previous=previous,
        reasons=reasons,
        scores=scores,
        new_types=new_types,
    )


def roll_back(name: str) -> Promotion:
    """One step, however often it is repeated."""
    registered = Registered(name)
    if not (holder := registered.champion()):
        raise UsageError(f"{name} has no champion to roll back. Check the name, and MLFLOW_TRACKING_URI.")
    if (replaced := holder.tags.get(REPLACED)) == _RESTORED:
        return _unchanged(name, holder)
    if not (target := next((one for one in registered.versions() if str(one.number) == replaced), None)):
        raise UsageError(
            f"Version {holder.number} of {name} took the alias from no version that still exists. To choose "
            f"one: clozetag promote models:/{name}/VERSION --name {name} --force"
        )
    resolve_model(target.uri)  # The nights must be able to fetch it.
    registered.tag(holder, {ROLLED_BACK: "true"})
    registered.tag(target, {REPLACED: _RESTORED})
    registered.crown(target, instead_of=holder.number)
    return Promotion(
        name=name,
        outcome="rolled_back",
        version=holder.number,
        champion=target.number,
        previous=holder.number,
    )


def _unchanged(name: str, holder: Version) -> Promotion:
    number = holder.number
    return Promotion(name=name, outcome="unchanged", version=number, champion=number, previous=number)


def _is_version_of(version: Version, model: ResolvedModel) -> bool:
    return version.uri == model.reference or version.tags.get(MODEL_ID) == model.manifest.model_id


def _try_out(model: ResolvedModel, settings: PromoteSettings) -> None:
    """With nothing to beat, a model must still load and tag, and a mistake in the examples is still told."""
    from clozetag.evaluate.test_set import load_test_set
    from clozetag.model.tagger import Tagger

    if settings.examples:
        load_test_set(settings.examples, [model.manifest], settings.types)
    list(Tagger.load(model.folder, runtime=settings.runtime).tag(["Siemens bought Altair on Monday."]))


def _record(
    settings: PromoteSettings,
    model: ResolvedModel,
    scores: Paired | None,
    reasons: list[str],
    wins: bool,
    needs_files: bool,
) -> str:
    """Logs the decision as a run, and returns the URI under which MLflow has the model."""
    uploads = needs_files and not model.reference.startswith("runs:")
    with tracked_run("promote", settings) as run:
        run.log_params({"model_id": model.manifest.model_id, "model_reference": model.reference})
        run.set_tags({"clozetag.reasons": "; ".join(reasons)} if reasons else {})
        run.log_metrics({"promoted": wins, **_metrics(scores or Paired())})
        if uploads:
            run.log_model(model.folder)
    if uploads and not run.delivered:
        raise ClozetagError(
            "MLflow did not take the model, so nothing was registered. Run the command again."
        )
    return f"runs:/{run.run_id}/model" if uploads else model.reference


def _metrics(scores: Paired) -> dict[str, Any]:
    return {
        name: {"f1": section.b.f1, "champion_f1": section.a.f1}
        | dict(zip(("difference_low", "difference_high"), section.interval, strict=True))
        for name, section in scores.sections().items()
    }
