"""`clozetag promote`: a candidate replaces the champion if it is no worse at the champion's types.

Moving the alias is the last write, so a command that was cut short can be repeated.
"""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from clozetag.document import Document
from clozetag.errors import ClozetagError, UsageError
from clozetag.evaluate.compare_models import TYPES_OPTION, PairedScores, paired_scores, tag_with_both
from clozetag.evaluate.scores import Counts, score
from clozetag.evaluate.test_set import load_test_set, spellings, warn_of_unlabelled_types
from clozetag.labels.examples import count_labels
from clozetag.model.manifest import Manifest
from clozetag.model.references import ResolvedModel, resolve_model
from clozetag.services.tracking.registry import RegisteredModel, Version
from clozetag.services.tracking.runs import tracked_run
from clozetag.settings import Settings

REFUSED = 4
# Tags of a version.
MODEL_ID = "clozetag.model_id"
VERDICT = "clozetag.verdict"
REPLACED = "clozetag.replaced"
ROLLED_BACK = "clozetag.rolled_back"
_RESTORED = "restored"
# A type is lost if the champion finds this many of its labels, and the candidate none.
_MIN_CORRECT_TO_LOSE = 3


class PromoteSettings(Settings):
    model: str
    name: str
    examples: str | None = None
    types: tuple[str, ...] = ()
    runtime: str = "auto"
    force: bool = False


class NewType(BaseModel):
    """A type that only the candidate has."""

    section: str
    type: str
    scores: Counts | None
    """The candidate's. None if no example is annotated for the section."""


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
    scores: PairedScores | None = None
    """`a` is the champion and `b` the candidate."""
    new_types: list[NewType] = []
    """Only the candidate has these. They have no part in the outcome."""

    @property
    def exit_status(self) -> int:
        return REFUSED if self.outcome == "refused" else 0


def promote(settings: PromoteSettings) -> Promotion:
    registered = RegisteredModel(settings.name)
    current, versions = registered.champion(), registered.versions()
    previous = current.number if current else None
    candidate = resolve_model(settings.model)
    result = _unchanged(settings.name, previous)
    if current and _is_version_of(current, candidate):
        return result
    version = next((one for one in versions if _is_version_of(one, candidate)), None)

    # --force is also the way past a champion whose files are gone.
    if current and (settings.examples or not settings.force):
        champion = resolve_model(current.uri)
        if champion.manifest.model_id == candidate.manifest.model_id:  # It was registered by hand.
            return result
        if not settings.examples:
            raise UsageError(
                f"{settings.name} has a champion, version {previous}. Add --examples FILE to compare the two "
                "models on, or --force to replace it unseen."
            )
        result.scores, result.new_types = _score_both(champion, candidate, settings.examples, settings)
        result.reasons = [*missing_types(champion.manifest, candidate.manifest), *regressions(result.scores)]
    else:
        _smoke_test(candidate, settings)
    if version and version.tags.get(ROLLED_BACK) == "true":
        result.reasons.append("it was champion before, and was rolled back")
    wins = settings.force or not result.reasons
    result.outcome = "promoted" if wins else "refused"

    source = _log_decision(settings, candidate, result, is_new=version is None)
    version = version or registered.add(source, {MODEL_ID: candidate.manifest.model_id})
    result.version = version.number
    verdict, reasons = "forced" if settings.force else result.outcome, "; ".join(result.reasons)
    registered.tag(version, {VERDICT: f"{verdict}: {reasons}" if reasons else verdict})
    if wins:
        registered.tag(version, {REPLACED: str(previous or "none"), ROLLED_BACK: "false"})
        registered.set_champion(version, instead_of=previous)
        result.champion = version.number
    return result


def roll_back(name: str) -> Promotion:
    """One step, however often it is repeated."""
    registered = RegisteredModel(name)
    if not (current := registered.champion()):
        raise UsageError(f"{name} has no champion to roll back. Check the name, and MLFLOW_TRACKING_URI.")
    result = _unchanged(name, current.number)
    if (replaced := current.tags.get(REPLACED)) == _RESTORED:
        return result
    if not (target := next((one for one in registered.versions() if str(one.number) == replaced), None)):
        raise UsageError(
            f"Version {current.number} of {name} took the alias from no version that still exists. To choose "
            f"one: clozetag promote models:/{name}/VERSION --name {name} --force"
        )
    resolve_model(target.uri)  # `annotate` must be able to fetch it.
    registered.tag(current, {ROLLED_BACK: "true"})
    registered.tag(target, {REPLACED: _RESTORED})
    registered.set_champion(target, instead_of=current.number)
    result.outcome, result.champion = "rolled_back", target.number
    return result


def _unchanged(name: str, number: int | None) -> Promotion:
    """What a command starts from."""
    return Promotion(name=name, outcome="unchanged", version=number or 0, champion=number, previous=number)


def _is_version_of(version: Version, model: ResolvedModel) -> bool:
    return version.uri == model.reference or version.tags.get(MODEL_ID) == model.manifest.model_id


def _smoke_test(model: ResolvedModel, settings: PromoteSettings) -> None:
    """With nothing to beat, a model must still load and tag, and a mistake in the examples is still told."""
    from clozetag.model.tagger import Tagger

    if settings.examples:
        load_test_set(settings.examples, [model.manifest], settings.types)
    list(Tagger.load(model.folder, runtime=settings.runtime).tag(["Siemens bought Altair on Monday."]))


def _log_decision(settings: PromoteSettings, model: ResolvedModel, result: Promotion, is_new: bool) -> str:
    """Logs it as a run, and returns the URI under which MLflow has the model."""
    uploads = is_new and not model.reference.startswith("runs:")
    with tracked_run("promote", settings) as run:
        run.log_params({"model_id": model.manifest.model_id, "model_reference": model.reference})
        run.set_tags({"clozetag.reasons": "; ".join(result.reasons)} if result.reasons else {})
        run.log_metrics({"promoted": result.outcome == "promoted"})
        for name, section in result.scores.sections().items() if result.scores else ():
            interval = dict(zip(("difference_low", "difference_high"), section.interval, strict=True))
            run.log_metrics({name: {"f1": section.b.f1, "champion_f1": section.a.f1, **interval}})
        if uploads:
            run.log_model(model.folder)
    if uploads and not run.uploaded:
        raise ClozetagError(
            "MLflow did not take the model, so nothing was registered. Run the command again."
        )
    return f"runs:/{run.run_id}/model" if uploads else model.reference


def missing_types(champion: Manifest, candidate: Manifest) -> Iterator[str]:
    """Whatever the examples hold: readers of the tables would just stop getting these rows."""
    kept = spellings([candidate])
    for section, names in spellings([champion]).items():
        if missing := [name for key, name in names.items() if key not in kept[section]]:
            yield f"it lacks these of the champion's {section}: {', '.join(missing)}"
        for key, name in names.items():
            if kept[section].get(key, name) != name:
                yield f"it spells the champion's {name} as {kept[section][key]}"


def _score_both(
    champion: ResolvedModel, candidate: ResolvedModel, examples: str, settings: PromoteSettings
) -> tuple[PairedScores, list[NewType]]:
    """New types are scored apart, so that they can neither hide a loss nor count as one."""
    labelled, chosen = load_test_set(examples, [champion.manifest], settings.types)
    scored = {
        section: {name for name in names.values() if not chosen or name in chosen}
        for section, names in spellings([champion.manifest]).items()
    }
    if not any(name in scored[section] for section, name in count_labels(labelled)):
        raise UsageError("The examples have no label of the champion's types, so they cannot judge a model.")
    if not chosen:
        warn_of_unlabelled_types(labelled, [champion.manifest], TYPES_OPTION)
    documents = tag_with_both([champion, candidate], labelled, settings.runtime)
    result = paired_scores(labelled, *documents, types=set().union(*scored.values()))
    for section, names in scored.items():
        if names and not getattr(result, section):
            raise UsageError(
                f"No example is annotated for {section}, so a loss there would go unseen. "
                f"Add some, or name the types to judge: {TYPES_OPTION}."
            )
    return result, list(_new_types(champion.manifest, candidate.manifest, examples, documents[1]))


def _new_types(
    champion: Manifest, candidate: Manifest, examples: str, tagged: list[Document]
) -> Iterator[NewType]:
    known = spellings([champion])
    for section, names in spellings([candidate]).items():
        if new := [name for key, name in names.items() if key not in known[section]]:
            # Read for the champion alone, the examples lack this spelling, and perhaps the whole section.
            labelled, _ = load_test_set(examples, [champion, candidate])
            scores = getattr(score(labelled, tagged, types=new), section)
            for name in new:
                counts = scores and scores.by_type.get(name, Counts(labelled=0, found=0, correct=0))
                yield NewType(section=section, type=name, scores=counts)


def regressions(scores: PairedScores) -> Iterator[str]:
    for name, section in scores.sections().items():
        a, b = section.a, section.b
        if b.f1 < a.f1:
            yield f"its F1 on {name} is {100 * b.f1:.2f}, and the champion's {100 * a.f1:.2f}"
        elif not b.f1 and b.found > a.found:
            yield f"it finds {b.found:,} wrong {name} and no right one, and the champion {a.found:,} wrong"
        types = section.by_type.items()
        if lost := [
            type_ for type_, one in types if one.a.correct >= _MIN_CORRECT_TO_LOSE and not one.b.correct
        ]:
            yield f"unlike the champion, it finds no label of {', '.join(lost)}"
