"""The syntax of VRML 1 and 2: nested nodes, whose fields are kept as text until they are wanted."""

import re
from dataclasses import dataclass, field

import numpy as np

from lbp3d.limits import MAX_VRML_WORDS
from lbp3d.readers.contents import Unusable, damaged
from lbp3d.readers.decimals import parse_numbers
from lbp3d.readers.text import without_comments

_GAP = rb"(?:[\s,]|#[^\r\n]*+)*+"
_TOKEN = re.compile(
    _GAP
    + rb'(?:(?P<list>\[)(?=%s[-+.\d])|(?P<numbers>(?:[-+.\d][-+.\w]*+%s)++)|"(?P<text>(?:[^"\\]|\\.)*+)"'
    % (_GAP, _GAP)
    + rb"|(?:DEF\s++(?P<name>[^\s{}]++)\s++)?(?P<kind>\w*+)%s\{|USE\s++(?P<used>[^\s,{}\]]++)" % _GAP
    + rb'|(?P<end>\})|(?P<word>[^\s,#"{}\[\]]++)|[\[\]]|(?P<stop>"|\Z))',
    re.DOTALL,
)
_DECIMAL_COMMAS = re.compile(rb"\A\s*+-?\d++,\d|\s-?\d++,\d++ ++-?\d++,\d")
_COMMENTED_NUMBERS = re.compile(rb"(?:[^\]#]++|#[^\r\n]*+)*+\]")


@dataclass(eq=False)
class Node:
    """`children` are the nodes in any of its fields. A node that is used again is there each time."""

    kind: bytes
    fields: dict[bytes, bytes] = field(default_factory=dict)
    children: list["Node"] = field(default_factory=list)
    _parsed: dict[bytes, np.ndarray] = field(default_factory=dict)

    def numbers(self, name: bytes, width: int) -> np.ndarray:
        """A field as (N, width); N is 0 if the node lacks it."""
        if name not in self._parsed:
            text = self.fields.get(name, b"")
            if name == b"point" and _DECIMAL_COMMAS.search(text, 0, 1024):
                raise Unusable(
                    "its commas could be delimiters or decimal marks; export it with decimal points"
                )
            values = parse_numbers(without_comments(text).replace(b",", b" "))
            if len(values) % width:
                raise damaged(f"has a field {name.decode()} that is not numbers in groups of {width}")
            self._parsed[name] = values
        return self._parsed[name].reshape(-1, width)


def parse(text: bytes) -> Node:
    """The file as the children of one node."""
    path: list[tuple[Node, bytes | None]] = [(Node(b"Group"), None)]
    named: dict[bytes | None, Node] = {}
    position, word = 0, b""
    for _ in range(MAX_VRML_WORDS):
        token = _TOKEN.match(text, position)
        assert token is not None
        position, node = token.end(), path[-1][0]
        match token.lastgroup:
            case "word":
                word = token["word"]
            case "list":
                end = _list_end(text, position)
                node.fields[word] = text[position:end]
                position = end
            case "numbers" | "text":
                node.fields.setdefault(word, token[token.lastgroup])
            case "kind":
                node.children.append(Node(token["kind"]))
                path.append((node.children[-1], token["name"]))
            case "end" if len(path) > 1:
                named[path.pop()[1]] = node  # Only now, so that no node can hold itself.
            case "used" if token["used"] in named:
                node.children.append(named[token["used"]])
            case "stop" if len(path) > 1 or token["stop"]:
                raise damaged("is cut short: a node does not end")
            case "stop":
                return node
    raise too_many_words()


def too_many_words() -> Unusable:
    return Unusable(f"has nodes and fields past the limit of {MAX_VRML_WORDS:,}; export it as one mesh")


def _list_end(text: bytes, start: int) -> int:
    end = text.find(b"]", start)  # Far quicker than a pattern, where no comment may hide the bracket.
    if end >= 0 and text.find(b"#", start, end) < 0:
        return end
    if found := _COMMENTED_NUMBERS.match(text, start):
        return found.end() - 1
    raise damaged("is cut short: a list does not end")
