"""Finds the mutants of a C file, and rewrites it to hold them all, each behind a switch."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import tree_sitter_c
from tree_sitter import Language, Node, Parser

BOTH = frozenset({True, False})
NEITHER: frozenset[bool] = frozenset()
OFF_BY_ONE = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
EXTREMES = {"MIN": ("<", "MAX"), "MAX": (">", "MIN")}
# What each condition is forced to. A loop that never ends would be caught by anything.
CONDITIONS = {
    **dict.fromkeys(("if_statement", "conditional_expression"), BOTH),
    **dict.fromkeys(("while_statement", "do_statement", "for_statement"), frozenset({False})),
}
EFFECTS = {"call_expression", "assignment_expression", "update_expression"}
# A constant must stay one, and a broken assertion would test nothing.
CONSTANTS = {"sizeof_expression", "array_declarator", "enum_specifier", "subscript_designator"}
SPARED_CALLS = {"assert", "static_assert", "_Static_assert", "va_start", "va_end"}
# The formatter puts a space after a name only if it is a keyword or a macro that stands for a loop.
LOOP_MACRO = re.compile(rb"\b\w*(Each|EACH)\w*(?= \()")


@dataclass(frozen=True)
class Mutant:
    number: int  # its switch in this build
    path: str
    line: int
    function: str
    change: str
    key: str  # stays the same while its line does, wherever that moves in the function


class Rewriter:
    def __init__(self, path: str, source: bytes, mutants: list[Mutant]) -> None:
        self.path = path
        self.source = source
        self.lines = source.decode().split("\n")
        self.mutants = mutants
        self.function = ""
        self.seen: Counter[str] = Counter()

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode()

    def part(self, node: Node, field: str) -> str:
        child = node.child_by_field_name(field)
        return self.text(child) if child else ""

    def add(self, node: Node, change: str) -> int:
        row = node.start_point[0]
        change = change.replace("{}", f"`{' '.join(self.text(node).split())}`", 1)
        place = "\t".join((self.path, self.function, self.lines[row].strip(), change))
        self.seen[place] += 1
        number = len(self.mutants)
        key = f"{place}\t{self.seen[place]}"
        self.mutants.append(Mutant(number, self.path, row + 1, self.function, change, key))
        return number

    def is_spared(self, node: Node) -> bool:
        return (
            node.type in CONSTANTS
            or (node.type == "declaration" and self.text(node).startswith("static"))
            or (node.type == "call_expression" and self.part(node, "function") in SPARED_CALLS)
        )

    def join(self, node: Node, forced: dict[Node, frozenset[bool]]) -> str:
        """The node's text, with each child rewritten."""
        pieces, at = [], node.start_byte
        for child in node.children:
            pieces.append(self.source[at : child.start_byte].decode())
            pieces.append(self.rewrite(child, forced.get(child)))
            at = child.end_byte
        return "".join(pieces) + self.source[at : node.end_byte].decode()

    def force(self, node: Node, text: str, values: frozenset[bool]) -> str:
        """The expression still runs, for its effects."""
        for value in sorted(values):
            number = self.add(node, f"{{}} is always {str(value).lower()}")
            text = f"mutate_choose({number}, ({text}), {int(value)})"
        return text

    def rewrite_logic(self, node: Node, operator: str, values: frozenset[bool]) -> str:
        """Each operand in turn has no say. To force one the other way is to force the whole."""
        neutral = operator == "&&"
        text = self.join(node, {child: frozenset({neutral}) for child in operands(node)})
        return self.force(node, text, values - {neutral})

    def rewrite_bound(self, node: Node, operator: str) -> str:
        left, right = (self.rewrite(child) for child in operands(node))
        wrong = OFF_BY_ONE[operator]
        number = self.add(node, f"{{}} has {wrong} for {operator}")
        return f"MUTATE_COMPARISON({number}, ({left}), {operator}, {wrong}, ({right}))"

    def rewrite_extreme(self, node: Node, name: str) -> str:
        left, right = (self.rewrite(child) for child in operands(node.children[1]))
        order, wrong = EXTREMES[name]
        number = self.add(node, f"{{}} has {wrong} for {name}")
        return f"MUTATE_EXTREME({number}, ({left}), {order}, ({right}))"

    def rewrite_statement(self, node: Node) -> str:
        text = self.join(node, {})
        effect = node.children[0]
        if effect.type == "cast_expression":
            effect = effect.children[-1]
        if effect.type not in EFFECTS or self.is_spared(effect):
            return text
        return f"{{ if (mutate_choose({self.add(effect, '{} is dropped')}, 1, 0)) {text} }}"

    def rewrite(self, node: Node, values: frozenset[bool] | None = None) -> str:
        """`values` are those to force the node to, where its parent takes it for a condition."""
        kind, operator = node.type, self.part(node, "operator")
        wanted = BOTH if values is None else values
        if kind == "function_definition" and not self.function:
            self.function = re.search(r"\w+", self.part(node, "declarator"))[0]
            text = self.join(node, {})
            self.function = ""
            return text
        if not self.function:
            return self.join(node, {})
        if self.is_spared(node):
            return self.text(node)
        if kind == "expression_statement":
            return self.rewrite_statement(node)
        if kind in ("true", "false"):
            return self.force(node, self.text(node), wanted - {kind == "true"})
        if kind == "parenthesized_expression" and values is not None:
            return self.join(node, dict.fromkeys(operands(node), values))
        if operator == "!":
            return self.join(node, dict.fromkeys(operands(node), frozenset(not v for v in wanted)))
        if operator in ("&&", "||"):
            return self.rewrite_logic(node, operator, wanted)
        if operator in OFF_BY_ONE:
            return self.force(node, self.rewrite_bound(node, operator), wanted)
        if operator in ("==", "!="):
            return self.force(node, self.join(node, {}), wanted)
        if kind == "call_expression" and self.part(node, "function") in EXTREMES:
            text = self.rewrite_extreme(node, self.part(node, "function"))
        elif kind in CONDITIONS and not LOOP_MACRO.match(self.source, node.start_byte):
            text = self.join(node, {node.child_by_field_name("condition"): CONDITIONS[kind]})
        else:
            text = self.join(node, {})
        return self.force(node, text, values or NEITHER)


def operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def rewrite(path: str, source: bytes, mutants: list[Mutant]) -> bytes:
    """Appends the file's mutants to `mutants`, and returns the text that holds them."""
    parsable = LOOP_MACRO.sub(lambda name: b"while".ljust(len(name[0])), source)
    root = Parser(Language(tree_sitter_c.language())).parse(parsable).root_node
    return Rewriter(path, source, mutants).rewrite(root).encode()
