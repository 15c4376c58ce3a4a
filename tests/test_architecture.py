import ast
from collections import Counter
from pathlib import Path

import ironsieve

LAYERS = [
    "errors",
    "lazy",
    "progress",
    "parallel",
    "counting",
    "info",
    "io",
    "report",
    "schema",
    "table",
    "heldout",
    "selection",
    "stability",
    "validation",
    "production",
    "evasion",
    "poison",
    "estimator",
    "cli",
]


def layer_of(parts):
    """A module may be a layer of its own, below the rest of its package."""
    return next((name for name in (".".join(parts[:2]), parts[0]) if name in LAYERS), parts[0])


def test_imports_run_one_way():
    root = Path(ironsieve.__file__).parent
    for path in root.rglob("*.py"):
        layer = layer_of(path.relative_to(root).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))) if layer in LAYERS else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("ironsieve."):
                for imported in node.names:
                    own = layer_of([*node.module.split(".")[1:], imported.name])
                    assert LAYERS.index(own) <= LAYERS.index(layer), f"{path}: {node.module}"


def test_no_class_name_is_used_twice():
    trees = (ast.parse(path.read_text("utf-8")) for path in Path(ironsieve.__file__).parent.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
