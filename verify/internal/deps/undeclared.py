"""Prints those of some modules that are installed, and that no named distribution brings."""

import sys

del sys.path[0]  # the project's folder, whose files must not stand in for the standard library

import json
import re
from importlib import metadata, util
from typing import Set


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def modules_of(distribution: metadata.Distribution) -> Set[str]:
    listed = (distribution.read_text("top_level.txt") or "").split()
    return {*listed, *(file.parts[0].partition(".")[0] for file in distribution.files or [])}


def is_installed(module: str) -> bool:
    try:
        spec = util.find_spec(module)
    except (ImportError, ValueError):
        return False
    places = [spec.origin or "", *(spec.submodule_search_locations or [])] if spec else []
    return any(re.search(r"/(site|dist)-packages/", place) for place in places)


question = json.load(sys.stdin)
named = set(question["named"])
suspects = [module for module in question["modules"] if normal(module) not in named and is_installed(module)]
waiting = {normal(found.metadata["Name"] or ""): found for found in metadata.distributions()} if suspects else {}
needed, brought = list(named), set()
while needed:
    distribution = waiting.pop(needed.pop(), None)
    if distribution:
        brought |= modules_of(distribution)
        for requirement in distribution.requires or []:
            extra = re.search(r"extra\s*==\s*.([\w.-]+)", requirement)
            if not extra or normal(extra[1]) in named:
                needed.append(normal(re.match(r"[\w.-]*", requirement)[0]))
for module in suspects:
    if module not in brought:
        print("\nundeclared", module)
