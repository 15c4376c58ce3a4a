"""Write api.md from the docstrings, which conf.py does for each build of the site."""

import inspect
import re
from operator import attrgetter
from pathlib import Path

from sphinx.pycode import ModuleAnalyzer

import ironsieve as iv
from ironsieve.lazy import lazy
from ironsieve.table.options import declared

PAGE = Path(__file__).with_suffix(".md")
OPENING = """<!-- api.py writes this page from the docstrings. -->

# API

After `import ironsieve as iv`, everything on this page is reached as `iv.NAME`, and `help` shows the same text.
Names that are not listed here may change."""
FUNCTIONS = """read select validate load check update evade certify attack audit fit_bins
    Selector Options InputError""".split()
EXTENDING = "Criterion Pair ratio Auto Picker Problem Step Space".split()
MADE_BY_USERS = ["Selector", "Auto", "Criterion", "Picker"]
MODULES = ["info", "stability"]
# The other members of these classes are for the library's own use.
ONLY = {
    "Criterion": [],
    "Picker": [],
    "Problem": [],
    "Schema": [],
    "Selector": ["fit", "transform"],
    "Space": ["score", "adding"],
    "Table": "X y names label layout set_aside notes source source_columns".split(),
}


def one_line(text):
    return " ".join(text.split())


def item(names, text):
    return f"- {', '.join(f'`{name}`' for name in names.split(', '))}: {one_line(text)}"


SHARED = [item(name, option.meaning) for name, (_, option) in declared(iv.Options).items()]


def markdown(docstring):
    """Turn the examples of a Google-style docstring into code blocks, and its sections into lists."""

    def paragraph(text):
        if text.startswith(">>>"):
            return f"```pycon\n{text}\n```"
        if not (section := re.fullmatch(r"(\w+):\n(    .*)", text, re.DOTALL)):
            return text
        title, body = section.groups()
        if title == "Returns":
            return f"**Returns:** {one_line(body)}"
        items = (item(*entry.strip().split(": ", 1)) for entry in re.split(r"\n {4}(?! )", body))
        shared = "- It also takes the [shared options](#options)."
        return "\n".join([f"**{title}:**\n", *items]).replace("\n".join(SHARED), shared)

    return "\n\n".join(map(paragraph, docstring.split("\n\n")))


def call(name, function):
    """Show how a function is called, without the annotations."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"`{name}{inspect.Signature(bare)}`"


def members(kind):
    """Yield each method of a class, and the docstring of each attribute that the class's own does not name."""
    found = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("ironsieve."):
            fields = ModuleAnalyzer.for_module(base.__module__).find_attr_docs()
            found |= {
                name: " ".join(text) for (owner, name), text in fields.items() if owner == base.__name__
            }
            found |= {
                name: own.__doc__ for name, own in vars(base).items() if isinstance(own, property | lazy)
            }
            found |= {name: own for name, own in vars(base).items() if inspect.isfunction(own)}
    named = re.findall(r"\w+", " ".join(re.findall(r"`\w+`|\n {4}[\w, ]+:", inspect.getdoc(kind))))
    for name, own in found.items():
        is_public = name in ONLY.get(kind.__name__, found) and not re.search(r"^_|grid$|_rows$", name)
        if own and is_public and (callable(own) or name not in named):
            yield name, own


def described(name, thing, level="###"):
    """Yield the paragraphs that describe a function or a class."""
    yield f"{level} {name}"
    if inspect.isfunction(thing) or name in MADE_BY_USERS:
        yield call(name, thing)
    yield markdown(inspect.getdoc(thing) or "")
    if thing is iv.Options:
        yield "\n".join(SHARED)
    elif inspect.isclass(thing):
        own = dict(members(thing))
        yield "\n".join(item(field, text) for field, text in own.items() if isinstance(text, str))
        for method in filter(lambda method: callable(own[method]), own):
            yield from described(f"{name}.{method}", getattr(thing, method), "####")


def public_functions(module):
    functions = inspect.getmembers(module, inspect.isfunction)
    return [name for name, own in functions if own.__module__.startswith(module.__name__) and name[0] != "_"]


def page():
    results = sorted(set(iv.__all__) - {*FUNCTIONS, *EXTENDING, *MODULES})
    sections = {"Functions": FUNCTIONS, "Results": results, "Your own method": EXTENDING}
    sections |= {
        f"iv.{module}": [f"{module}.{name}" for name in public_functions(getattr(iv, module))]
        for module in MODULES
    }
    paragraphs = [OPENING]
    for title, names in sections.items():
        paragraphs.append(f"## {title}")
        for name in names:
            paragraphs += described(name, attrgetter(name)(iv))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
