"""Divides a repository into subsystems, from the files that its sessions touched."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Set

from .own_code import own_paths

TOP_LEVEL, OUTSIDE = "(top level)", "(outside)"
LARGEST_SHARE = 0.4  # of all the work; a folder with more is divided
ENOUGH_GROUPS = 4  # with this many notable folders, none is divided by file
_NOTABLE_SHARE = 0.03
_MOST_FILES = 8
_TEST_AFFIX = re.compile(r"^test_|[._](?:test|spec)(?=\.)")
# Folders that only wrap others, and so never name a subsystem.
_WRAPPERS = frozenset(
    "src source sources lib libs pkg packages apps internal cmd crates modules services main java com org".split()  # noqa: SIM905
)
# In prose these are ordinary words, not a reference to the folder.
_EVERYDAY = _WRAPPERS | {"test", "tests", "docs", "core", "config", "scripts", "build", "tools", "index", "types"}
_PACKAGE = re.compile(
    r"(.+?/)(?:src/|(?:package\.json|go\.mod|Cargo\.toml|pyproject\.toml|pom\.xml|build\.gradle(?:\.kts)?|[^/]+\.csproj)$)"
)
_WORD = re.compile(r"[\w./-]+")


class FolderScheme:
    """Subsystems as folders, at a depth that suits the repository. A flat one is divided by file."""

    def __init__(self, touched: Mapping[str, int], edited: Set[str] = frozenset(), within: str | None = None) -> None:
        """`within` is a folder to open: then the subsystems are what it holds, and all else is OUTSIDE."""
        own, touches = own_paths(touched, edited), Counter[str]()
        for path, own_path in own.items():
            touches[own_path] += touched[path]
        if within is None:
            groups = _with_files_apart(_divide("", touches, touches.total(), _packages(touches)), touches)
            names = _short_names(list(groups))
        else:
            groups = _contents(within, [path for path in touches if path.startswith(within)])
            names = {group: group[len(within) :] for group in groups}
        self.paths = {names[group]: group for group in groups}
        by_own = {path: names[group] for group, paths in groups.items() for path in paths}
        self._by_file = {path: by_own.get(own_path, OUTSIDE) for path, own_path in own.items()}
        owners: dict[str, set[str]] = defaultdict(set)
        for path, name in by_own.items():
            if "." in path.rpartition("/")[2]:
                owners[path.rpartition("/")[2].lower()].add(name)
        self._by_word = {word: min(some) for word, some in owners.items() if len(some) == 1}
        plain_names = (name for name in self.paths if len(name) > 3 and name.lower() not in _EVERYDAY)
        self._by_word |= {name.lower(): name for name in plain_names}

    def of_file(self, path: str) -> tuple[str, ...]:
        return (self._by_file[path],) if path in self._by_file else ()

    def of_words(self, text: str) -> tuple[str, ...]:
        """The subsystems that a text names, by folder or by file."""
        words = (word.rstrip("./") for word in _WORD.findall(text.lower()))
        found = (self._by_word.get(word) or self._by_word.get(word.rpartition("/")[2]) for word in words)
        return tuple(dict.fromkeys(filter(None, found)))


def _packages(paths: Collection[str]) -> dict[str, bool]:
    """Whether a folder is one of a monorepo's packages, or else only holds some. Other folders are left out."""
    packages = {found[1]: found[1][: found[1].rfind("/", 0, -1) + 1] for found in map(_PACKAGE.match, paths) if found}
    holders = {folder for folder, count in Counter(packages.values()).items() if count > 1} - packages.keys()
    return dict.fromkeys(holders, False) | {package: True for package, holder in packages.items() if holder in holders}


def _contents(folder: str, paths: list[str]) -> dict[str, list[str]]:
    """A folder's files, each with its tests, and its subfolders. It looks through one that has nearly everything."""
    groups: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        name, slash, _ = path[len(folder) :].partition("/")
        groups[folder + name + slash if slash else folder + _TEST_AFFIX.sub("", name)].append(path)
    found: dict[str, list[str]] = {}
    for group, inside in groups.items():
        is_wrapper = group[len(folder) : -1].lower() in _WRAPPERS or len(inside) > 0.8 * len(paths)
        is_folder = group.endswith("/")
        found |= (
            _contents(group, inside)
            if is_folder and is_wrapper and group.count("/") <= 12
            else {group if is_folder else min(inside, key=len): inside}
        )
    return found


def _divide(folder: str, touches: dict[str, int], total: int, packages: dict[str, bool]) -> dict[str, list[str]]:
    """The files under a folder, by group. A group ends in / if it is a folder."""
    children: dict[str, dict[str, int]] = defaultdict(dict)
    for path, count in touches.items():
        name, slash, _ = path[len(folder) :].partition("/")
        children[folder + name + slash if slash else folder][path] = count
    own = children.pop(folder, {})
    is_wrapper = not folder or not packages.get(folder, folder.split("/")[-2].lower() not in _WRAPPERS)
    is_large = sum(touches.values()) > LARGEST_SHARE * total
    if not (is_wrapper or (is_large and children)) or folder.count("/") > 12:
        return {folder: list(touches)}
    groups: dict[str, list[str]] = {}
    for child, inside in children.items():
        groups |= _divide(child, inside, total, packages)
    return groups | ({folder: list(own)} if own else {})


def _with_files_apart(groups: dict[str, list[str]], touches: Mapping[str, int]) -> dict[str, list[str]]:
    """Where folders tell too little apart, the busiest files of a dominant one become groups, each with its tests."""
    total = sum(touches.values())
    shares = {folder: sum(touches[path] for path in paths) / total for folder, paths in groups.items()}
    if sum(share >= _NOTABLE_SHARE for share in shares.values()) >= ENOUGH_GROUPS:
        return groups
    for folder in [folder for folder, share in shares.items() if share > LARGEST_SHARE]:
        families: dict[str, list[str]] = defaultdict(list)
        for path in groups[folder]:
            families[_TEST_AFFIX.sub("", path[len(folder) :])].append(path)
        is_named = folder and folder.split("/")[-2].lower() not in _WRAPPERS
        if is_named and len(families) <= 3:
            continue
        ranked = sorted(families.values(), key=lambda paths: (-sum(map(touches.__getitem__, paths)), min(paths)))
        del groups[folder]
        groups |= {min(paths, key=len): paths for paths in ranked[:_MOST_FILES]}
        if rest := [path for paths in ranked[_MOST_FILES:] for path in paths]:
            groups[folder] = rest
    return groups


def _short_names(groups: list[str]) -> dict[str, str]:
    """Each group's last part, or its whole path where that would be ambiguous or say nothing."""
    lasts = {group: group.rstrip("/").removesuffix("/src").rpartition("/")[2] for group in groups}
    uses = Counter(lasts.values())
    return {
        group: last if last and uses[last] == 1 and last.lower() not in _WRAPPERS else group.rstrip("/") or TOP_LEVEL
        for group, last in lasts.items()
    }
