"""The versions of one name in MLflow's registry, and its `champion` alias."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import mlflow
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from clozetag.errors import ClozetagError, UsageError
from clozetag.services.tracking.lookup import asking

ALIAS = "champion"
_MAX_TAG = 5000


@dataclass(frozen=True)
class Version:
    number: int
    uri: str
    tags: Mapping[str, str]

    @classmethod
    def of(cls, version: ModelVersion) -> "Version":
        return cls(int(version.version), f"models:/{version.name}/{version.version}", version.tags)


class Registered:
    def __init__(self, name: str) -> None:
        # It goes into URIs and search filters, neither of which can escape a character.
        if not re.fullmatch(r"\w[\w.-]{0,199}", name):
            raise UsageError(
                f"{name!r} cannot name a model. Use letters, digits and _ . - as in --name news."
            )
        self.name = name

    def champion(self) -> Version | None:
        with asking(f"read the champion of {self.name}") as client:
            try:
                number = client.get_registered_model(self.name).aliases.get(ALIAS)
            except MlflowException as error:
                if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                    raise
                return None
            return Version.of(client.get_model_version(self.name, number)) if number else None

    def versions(self) -> list[Version]:
        """Newest first."""
        with asking(f"list the versions of {self.name}") as client:
            found = client.search_model_versions(f"name = '{self.name}'")
            return sorted(map(Version.of, found), key=lambda version: -version.number)

    def add(self, source: str, tags: dict[str, str]) -> Version:
        """`source` is a `runs:/` URI."""
        with asking(f"register {self.name}"):
            return Version.of(mlflow.register_model(source, self.name, tags=tags))

    def tag(self, version: Version, tags: Mapping[str, str]) -> None:
        with asking(f"tag {version.uri}") as client:
            for key, value in tags.items():
                client.set_model_version_tag(self.name, str(version.number), key, value[:_MAX_TAG])

    def crown(self, version: Version, instead_of: int | None) -> None:
        """MLflow has no compare-and-set. Asking again narrows a race from minutes to a moment."""
        holder = self.champion()
        if (holder.number if holder else None) != instead_of:
            raise ClozetagError(f"The champion of {self.name} changed meanwhile. Run the command again.")
        with asking(f"move the champion of {self.name}") as client:
            client.set_registered_model_alias(self.name, ALIAS, str(version.number))
