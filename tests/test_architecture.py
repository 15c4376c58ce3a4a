import ast
from pathlib import Path

import ironsieve

LAYERS = [
    "errors",
    "lazy",
    "progress",
    "results",
    "parallel",
    "counting",
    "info",
    "io",
    "schema",
    "tables",
    "binning",
    "preparation",
    "boosting",
    "selection",
    "attacks",
    "certificates",
    "report",
    "evaluation",
    "estimator",
    "cli",
]


def test_imports_run_one_way():
    root = Path(ironsieve.__file__).parent
    for path in root.rglob("*.py"):
        layer = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))) if layer in LAYERS else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("ironsieve."):
                assert LAYERS.index(node.module.split(".")[1]) <= LAYERS.index(layer), (
                    f"{path}: {node.module}"
                )
