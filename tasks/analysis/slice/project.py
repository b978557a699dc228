"""Finds which symbols refer to which in one side's source, and which names are public."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cached_property

from patchgate.tasks.analysis.slice.mentions import Mentions
from patchgate.tasks.analysis.slice.outline import MODULE_CODE, Module, Symbol

MAX_IMPORT_HOPS = 8
"""A name is followed through this many imports at most, since imports can form a circle."""
LOOKUPS_BY_NAME = {"eval", "exec", "getattr", "globals"}
"""With one of these, code may call a function whose name it puts together."""
MODULE_FINDERS = ("import_module", "__import__", "modules")
VERSION_OR_PLATFORM = re.compile(r"\w+\.(__version__|VERSION|version_info|platform)\b.*|os\.name")
VISITOR_HOOK = re.compile(r"(visit|leave|depart)_[A-Z]\w*")
PYTHON_2_HOOK = re.compile(r"__(nonzero|unicode|cmp|long|[ri]?div|(get|set|del)slice)__")
"""Python 3 never calls a method with such a name."""
SETTING = re.compile(r"\.(model_config|Config)\b")
MIN_NAMES_OFFERED = 3


class Offer(Enum):
    """How a package says what it offers to its users."""

    UNSAID = auto()
    NAMES = auto()
    """It imports them at its top, or its docs name them."""
    COMMANDS = auto()
    """It is an application, whose tests call much that no user does."""


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def looks_private(dotted: str) -> bool:
    return any(part.startswith(("_", "<")) and not is_dunder(part) for part in dotted.split("."))


def is_setting(symbol: Symbol) -> bool:
    """Tell whether it configures a model. Only the model's framework reads it."""
    return bool(SETTING.search(symbol.name))


class Project:
    """The source modules of the base or of the candidate, by path.

    The `mentions` of its docs and tests show what it offers. Its entry points, such as console
    scripts, are public wherever they lie.
    """

    def __init__(self, modules: dict[str, Module], mentions: Mentions | None = None) -> None:
        self.modules = modules
        self._mentions = mentions
        self._by_name = {module.name: module for module in modules.values() if module.name}
        self._offers: dict[Module, Offer] = {}
        self.packages = {name.partition(".")[0] for name in self._by_name}

    def symbols(self) -> Iterator[Symbol]:
        for module in self.modules.values():
            yield from module.symbols.values()

    def find(self, key: str) -> Symbol | None:
        module, _, name = key.partition(":")
        return self._by_name[module].symbols.get(name) if module in self._by_name else None

    def exports_of(self, module: str) -> list[str]:
        return self.offered_names(self._by_name[module]) if module in self._by_name else []

    def members(self, owner: Symbol) -> list[Symbol]:
        return [s for s in self.modules[owner.path].symbols.values() if s.owner == owner.name]

    def owner(self, symbol: Symbol) -> Symbol | None:
        return self.modules[symbol.path].symbols.get(symbol.owner)

    def family(self, root: Symbol) -> list[Symbol]:
        """Return a class and its subclasses, nearest first."""
        return [root, *_walk_breadth_first([root], lambda parent: self._subclasses[parent])]

    def readers(self, symbol: Symbol) -> list[Symbol]:
        """Return the symbols that may use this one.

        The types of objects are not known, so a method is matched by its name alone.
        """
        found = list(self._readers[symbol])
        owner = self.owner(symbol)
        if symbol.name == MODULE_CODE:
            # Code that runs at import can change anything that its module names.
            module = self.modules[symbol.path]
            for name in module.symbols:
                found += self.resolve(module, name)
        elif owner and is_dunder(symbol.member):
            # No caller names a special method, so any use of the class may run it.
            found += [*self.members(owner), *self._readers[owner]]
        elif symbol.kind == "class":
            found = [*self.members(symbol), *found]
        else:
            # A function may also be imported inside its caller.
            by_name = self._attribute_readers[symbol.member]
            if symbol.kind == "import":
                by_name = [one for one in by_name if not _reads_from_argument(one, symbol.name)]
            found += sorted(by_name, key=lambda reader: reader.path != symbol.path)
        if owner and symbol.kind == "constant":
            found.append(owner)
        return [s for s in dict.fromkeys(found) if s is not symbol and s.kind != "import"]

    def users(self, symbols: Iterable[Symbol]) -> Iterator[Symbol]:
        """Yield the direct and indirect readers, nearest first."""
        return _walk_breadth_first(symbols, self.readers)

    def function_readers(self, symbol: Symbol) -> list[Symbol]:
        """Return the functions that read the symbol, or a constant or class built from it."""

        def list_next(reader: Symbol) -> list[Symbol]:
            return self.readers(reader) if reader is symbol or reader.kind != "function" else []

        return [s for s in _walk_breadth_first([symbol], list_next) if s.kind == "function"]

    def resolve(self, module: Module, dotted: str, depth: int = 0) -> list[Symbol]:
        """Return the imports that a name passes through, then its definition in the project."""
        if depth > MAX_IMPORT_HOPS:
            return []
        head, _, rest = dotted.partition(".")
        local = module.symbols.get(head)
        if local and local.kind != "import":
            return [local, *filter(None, [module.symbols.get(dotted) if rest else None])]
        if local:
            level, source, name = module.facts["imports"][head]
            full = ".".join(filter(None, [module.resolve_import(level, source), name, rest]))
            return [local, *self._resolve_absolute(full, module, depth + 1)]
        for level, source in module.facts["stars"]:
            starred = self._by_name.get(module.resolve_import(level, source))
            if starred and (found := self.resolve(starred, dotted, depth + 1)):
                return found
        return []

    def _resolve_absolute(self, dotted: str, importer: Module, depth: int) -> list[Symbol]:
        parts = dotted.split(".")
        for cut in range(len(parts) - 1, 0, -1):
            module = self._by_name.get(".".join(parts[:cut]))
            if module and module is not importer:
                return self.resolve(module, ".".join(parts[cut:]), depth)
        return []

    def public_name(self, symbol: Symbol) -> tuple[str, str] | None:
        """Return the shortest (module, name) under which users are meant to import the symbol."""
        top, _, rest = symbol.name.partition(".")
        root = self.modules[symbol.path].symbols.get(top)
        is_hidden = looks_private(rest) or self.is_member_public_by_accident(symbol.key)
        alias = self._public_names.get(root) if root and not is_hidden else None
        return alias and (alias[0], ".".join(filter(None, [alias[1], rest])))

    def offered_names(self, module: Module) -> list[str]:
        """Return the names in `__all__`, or else those defined with no leading underscore."""
        if module.name is None or looks_private(module.name):
            return []
        if module.exports is not None:
            kinds = {name: symbol.kind for name, symbol in module.symbols.items()}
            return [name for name in module.exports if kinds.get(name) != "alias"]
        return [
            symbol.name
            for symbol in module.symbols.values()
            if symbol.kind in ("function", "class", "constant")
            and not symbol.owner
            and not symbol.name.startswith(("_", "<"))
            and not self._is_public_by_accident(symbol)
        ]

    def is_member_public_by_accident(self, key: str) -> bool:
        """Tell whether it is a method that only lacks an underscore, by the rule for helpers.

        A method is meant for users if the package exports its class, or a constant that is made
        from that class. The exception is a hook that a visitor looks up by the name of a node.
        A model's setting is not for users either.
        """
        symbol = self.find(key)
        owner = symbol and self.owner(symbol)
        if not (symbol and owner and symbol.kind == "function"):
            return bool(symbol and is_setting(symbol))
        if is_dunder(symbol.member):
            return bool(PYTHON_2_HOOK.fullmatch(symbol.member))
        constants = (
            reader
            for reader in self._readers[owner]
            if reader.kind == "constant" and reader in self._public_names
        )
        if VISITOR_HOOK.fullmatch(symbol.member):
            return self._mentions is not None and symbol.member not in self._mentions.anywhere
        is_exported = any(map(self._is_exported, (owner, *constants)))
        is_used = bool(self._attribute_readers[symbol.member])
        return is_used and not is_exported and self._is_left_unsaid(symbol)

    def holds_only_helpers(self, module: Module) -> bool:
        """Tell whether nobody else has a reason to import it, not even for what that sets up."""
        own = [symbol for symbol in module.symbols.values() if symbol.kind != "import"]
        is_plain = not any(one.runs_at_import or one.name.startswith("<") for one in own)
        is_used = any(reader.path != module.path for one in own for reader in self._readers[one])
        name = (module.name or "").rpartition(".")[2]
        is_named = not self._mentions or name in self._mentions.for_users
        is_offered = module.is_package or any(map(self.public_name, own))
        return is_plain and is_used and not (is_named or is_offered)

    def _is_exported(self, symbol: Symbol) -> bool:
        module, _ = self._public_names.get(symbol, ("", ""))
        return module != symbol.module or symbol.name in (self._by_name[module].exports or ())

    def is_mentioned(self, symbol: Symbol) -> bool:
        """Tell whether the docs or tests may name it."""
        return not self._mentions or symbol.name.partition(".")[0] in self._mentions.anywhere

    def is_documented(self, symbol: Symbol) -> bool:
        """Tell whether it is public, and the docs or examples offer it to other programs."""
        mentions = self._mentions
        if not (mentions and self.public_name(symbol)) or symbol.key in mentions.entry_points:
            return False
        return symbol.member in mentions.for_users or _is_in_generated_manual(symbol, mentions)

    def is_internal(self, key: str) -> bool:
        """Tell whether only the project and its tests are meant to use it."""
        symbol = self.find(key)
        if symbol is None:
            return False
        if self._find_offer(symbol) is Offer.COMMANDS:
            return self.public_name(symbol) is None or self._is_left_over(symbol)
        return self._is_tested_helper(symbol)

    def _is_tested_helper(self, symbol: Symbol) -> bool:
        """Tell whether it is a function that the package uses, and that `__all__` and docs omit."""
        module, mentions = self.modules[symbol.path], self._mentions
        top = self._by_name.get((symbol.module or "").partition(".")[0])
        if not (mentions and top and top.exports and self._readers[symbol]) or module.is_package:
            return False
        return (
            symbol.kind == "function"
            and not (symbol.owner or module is top or self.is_exported_by_name(symbol))
            and set(top.exports).isdisjoint((symbol.module or "").split(".")[1:])
            and symbol.name not in mentions.for_users
            and not _is_in_generated_manual(symbol, mentions)
            and symbol.key not in mentions.entry_points
        )

    def is_exported_by_name(self, symbol: Symbol) -> bool:
        """Tell whether an `__all__` lists it, or a package imports it for its users."""
        return symbol in self._public_names and self._is_exported(symbol)

    def _is_left_over(self, symbol: Symbol) -> bool:
        """Tell whether it is a function that nothing names, and that no decorator registers."""
        if symbol.kind != "function" or symbol.owner or symbol.runs_at_import:
            return False
        return bool(
            self._mentions
            and self._is_left_unsaid(symbol)
            and not self._may_be_looked_up(symbol)
            and self._mentions.count_in_all_files(symbol.name) == 1
        )

    def _may_be_looked_up(self, symbol: Symbol) -> bool:
        """`getattr` finds a function only in its module, which some code must then have in hand."""
        if self._lookups_by_name != {"getattr"}:
            return bool(self._lookups_by_name)
        holders = {*MODULE_FINDERS, (symbol.module or "").rpartition(".")[2]}
        return not holders.isdisjoint(self._names_in_use)

    @cached_property
    def _lookups_by_name(self) -> set[str]:
        return LOOKUPS_BY_NAME & {call for one in self.symbols() for call in one.facts["dynamic"]}

    @cached_property
    def _names_in_use(self) -> set[str]:
        """Every name and attribute that the source imports or reads."""
        imports = (one for each in self.modules.values() for one in each.facts["imports"].values())
        named = {name or (source or "").rpartition(".")[2] for _, source, name in imports}
        named.update(*(one.facts["names"] + one.facts["attributes"] for one in self.symbols()))
        return named

    def _is_public_by_accident(self, symbol: Symbol) -> bool:
        """Tell whether it is one of the project's own helpers, which only lacks an underscore."""
        if symbol.facts.get("is_scratch") or self._is_compatibility_flag(symbol):
            return True
        if self._is_compatibility_type(symbol):
            return True
        return bool(self._readers[symbol]) and self._is_left_unsaid(symbol)

    def _is_compatibility_flag(self, symbol: Symbol) -> bool:
        """Tell whether it is an undocumented constant such as `PY2`, made from a version."""
        if symbol.kind != "constant" or self.is_mentioned(symbol):
            return False
        module = self.modules[symbol.path]
        read = filter(None, map(VERSION_OR_PLATFORM.fullmatch, symbol.facts["names"]))
        sources = (module.facts["imports"].get(found[0].partition(".")[0]) for found in read)
        return any(
            not level and name is None and (source or "").partition(".")[0] not in self.packages
            for level, source, name in filter(None, sources)
        )

    def _is_compatibility_type(self, symbol: Symbol) -> bool:
        """Tell whether it is an undocumented name for an outside class, such as `text_type`."""
        if symbol.kind != "constant" or not symbol.name.endswith(("_type", "_types")):
            return False
        module, names = self.modules[symbol.path], symbol.facts["names"]
        sources = (found for name in names for found in self.resolve(module, name))
        is_own = any(found.kind != "import" and found is not symbol for found in sources)
        has_text = any(text != "''" for one in symbol.statements for text in one.literals)
        return bool(self._readers[symbol]) and not (is_own or has_text or self.is_mentioned(symbol))

    def _is_left_unsaid(self, symbol: Symbol) -> bool:
        """Tell whether the package says what it offers, and leaves this name out."""
        mentions, offer = self._mentions, self._find_offer(symbol)
        if not mentions or offer is Offer.UNSAID or self.modules[symbol.path].is_package:
            return False
        if _is_in_generated_manual(symbol, mentions):
            return False
        needs_docs = offer is Offer.COMMANDS and not symbol.owner
        return symbol.member not in (mentions.for_users if needs_docs else mentions.anywhere)

    def _find_offer(self, symbol: Symbol) -> Offer:
        top = self._by_name.get((symbol.module or "").partition(".")[0])
        if not (self._mentions and top):
            return Offer.UNSAID
        if top not in self._offers:
            self._offers[top] = self._read_offer(top, self._mentions)
        return self._offers[top]

    def _read_offer(self, top: Module, mentions: Mentions) -> Offer:
        own = [name for name in top.facts["imports"] if len(self.resolve(top, name)) > 1]
        exports = [name for name in top.exports or () if not is_dunder(name)]
        commands = {key.partition(":")[2] for key in mentions.entry_points}
        if top.is_package and mentions.installs_a_command and exports and commands >= {*exports}:
            return Offer.COMMANDS
        if top.is_package and (top.exports or len(own) >= MIN_NAMES_OFFERED):
            return Offer.NAMES
        if top.is_package and mentions.installs_a_command:
            return Offer.COMMANDS
        documented = {
            symbol.name
            for symbol in self.symbols()
            if symbol.kind in ("function", "class") and symbol.name in mentions.for_users
            if (symbol.module or "").partition(".")[0] == top.name
        }
        if len(documented) >= MIN_NAMES_OFFERED:
            return Offer.NAMES
        holds_the_command = any(key.startswith(f"{top.name}:") for key in mentions.entry_points)
        is_command = mentions.installs_a_command and holds_the_command and not top.exports
        return Offer.COMMANDS if is_command else Offer.UNSAID

    @cached_property
    def _public_names(self) -> dict[Symbol, tuple[str, str]]:
        names: dict[Symbol, tuple[str, str]] = {}
        for name, module in sorted(self._by_name.items(), key=lambda item: item[0].count(".")):
            for offered in [*self.offered_names(module), *self._list_reexports(module)]:
                for symbol in self.resolve(module, offered)[-1:]:
                    if symbol.kind != "import":
                        names.setdefault(symbol, (name, offered))
        entry_points = sorted(self._mentions.entry_points) if self._mentions else []
        for symbol in filter(None, map(self.find, entry_points)):
            names.setdefault(symbol, (symbol.module or "", symbol.name))
        return names

    def _list_reexports(self, module: Module) -> Iterator[str]:
        """Yield the names that a public `__init__.py` without an `__all__` imports for users."""
        if not module.is_package or module.exports or looks_private(module.name or "_"):
            return
        names = list(module.facts["imports"])
        for level, source in module.facts["stars"]:
            if starred := self._by_name.get(module.resolve_import(level, source)):
                names += starred.exports or starred.symbols
        yield from (name for name in names if not looks_private(name))

    @cached_property
    def _readers(self) -> dict[Symbol, list[Symbol]]:
        readers = defaultdict(list)
        for symbol in self.symbols():
            for name in symbol.facts["names"]:
                for target in self.resolve(self.modules[symbol.path], name):
                    readers[target].append(symbol)
        return readers

    @cached_property
    def _attribute_readers(self) -> dict[str, list[Symbol]]:
        readers = defaultdict(list)
        for symbol in self.symbols():
            for name in symbol.facts["attributes"]:
                readers[name].append(symbol)
        return readers

    @cached_property
    def _subclasses(self) -> dict[Symbol, list[Symbol]]:
        subclasses = defaultdict(list)
        for symbol in self.symbols():
            for base in symbol.facts.get("bases", ()):
                for parent in self.resolve(self.modules[symbol.path], base)[-1:]:
                    subclasses[parent].append(symbol)
        return subclasses


def _walk_breadth_first(
    roots: Iterable[Symbol], list_next: Callable[[Symbol], Iterable[Symbol]]
) -> Iterator[Symbol]:
    """Yield everything that the roots lead to, nearest first, without the roots themselves."""
    queue = list(roots)
    seen = set(queue)
    for current in queue:
        for following in list_next(current):
            if following not in seen:
                seen.add(following)
                queue.append(following)
                yield following


def _reads_from_argument(reader: Symbol, name: str) -> bool:
    """Tell whether it uses the name only as in `response.json`, where `response` is a parameter."""
    names = reader.facts["names"]
    holders = {one.partition(".")[0] for one in names if one.endswith(f".{name}")}
    return bool(holders) and holders.issubset(reader.parameters) and name not in names


def _is_in_generated_manual(symbol: Symbol, mentions: Mentions) -> bool:
    """Tell whether a manual that is made from the module's docstrings offers it to users."""
    is_listed = symbol.module in mentions.documented_modules
    return is_listed and not symbol.facts.get("is_called_internal")
