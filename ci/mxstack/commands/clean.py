"""Show what our caches hold, and remove what no package uses."""

import argparse

from mxstack import disk_use, table
from mxstack.conan import Conan


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--dry-run", action="store_true", help="only show the sizes, and remove nothing")
    text = "empty the caches; the packages in the Conan cache keep working"
    add("--all", action="store_true", help=text)
    text = "a conf that moves a cache, such as user.mxstack:download_cache=FOLDER"
    add("-c", "--conf", action="append", default=[], help=text)


def run(args: argparse.Namespace) -> None:
    rows, freed = [], 0
    for cache in disk_use.caches(Conan(), args.conf):
        doomed = cache.entries if args.all else cache.unused
        sizes = (disk_use.size(cache.entries), disk_use.size(cache.unused))
        rows.append([cache.name, *map(table.megabytes, sizes), str(cache.folder)])
        freed += disk_use.size(doomed, unshared=True)
        if not args.dry_run:
            cache.remove(doomed)
    print(table.render(["cache", "size", "unused", "folder"], rows))
    print(f"\n{'Would free' if args.dry_run else 'Freed'} {table.megabytes(freed)}.")
