"""What tests share lies in tests/support or a conftest.py, so each test file can be read, moved or deleted alone."""

import grimp
import pytest


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("tests", "benchmarks", cache_dir=None)


def test_nothing_imports_a_test_file(graph):
    test_files = [module for module in graph.modules if module.rpartition(".")[2].startswith("test_")]
    assert __name__ in test_files
    imports = [(importer, file) for file in test_files for importer in graph.find_modules_that_directly_import(file)]
    assert imports == []


def test_no_test_imports_a_benchmark(graph):
    assert graph.find_shortest_chains(importer="tests", imported="benchmarks") == set()
