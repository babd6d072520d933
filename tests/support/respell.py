"""Spells a case differently without changing what it means. The fault markers follow their lines."""

import ast
import random
import re
from dataclasses import dataclass, replace

_SIGNATURES = {
    "scan": ("f", "init", "xs"),
    "while_loop": ("cond_fun", "body_fun", "init_val"),
    "fori_loop": ("lower", "upper", "body_fun", "init_val"),
}
_ALIASES = {"jnp": "xp", "np": "onp", "jax": "jx", "nn": "linen_", "eqx": "eq", "keras": "krs"}


@dataclass(frozen=True)
class Block:
    title: str
    text: str

    @property
    def is_checked_code(self):
        return self.title != "check"


def respell(text, way, seed):
    """The case's text respelled in one of the WAYS, or None where that way changes nothing."""
    preamble, *parts = re.split(r"(?m)^# %%[ ]?", text)
    blocks = [Block(title.strip(), body) for title, _, body in (part.partition("\n") for part in parts)]
    changed = WAYS[way](blocks, random.Random(seed))
    if changed == blocks:
        return None
    return preamble + "".join(f"# %% {block.title}\n{block.text}" for block in changed)


def _nodes(blocks, kind):
    return [node for block in blocks for node in ast.walk(ast.parse(block.text)) if isinstance(node, kind)]


def _splice(text, changes):
    """`changes` are (line, byte column, bytes to drop, new text)."""
    lines = [line.encode() for line in text.split("\n")]
    for line, column, length, new in sorted(changes, reverse=True):
        lines[line - 1] = lines[line - 1][:column] + new.encode() + lines[line - 1][column + length :]
    return b"\n".join(lines).decode()


def _rename(blocks, mapping):
    def renamed(text):
        changes = []
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Name) and node.id in mapping:
                changes.append((node.lineno, node.col_offset, len(node.id.encode()), mapping[node.id]))
            elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in mapping:
                column = node.col_offset + len("def " if isinstance(node, ast.FunctionDef) else "class ")
                changes.append((node.lineno, column, len(node.name.encode()), mapping[node.name]))
        return _splice(text, changes)

    return [replace(block, text=renamed(block.text)) for block in blocks]


def _spelled_otherwise(blocks):
    """Names that also stand where renaming an `ast.Name` would not reach."""
    fields = ("arg", "attr", "asname", "value")
    found = {
        value for node in _nodes(blocks, ast.AST) for field in fields if type(value := getattr(node, field, 0)) is str
    }
    found |= {name for node in _nodes(blocks, ast.Global | ast.Nonlocal) for name in node.names}
    members = (
        node
        for cls in _nodes(blocks, ast.ClassDef)
        for each in cls.body
        for node in (each, *ast.iter_child_nodes(each))
    )
    found |= {getattr(node, "name", None) or getattr(node, "id", None) for node in members}
    return found | {node.name.partition(".")[0] for node in _nodes(blocks, ast.alias)}


def other_names(blocks, rng):
    defined = {node.name for node in _nodes(blocks, ast.FunctionDef)}
    defined |= {node.id for node in _nodes(blocks, ast.Name) if isinstance(node.ctx, ast.Store)}
    names = sorted(defined - _spelled_otherwise(blocks) - {"_"})
    return _rename(blocks, {name: f"{rng.choice(['my', 'größe', 'π'])}_{index}" for index, name in enumerate(names)})


def other_aliases(blocks, rng):
    taken = {node.id for node in _nodes(blocks, ast.Name)}
    imports = [alias for node in _nodes(blocks, ast.Import) for alias in node.names]
    dotted = {alias.name.partition(".")[0] for alias in imports if "." in alias.name and not alias.asname}
    bound = {alias.asname or alias.name for alias in imports} - dotted
    bound -= {alias.asname or alias.name for node in _nodes(blocks, ast.ImportFrom) for alias in node.names}
    mapping = {old: new for old, new in _ALIASES.items() if old in bound and new not in taken}

    def realiased(text):
        aliases = (alias for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Import) for alias in node.names)
        return _splice(
            text,
            [
                (alias.lineno, alias.col_offset, alias.end_col_offset - alias.col_offset, f"{alias.name} as {new}")
                for alias in aliases
                if (new := mapping.get(alias.asname or alias.name))
            ],
        )

    return [replace(block, text=realiased(block.text)) for block in _rename(blocks, mapping)]


def _top_functions(text):
    return [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)][::-1]


def call_for_decorator(blocks, rng):
    def undecorated(text):
        lines = text.split("\n")
        for function in _top_functions(text):
            if (
                len(function.decorator_list) != 1
                or (wrapper := function.decorator_list[0]).lineno != wrapper.end_lineno
            ):
                continue
            _, hash_, comment = lines[wrapper.lineno - 1].partition("  #")
            if isinstance(wrapper, ast.Call) and ast.unparse(wrapper.func).endswith("partial"):
                arguments = [function.name, *map(ast.unparse, (*wrapper.args[1:], *wrapper.keywords))]
                call = f"{ast.unparse(wrapper.args[0])}({', '.join(arguments)})"
            else:
                call = f"{ast.unparse(wrapper)}({function.name})"
            lines.insert(function.end_lineno, f"{function.name} = {call}{hash_}{comment}")
            del lines[wrapper.lineno - 1]
        return "\n".join(lines)

    return [replace(block, text=undecorated(block.text)) for block in blocks]


def keyword_arguments(blocks, rng):
    def with_keywords(text):
        changes = []
        for node in ast.walk(ast.parse(text)):
            module, _, name = ast.unparse(node.func).rpartition(".") if isinstance(node, ast.Call) else ("", "", "")
            if module.endswith("lax") and name in _SIGNATURES:
                given = list(zip(_SIGNATURES[name], node.args, strict=False))
                if len(given) == len(node.args):
                    changes += [
                        (a.lineno, a.col_offset, 0, f"{word}=") for word, a in given[rng.randrange(len(given)) :]
                    ]
        return _splice(text, changes)

    return [replace(block, text=with_keywords(block.text)) for block in blocks]


def _bound(text):
    names = []
    for statement in ast.parse(text).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.append(statement.name)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            names += [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
        elif isinstance(statement, ast.Assign):
            targets = (node for target in statement.targets for node in ast.walk(target))
            names += [
                node.id for node in targets if isinstance(getattr(node, "ctx", 0), ast.Store) and hasattr(node, "id")
            ]
    return list(dict.fromkeys(names))


def moved_to_a_module(blocks, rng):
    index = next((i for i, block in enumerate(blocks) if not block.title.startswith("file")), None)
    first, later = blocks[index], blocks[index + 1 :]
    stored_later = {node.id for node in _nodes(later[:-1], ast.Name) if isinstance(node.ctx, ast.Store)}
    stored_later |= {node.name for node in _nodes(later[:-1], ast.FunctionDef)}
    used = {
        node.id
        for function in _nodes([first], ast.FunctionDef | ast.Lambda)
        for node in ast.walk(function)
        if hasattr(node, "id")
    }
    is_plain = all(not isinstance(each, ast.For | ast.With) for each in ast.parse(first.text).body)
    # A module's functions would not see the notebook's globals.
    if first.title or not is_plain or _nodes([first], ast.Global) or used & stored_later:
        return blocks
    own_imports = [
        ast.unparse(each) for each in ast.parse(first.text).body if isinstance(each, ast.Import | ast.ImportFrom)
    ]
    defined = [name for name in _bound(first.text) if name not in _bound("\n".join(own_imports))]
    if not defined:
        return blocks
    importing = "\n".join([f"from moved_here import {', '.join(defined)}", *own_imports, ""])
    return [*blocks[:index], Block("file moved_here.py", first.text), Block("", importing), *later]


def split_over_cells(blocks, rng):
    def pieces(block):
        lines = block.text.splitlines(keepends=True)
        ends = sorted(
            {each.end_lineno for each in ast.parse(block.text).body[:-1] if rng.random() < 0.7} - {len(lines)}
        )
        return [Block("", "".join(lines[start:end])) for start, end in zip([0, *ends], [*ends, None], strict=True)]

    return [piece for block in blocks for piece in ([block] if block.title else pieces(block))]


def extra_helper(blocks, rng):
    def with_helpers(text):
        lines = text.split("\n")
        for function in _top_functions(text):
            args, start = function.args, function.body[0]
            first = min(node.lineno for node in (start, *getattr(start, "decorator_list", ())))
            is_simple = not (args.vararg or args.kwarg or args.kwonlyargs) and first > function.lineno
            if is_simple and any("# <- " in line for line in lines[first - 1 : function.end_lineno]):
                call = f"{function.name}_in_full({', '.join(each.arg for each in args.args)})"
                body = lines[first - 1 : function.end_lineno]
                lines[first - 1 : function.end_lineno] = [f"    return {call}"]
                top = min(node.lineno for node in (function, *function.decorator_list)) - 1
                lines[top:top] = [f"def {call}:", *body, ""]
        return "\n".join(lines)

    return [replace(block, text=with_helpers(block.text)) if block.is_checked_code else block for block in blocks]


def comments_and_blank_lines(blocks, rng):
    def padded(text):
        lines = text.split("\n")
        statements = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt)]
        for node in sorted(statements, key=lambda each: -each.lineno):
            line, indent = lines[node.lineno - 1], " " * node.col_offset
            if not line.startswith(indent) or line[node.col_offset] == " " or getattr(node, "decorator_list", None):
                continue
            if node.lineno == node.end_lineno and "#" not in line and rng.random() < 0.4:
                lines[node.lineno - 1] += "  # naïve, 例えば 🙂"
            if rng.random() < 0.4:
                lines.insert(node.lineno - 1, rng.choice(["", f"{indent}# ∂loss/∂θ (see <b>above</b>"]))
        return "\n".join(lines)

    return [replace(block, text=padded(block.text)) for block in blocks]


WAYS = {
    way.__name__: way
    for way in (
        other_names,
        other_aliases,
        call_for_decorator,
        keyword_arguments,
        moved_to_a_module,
        split_over_cells,
        extra_helper,
        comments_and_blank_lines,
    )
}
