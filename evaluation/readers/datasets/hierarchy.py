"""Reading of a custom class hierarchy: a parent-child table, or a code table in IRMA's format."""

from irmaboard.evaluation.irma.code_table import has_code_entries, parse_custom_code_table
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import (
    normalize_class_name,
    normalize_column_name,
    normalize_token,
    strip_quotes,
)
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.files.archives import is_archive
from irmaboard.evaluation.readers.files.encoding import (
    build_encoding_notes,
    decode_text,
    require_legible_names,
)
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.tables.loader import load_file_tables
from irmaboard.evaluation.readers.tables.raw_table import RawTable
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme

_PARENT_NAMES = ("parent", "parentname", "parentclass", "parentnode")
_CHILD_NAMES = ("child", "childname", "childclass", "childnode", "name", "node", "class", "label")
_MAX_DEPTH = 50


def read_hierarchy(name: str, file: InputFile, clutter: str | None, limits: Limits) -> Scheme:
    """Return the scheme `name` that `file` defines, with the clutter marker `clutter`.

    A code table gives a `CodeScheme`. A parent-child table gives a `TreeScheme`, or a `FlatScheme`
    if it has only one level.
    """
    if not is_archive(file.data) and has_code_entries(text := decode_text(file.data, file.name)):
        return CodeScheme(name, parse_custom_code_table(text, file.name), clutter=clutter)
    raw_tables = load_file_tables(file, limits)
    paths = _build_paths(_build_parent_map(file, raw_tables), file.name)
    scheme = (
        TreeScheme(name, map("/".join, paths), clutter=clutter)
        if any(len(path) > 1 for path in paths)
        else FlatScheme(name, [path[0] for path in paths], clutter=clutter)
    )
    encoding = max(raw_table.legacy_encoding for raw_table in raw_tables)
    node_names = [node for path in paths for node in path]
    require_legible_names(file.name, encoding, node_names)
    scheme.notes = build_encoding_notes(file.name, encoding, node_names)
    return scheme


def _build_parent_map(file: InputFile, raw_tables: list[RawTable]) -> dict[str, str]:
    """Return the parent of each node, which is "" for a top-level node."""
    parents: dict[str, str] = {}
    for line, parent, child in _read_edges(file, raw_tables):
        if not child:
            raise InputError.from_message(
                "the child is empty. Name it, or remove the line.",
                file.name,
                line,
                code="empty_hierarchy_child",
            )
        parent_name = _get_last_component(parent)
        # A name that is not unique is written as parent/name.
        if "/" in child and _get_last_component(child.rpartition("/")[0]) != parent_name:
            message = f"{quote_value(child)} contains /, the separator of path levels. Rename it."
            raise InputError.from_message(message, file.name, line, code="invalid_node_name")
        if parents.setdefault(child, parent) != parent:
            raise InputError.from_message(
                f"{quote_value(child)} has two parents, {quote_value(parents[child] or '*')} and "
                f"{quote_value(parent or '*')}, and only a tree can be scored. If these are two "
                "classes with one name, write this one as "
                f"{quote_value(f'{parent_name}/{child}')}.",
                file.name,
                line,
                code="multiple_parents",
            )
    # A parent that is never a child becomes a top-level node, so a typo would create one.
    name_by_key = {_normalize_node_name(name): name for name in parents}
    for name in filter(None, dict.fromkeys(parents.values())):
        if (
            name not in parents
            and (other_name := name_by_key.setdefault(_normalize_node_name(name), name)) != name
        ):
            message = f"{quote_value(name)} and {quote_value(other_name)} differ only in spelling."
            raise InputError.from_message(
                f"{message} Use one spelling.", file.name, code="inconsistent_class_spelling"
            )
    return parents


def _read_edges(file: InputFile, raw_tables: list[RawTable]) -> list[tuple[int, str, str]]:
    """Return (line number, parent, child) for each row of the first parent-child table."""
    for raw_table in raw_tables:
        for header_row, (_, header) in enumerate(raw_table.head_rows):
            keys = list(map(normalize_column_name, header))
            column_indexes = [
                next((keys.index(name) for name in names if name in keys), -1)
                for names in (_PARENT_NAMES, _CHILD_NAMES)
            ]
            if min(column_indexes) < 0 or len(raw_table) == header_row + 1:
                continue
            columns, line_numbers = raw_table.extract_body(header_row + 1)
            edges = []
            for line, *cells in zip(line_numbers.tolist(), *columns, strict=True):
                # A single cell is one name, even if it contains spaces.
                text = raw_table.single_cell_lines.get(line)
                row = (cells if text is None else [text]) + [""] * len(header)
                if any(map(strip_quotes, row[len(header) :])):
                    message = "the row has extra cells. Quote a name that contains the separator."
                    raise InputError.from_message(message, file.name, line, code="extra_cell")
                parent, child = (normalize_class_name(row[column]) for column in column_indexes)
                edges.append((line, "" if parent in ("*", child) else parent, child))
            return edges
    raise InputError.from_message(
        "a hierarchy is a table with the header parent,child and a row for each class, or has "
        "lines like [11] name under a heading like * colour.",
        file.name,
        code="invalid_hierarchy_format",
    )


def _build_paths(parents: dict[str, str], file: str) -> list[tuple[str, ...]]:
    """Return the path from the top level to each node. Raises `InputError` for a cycle."""

    def build_path(node: str) -> tuple[str, ...]:
        nodes = [node]
        while parent := parents.get(nodes[0]):
            if parent in nodes or len(nodes) > _MAX_DEPTH:
                message = (
                    f"{quote_value(parent)} is its own ancestor, or over {_MAX_DEPTH} levels deep."
                )
                raise InputError.from_message(
                    f"{message} Give it another parent.", file, code="hierarchy_cycle"
                )
            nodes.insert(0, parent)
        return tuple(map(_get_last_component, nodes))

    paths = list(map(build_path, parents))
    top_nodes = dict.fromkeys(path[0] for path in paths)
    if detached_nodes := _find_detached_nodes(list(top_nodes), parents):
        raise InputError.from_message(
            f"{quote_value(detached_nodes[0])} is not below the root. Give it a parent, or "
            "correct its spelling. If root is a class, add the row *,root.",
            file,
            code="detached_hierarchy_node",
        )
    # Drop a single top-level node. As a level, it would be a decision with only one option.
    if len(top_nodes) == 1 and any(len(path) > 1 for path in paths):
        return [path[1:] for path in paths if len(path) > 1]
    return paths


def _find_detached_nodes(top_nodes: list[str], parents: dict[str, str]) -> list[str]:
    """Return the top-level nodes that a typo has detached from an implicit node named root.

    If root has a row in which it is the child, it may be a class, as among the parts of a plant.
    """
    implicit_nodes = [node for node in top_nodes if node not in parents]
    detached_nodes = [node for node in implicit_nodes if normalize_token(node) != "root"]
    return detached_nodes if len(detached_nodes) < len(implicit_nodes) else []


def _normalize_node_name(name: str) -> str:
    return normalize_token(name.rstrip(".,;:"))


def _get_last_component(path: str) -> str:
    return path.rpartition("/")[2]
