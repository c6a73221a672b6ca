"""The digest of the kernels' sources, against a trace of the names that compiled code uses."""

import ast
import shutil
from collections import Counter
from pathlib import Path

import pytest

import salexp
from salexp.kernels.digest import compiled_sources, source_digest

PACKAGE = Path(salexp.__file__).parent
DECORATORS = {"kernel", "step", "inline", "spliced", "intrinsic", "overload", "njit"}


@pytest.fixture(scope="module")
def modules():
    """Each module's syntax tree, by its name inside the package."""
    paths = {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")
    }
    return {name.removesuffix(".__init__"): ast.parse(path.read_bytes()) for name, path in paths.items()}


def names_in(node):
    """The names that running `node` may look up: annotations are never compiled."""
    if isinstance(node, ast.Name):
        yield node.id
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns", "decorator_list"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from names_in(child)


def is_record(node):
    return isinstance(node, ast.ClassDef) and "NamedTuple" in map(ast.unparse, node.bases)


def is_compiled(node):
    """Whether `node` is a compiled function, or a record whose methods kernels call."""
    if is_record(node):
        return any(getattr(member, "name", None) in ("decode", "screen") for member in node.body)
    return any(DECORATORS.intersection(names_in(mark)) for mark in getattr(node, "decorator_list", []))


def definitions(modules, module, name):
    """The statements that give `name` its value, each with its module, through any chain of imports."""
    for node in modules[module].body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                if (alias.asname or alias.name.split(".")[0]) == name:
                    yield from imported(modules, node, alias.name)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            if node.name == name:
                yield module, node
        elif any(
            isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store) and part.id == name
            for part in ast.walk(node)
        ):
            yield module, node


def imported(modules, statement, name):
    assert not getattr(statement, "level", 0), "a relative import cannot be traced"
    source = getattr(statement, "module", None)
    package, *path = (f"{source}.{name}" if source else name).split(".")
    if package == "salexp" and ".".join(path) in modules:
        yield ".".join(path), modules[".".join(path)]
    elif package == "salexp":
        yield ".".join(path[:-1]), ast.Pass()
        yield from definitions(modules, ".".join(path[:-1]), name)


def test_the_digest_covers_all_that_compiled_code_uses(modules):
    unread = [
        (module, node) for module, tree in modules.items() for node in ast.walk(tree) if is_compiled(node)
    ]
    reached = set(unread)
    while unread:
        module, node = unread.pop()
        found = {item for name in set(names_in(node)) for item in definitions(modules, module, name)}
        unread += found - reached
        reached |= found
    used = {module for module, _ in reached}
    assert {"decoders.ties", "kernels.lanes", "decoders.compiled.tree"} <= used
    assert used - set(compiled_sources()) == set()


def test_no_two_records_of_kernels_share_a_name(modules):
    # numba names machine code after its arguments' classes without their modules, so it would mix them up.
    names = Counter(
        node.name for module in compiled_sources() for node in modules[module].body if is_record(node)
    )
    assert names["Packed"] == 1
    assert [name for name, count in names.items() if count > 1] == []


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(PACKAGE, tmp_path / "salexp", ignore=shutil.ignore_patterns("__pycache__"))


def edit(path, text="# edited\n"):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("name", ["decoders/ties.py", "kernels/lanes.py", "sampling/coins.py"])
def test_an_edit_to_compiled_code_changes_the_digest(copy, name):
    assert source_digest(copy) == source_digest()
    edit(copy / name)
    assert source_digest(copy) != source_digest()


def test_other_edits_do_not(copy):
    for package in ("api", "cli", "claims", "execution", "planning", "plots", "storage", "tables"):
        for path in (copy / package).glob("*.py"):
            edit(path, "# nothing to do with numba\n")
    assert source_digest(copy) == source_digest()


def test_a_constant_is_followed_through_several_files(copy):
    edit(copy / "decoders" / "ties.py", "from salexp.far import (\n    other,\n    FAR,\n)\n")
    edit(copy / "far.py", "FAR = 1\n")
    before = source_digest(copy)
    edit(copy / "far.py", "FAR = 2\n")
    assert source_digest(copy) != before
