"""import-linter is set to ignore `TYPE_CHECKING` imports, so cycles are checked here, with all imports."""

import graphlib

import grimp


def test_no_modules_import_each_other_in_a_cycle():
    graph = grimp.build_graph("clozetag", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "clozetag.tables.merge" in imports["clozetag.tables.recovery"]  # It is inside a function.
    assert "clozetag.annotate.batches" in imports["clozetag.annotate.pool"]  # It is under TYPE_CHECKING.
    graphlib.TopologicalSorter(imports).prepare()  # Raises CycleError, which names the modules.
