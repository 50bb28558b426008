"""All that a distilled model is apart from its weights."""

from pydantic import BaseModel

from clozetag.labels.ontology import Ontology
from clozetag.model.constants import StudentConstants
from clozetag.model.student.network import Size, StudentNetwork


class StudentConfig(BaseModel, frozen=True):
    ontology: Ontology
    """The teacher's, with every threshold filled in."""
    size: Size
    constants: StudentConstants = StudentConstants()
    address_types: tuple[str, ...] = ()
    """The teacher's."""

    @property
    def thresholds(self) -> dict[str, dict[str, float]]:
        """By type, for each of `events` and `entities` that has types."""
        sections = {"events": self.ontology.events, "entities": self.ontology.entities}
        return {
            section: {name: type_.threshold or 0.0 for name, type_ in types.items()}  # type: ignore[attr-defined]
            for section, types in sections.items()
            if types
        }

    def new_network(self) -> StudentNetwork:
        return StudentNetwork(self.size, list(map(len, self.thresholds.values())))
