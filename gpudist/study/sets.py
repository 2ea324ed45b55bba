"""The data sets of a study: those in a folder laid out like the UCR archive, or one labelled file."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from gpudist.datasets import Dataset
from gpudist.files import load
from gpudist.files.archive import load_set, suffix_of

Loader = Callable[[], Dataset]
Reader = Callable[[Path], Dataset]


def find_sets(source: Path, names: Sequence[str] | None = None, read: Reader = load) -> dict[str, Loader]:
    """Each set's name, and a function that reads it, so that a whole archive need not be in memory at once.

    `source` is an archive, one set's folder, or one labelled file. A set's training and test series are pooled.
    `names` picks sets; by default they are all there, in alphabetical order. `read` reads one file.
    """
    source.stat()  # its error names a path that is missing
    if not source.is_dir():
        found: dict[str, Loader] = {source.stem: partial(_load_labelled, source, read)}
    else:
        folders = [source.resolve()] if _is_set(source.resolve()) else filter(_is_set, source.iterdir())
        ordered = sorted(folders, key=lambda folder: (folder.name.casefold(), folder.name))
        found = {folder.name: partial(load_set, folder.parent, folder.name, read) for folder in ordered}
    if not found:
        raise ValueError(f"{source}: holds no data sets, which are laid out as NAME/NAME_TRAIN.tsv and NAME_TEST.tsv")
    for name in names or ():
        if name not in found:
            raise ValueError(f"{source}: has no set named {name!r}; it has {', '.join(found)}")
    return {name: found[name] for name in names or found}


def _is_set(folder: Path) -> bool:
    return suffix_of(folder.parent, folder.name) is not None


def _load_labelled(path: Path, read: Reader) -> Dataset:
    data = read(path)
    if data.labels is None:
        raise ValueError(f"{path}: has no labels; a study needs one for each series")
    return data
