"""Listing a run's inputs, and settling how each is read, before anything is written."""

from clozetag.annotate.prefetch import check_fields
from clozetag.annotate.readings import SourceSettings, remembered_roots
from clozetag.annotate.settings import AnnotateSettings
from clozetag.corpus.listing import Listing, Roots, list_sources
from clozetag.errors import UsageError
from clozetag.services import storage
from clozetag.services.storage import persistent_path
from clozetag.tables.folder import Folder


def list_inputs(given: AnnotateSettings, folder: Folder) -> tuple[AnnotateSettings, Listing, SourceSettings]:
    """The settings returned have the remembered values that new sources are read with."""
    store = folder.store
    for place in given.input:
        persistent_path(place, "input")
        if f"{storage.public_name(place)}/".startswith(f"{store.name}/"):
            raise UsageError(f"The input lies in the output folder, {store.name}. Name another output.")
    if "roots" not in given.model_fields_set:
        given = given.model_copy(update={"roots": remembered_roots(folder)})
    first = list_sources(given.input, given, exclude=[given.output])
    roots = Roots(folder.state.roots | given.roots)
    listed = {source.name for source in first.sources}
    named = [name for name, _ in folder.entries() if name in listed or first.reaches(roots.public_name(name))]

    def read_with(readings: SourceSettings) -> tuple[AnnotateSettings, Listing, SourceSettings]:
        settings, listing = given.model_copy(update=readings.default.model_dump(exclude={"roots"})), first
        if settings.format != given.format:  # It decides which files are listed.
            listing = list_sources(settings.input, settings, exclude=[settings.output])
        if not listing.sources:
            raise UsageError("\n".join(listing.problems))
        # Settings that have read one of these sources before are not mistyped.
        proven = {
            name for name, e in folder.entries() if e.complete and e.reading == readings.fingerprint(name)
        }
        if proven.isdisjoint(source.name for source in listing.sources):
            check_fields(listing.sources, readings.of)
        return settings, listing, readings

    remembered, alone = SourceSettings(given, folder, named), SourceSettings(given)
    try:
        return read_with(remembered)
    except UsageError as error:
        if remembered.default == alone.default or not first.sources:
            raise
        if not named:  # Inputs that are new to the folder may be another feed, with fields of its own.
            return read_with(alone)
        raise UsageError(
            f"{error} Reading settings that are left out are as in earlier runs; `id_field=` unsets one."
        ) from None
