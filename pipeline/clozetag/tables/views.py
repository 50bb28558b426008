"""The text of views.sql."""

import glob
from importlib import resources


def views_sql(folder: str) -> str:
    literal = glob.escape(folder).replace("'", "''")
    template = resources.files(__package__).joinpath("views.sql").read_text(encoding="utf-8")
    return template.replace("{folder}", literal)
