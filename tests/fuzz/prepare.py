"""Writes a target's seeds and dictionary, as targets.toml gives them. Usage: prepare.py TARGET FOLDER"""

import ast
import hashlib
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def examples_in(path: Path) -> Iterator[bytes]:
    """The code in a page, the strings in a test, a list's lines, or else the whole file."""
    text = path.read_text()
    if path.suffix == ".md":
        for block, span in re.findall(r"(?s)```\w*\n(.*?)```|`([^`\n]+)`", text):
            yield (block or span).encode()
    elif path.suffix == ".cpp":
        for _, raw, plain in re.findall(r'(?s)R"(\w*)\((.*?)\)\1"|((?:"(?:[^"\\\n]|\\.)*"\s*)+)', text):
            joined = "".join(re.findall(r'"((?:[^"\\]|\\.)*)"', plain))
            yield raw.encode() or joined.replace("\\n", "\n").replace('\\"', '"').encode()
    elif path.suffix == ".py":
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value.encode(errors="replace")
    elif path.suffix == ".txt":
        yield from text.encode().splitlines()
    else:
        yield text.encode()


def prepare(name: str, folder: Path) -> None:
    target = tomllib.loads(Path(__file__).with_name("targets.toml").read_text())[name]
    seeds = [seed.encode() for seed in target.get("seeds", [])]
    for pattern in target.get("examples", []):
        if not (paths := list(ROOT.glob(pattern))):
            sys.exit(f"targets.toml: {pattern} matches no file")
        seeds += [example for path in paths for example in examples_in(path)]
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (folder / "corpus" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in target["words"])
    (folder / "dictionary").write_text("".join(f'"{word}"\n' for word in escaped))


if __name__ == "__main__":
    prepare(sys.argv[1], Path(sys.argv[2]))
