"""What pyproject.toml asks for is what the source imports, at the versions that the tests run with."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def requirements(lines):
    return {canonicalize_name(one.name): one for one in map(Requirement, lines)}


def test_every_lower_bound_is_the_pinned_version():
    pins = requirements(line for line in (ROOT / "constraints.txt").read_text().splitlines() if "==" in line)
    for name, wanted in requirements(
        PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]
    ).items():
        (pin,) = pins[name].specifier
        assert [one.version for one in wanted.specifier if one.operator in (">=", "==")] == [pin.version], (
            name
        )
        assert pin.version in wanted.specifier, name


def test_every_imported_package_is_declared():
    imported = set()
    for file in (ROOT / "pipeline").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    # Python 3.14 has `compression`, and earlier ones its backport.
    imported -= {*sys.stdlib_module_names, "clozetag", "compression", "backports"}
    declared, providers = set(requirements(PROJECT["dependencies"])), packages_distributions()
    assert {
        name for name in imported if declared.isdisjoint(map(canonicalize_name, providers[name]))
    } == set()
